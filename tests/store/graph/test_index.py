import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from camayoc._base.errors import UnreachableError
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import CAM, SUBCLASS_OF
from camayoc._store.graph import GraphIndex

EVERYTHING = "SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
VALUES = [
    "0.90",
    '"+1"^^xsd:int',
    '"PT72H"^^xsd:duration',
    '"2026-01-01T00:00:00+00:00"^^xsd:dateTime',
    '"NaN"^^xsd:double',
    '"300"^^xsd:byte',
    '"many"^^xsd:integer',
    '"colour"@en-GB',
    r'"ends . \n C:\\u0041 .\n"',
    "[ cam:value [ cam:value 1.0 ] ]",
]


def test_constructing_the_index_loads_and_writes_nothing(tmp_path):
    script = (
        "import sys, pathlib; from camayoc._store.graph import GraphIndex;"
        "GraphIndex(pathlib.Path(sys.argv[1]), None, str).close();"
        "assert not {'pyoxigraph', 'rdflib', 'subprocess'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "graph"], check=True)
    assert not (tmp_path / "graph").exists()


def test_leads_are_only_in_their_own_graph(library):
    assert library.labels() == ["alpha", "beta", "gamma"]
    assert library.column("SELECT ?l { GRAPH plane:inferred { ?s rdfs:label ?l } }") == ["guess"]


def test_an_empty_ledger_answers_and_then_catches_up(bench):
    assert bench.labels() == []
    bench.write("a", 'rdfs:label "one"')
    assert bench.labels() == ["one"]


def test_blank_nodes_of_two_records_stay_apart(bench):
    bench.write("a", "cam:value [ cam:value 1 ]")
    bench.write("b", "cam:value [ cam:value 2 ]")
    assert bench.column("SELECT ?n { <urn:a> cam:value/cam:value ?n }") == ["1"]


def test_catching_up_equals_rebuilding_and_the_past_equals_what_was(bench, tmp_path):
    choose, seen = random.Random(7).choice, {}
    for step in range(60):
        tx = bench.write(
            choose("abcd"),
            f"cam:value {VALUES[step % len(VALUES)]}, {choose(VALUES)}",
            provenance=choose(["declared", "declared", "inferred"]),
            of_class=choose(["cam:Note"] * 4 + ["cam:Tombstone"]),
        )
        if step % 3 == 2:
            seen[tx] = set(bench.index.select(EVERYTHING))
    assert seen[tx] == set(GraphIndex(tmp_path / "fresh", bench.ledger, str).select(EVERYTHING))
    for tx in list(seen)[::2]:
        assert set(bench.index.query(EVERYTHING, as_of=tx).rows) == seen[tx]
    assert bench.index.query(EVERYTHING, as_of=0).rows == []
    assert sum(file.name == "CURRENT" for file in bench.files()) == 1


def test_axioms_follow_the_shape_sets(bench):
    subclasses = "SELECT ?c { ?c rdfs:subClassOf cam:Note }"
    assert bench.column(subclasses) == []
    bench.axioms = f"<urn:Memo> <{SUBCLASS_OF}> <{CAM}Note> .\n"
    bench.write("shapes", "", of_class="cam:ShapeSet")
    assert bench.column(subclasses) == ["urn:Memo"]
    bench.axioms = ""
    bench.write("shapes", "", of_class="cam:Tombstone")
    assert bench.column(subclasses) == []


def test_purged_text_leaves_every_file_though_a_reader_is_attached(bench):
    secret = "Zq8Xv3Lk9Wm2Tn7Rb5Yc4Hd6Jf1Gs0"
    bench.write("a", f'rdfs:label "{secret}"')
    other = bench.attach()
    pinned = other.rdflib_graph()
    assert other.query("ASK { ?s rdfs:label ?l }")
    assert any(secret.encode() in file.read_bytes() for file in bench.files())
    bench.write("a", "", of_class="cam:Tombstone", purged=[bench.ledger.live("urn:a").id])
    assert bench.labels() == []
    assert not any(secret.encode() in file.read_bytes() for file in bench.files())
    assert not other.query("ASK { ?s rdfs:label ?l }")
    pinned.close()
    other.close()


def flip_bytes(file):
    data = file.read_bytes()
    file.write_bytes(bytes(byte ^ 0xFF for byte in data[:40]) + data[40:])


@pytest.mark.parametrize("pattern", ["*.sst", "MANIFEST*", "current.json"])
@pytest.mark.parametrize("damage", [lambda f: f.unlink(), lambda f: f.write_bytes(b"[]"), flip_bytes])
def test_damaged_files_are_rebuilt(bench, pattern, damage):
    bench.write("a", 'rdfs:label "a label too long to be inlined"')
    bench.index.select(EVERYTHING)
    bench.index.close()
    for file in list(bench.directory.rglob(pattern)):
        damage(file)
    assert bench.labels() == ["a label too long to be inlined"]


def test_a_lost_tail_of_the_list_of_tables_is_noticed(bench):
    bench.write("a", 'rdfs:label "one"')
    expected = set(bench.index.select(EVERYTHING))
    for tenths in range(1, 10):
        bench.index.close()
        [manifest] = bench.directory.rglob("MANIFEST*")
        manifest.write_bytes(manifest.read_bytes()[: manifest.stat().st_size * tenths // 10])
        assert set(bench.index.select(EVERYTHING)) == expected


def test_deleting_the_index_under_an_open_handle_loses_nothing(bench):
    bench.write("a", 'rdfs:label "one"')
    assert bench.labels() == ["one"]
    shutil.rmtree(bench.directory)
    bench.write("b", 'rdfs:label "two"')
    assert bench.labels() == ["one", "two"]


def test_a_folder_that_cannot_be_made_is_a_clear_error(bench):
    bench.directory.write_text("in the way")
    with pytest.raises(UnreachableError, match="could not be built"):
        bench.labels()


def test_every_thread_reads_its_own_write(bench):
    def write_and_read(number):
        index = bench.attach() if number % 2 else bench.index
        bench.write(f"n{number}", f'rdfs:label "{number}"')
        return index.query("SELECT ?l { ?s rdfs:label ?l }", bindings={"s": f"urn:n{number}"}).rows

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(write_and_read, range(12))) == [[(Literal(str(n)),)] for n in range(12)]
