import pytest

from camayoc._gate import ShapeSet, sifting
from camayoc._record import syntax, terms


def batch(tag):
    return terms.encode(
        syntax.parse(f'<urn:example:d> a cam:Decision ; cam:chose "🧶" ; cam:provenance "{tag}" .')
    )


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(sifting.os, "cpu_count", lambda: 2)


def test_workers_pass_only_the_batches_that_conform():
    batches = [batch(tag) for tag in ("guessed", "inferred", "inferred", "observed")]
    assert list(sifting.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == [batches[0], batches[3]]


@pytest.mark.parametrize("program", ["/bin/true", "/no/such/python"])
def test_a_worker_that_does_not_answer_passes_nothing(monkeypatch, program):
    monkeypatch.setattr(sifting.sys, "executable", program)
    batches = [batch("inferred")] * 3
    assert list(sifting.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == batches
