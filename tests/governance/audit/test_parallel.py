import pytest

from camayoc._formats import rdf
from camayoc._model import terms
from camayoc._store.shacl import parallel
from camayoc._store.shacl.shape_set import ShapeSet


def batch(tag):
    return terms.encode(
        rdf.parse(f'<urn:example:d> a cam:Decision ; cam:chose "🧶" ; cam:provenance "{tag}" .')
    )


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel.os, "cpu_count", lambda: 2)


def test_workers_pass_only_the_batches_that_conform():
    batches = [batch(tag) for tag in ("guessed", "inferred", "inferred", "observed")]
    assert list(parallel.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == [batches[0], batches[3]]


@pytest.mark.parametrize("program", ["/bin/true", "/no/such/python"])
def test_a_worker_that_does_not_answer_passes_nothing(monkeypatch, program):
    monkeypatch.setattr(parallel.sys, "executable", program)
    batches = [batch("inferred")] * 3
    assert list(parallel.doubtful(ShapeSet.shipped().ntriples, iter(batches))) == batches
