"""A server's queries, which see recent writes without a new snapshot."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from camayoc._store.graph import GraphIndex, snapshots
from camayoc._store.graph.request_limits import REQUEST_LIMITS, RequestLimits

EVERYTHING = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"


def serve():
    return REQUEST_LIMITS.set(RequestLimits(30, 10_000, lambda: False))


@pytest.fixture(autouse=True)
def served(bench):
    bench.write("first", "cam:value 0")
    bench.labels()
    token = serve()
    yield
    REQUEST_LIMITS.reset(token)


def test_the_tail_equals_a_rebuild_and_is_published_only_when_it_is_long(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "_TAIL_RECORDS", 30)
    choose, published = random.Random(3).choice, set()
    for step in range(24):
        value = choose(["1.0", "[ cam:value [ cam:value 1 ] ]", '"colour"@en'])
        kind = {
            "provenance": choose(["declared", "inferred"]),
            "of_class": choose(["cam:Note", "cam:Decision"]),
        }
        bench.write(choose("abc"), f'rdfs:label "{step}" ; cam:value {value}', **kind)
        rows = bench.index.query(EVERYTHING).rows
        published.add((bench.directory / "live/current.json").read_text())
        if step % 8 == 7:
            with closing(GraphIndex(tmp_path / str(step), bench.ledger, str)) as rebuilt:
                assert set(rows) == set(rebuilt.query(EVERYTHING).rows)
    assert 1 < len(published) < 4


def test_each_of_many_clients_sees_its_own_write(bench):
    def client(name):
        serve()
        for step in range(5):
            bench.write(name, f'rdfs:label "{step}"')
            assert bench.column(f"SELECT ?l {{ <urn:{name}> rdfs:label ?l }}") == [str(step)]

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(client, "abc"))


def test_a_purge_reaches_the_workers_copies(bench):
    bench.write("a", 'rdfs:label "the combination"')
    assert bench.labels() == ["the combination"]
    assert any(b"the combination" in file.read_bytes() for file in bench.files())
    bench.write("a", 'rdfs:label "gone"', purged=[bench.ledger.current("urn:a").id])
    assert bench.labels() == ["gone"]
    assert not any(b"the combination" in file.read_bytes() for file in bench.files())


def test_deleting_the_index_under_a_tail_loses_nothing(bench, tmp_path):
    bench.write("a", 'rdfs:label "one"')
    assert bench.labels() == ["one"]
    # Moved first, since the worker may still be compacting its files.
    shutil.rmtree(bench.directory.rename(tmp_path / "deleted"))
    bench.write("b", 'rdfs:label "two"')
    assert bench.labels() == ["one", "two"]
