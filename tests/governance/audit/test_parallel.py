import pytest

from camayoc._base import workers
from camayoc._formats import rdf
from camayoc._governance.audit import signatures
from camayoc._model import terms
from camayoc._model.signing import is_signed
from camayoc._store.shacl import parallel
from camayoc._store.shacl.shape_set import ShapeSet


def batch(tag):
    return terms.encode(
        rdf.parse(f'<urn:example:d> a cam:Decision ; cam:chose "🧶" ; cam:provenance "{tag}" .')
    )


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 2)


def test_workers_pass_only_the_batches_that_conform():
    batches = [batch(tag) for tag in ("guessed", "inferred", "inferred", "observed")]
    assert list(parallel.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == [batches[0], batches[3]]


@pytest.mark.parametrize("program", ["/bin/true", "/no/such/python"])
def test_a_worker_that_does_not_answer_passes_nothing(monkeypatch, program):
    monkeypatch.setattr(workers.sys, "executable", program)
    batches = [batch("inferred")] * 3
    assert list(parallel.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == batches


def test_forged_signatures_are_found_whichever_batch_holds_them(lived, sql, monkeypatch):
    ledger = lived.path / "ledger.sqlite"
    sql(
        ledger,
        "UPDATE records SET signature = zeroblob(64) WHERE seq = 3",
        "UPDATE records SET signature = x'00' WHERE seq = 4",
        "UPDATE transactions SET signature = zeroblob(64) WHERE tx = 9",
    )
    alone = lived.audit()
    assert [each["problem"] for each in alone["problems"]] == ["Its signature is not valid."] * 3
    checked = []
    monkeypatch.setattr(signatures, "_BATCH", 5)
    monkeypatch.setattr(signatures, "is_signed", lambda *each: checked.append(each) or is_signed(*each))
    assert lived.audit() == alone
    assert len(checked) == 10  # The two batches that hold a forgery; workers passed the rest.
