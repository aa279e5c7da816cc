"""The W3C suite's shapes, judged incrementally and whole.

The suite's data are not records: they have no tags, and their blank nodes are no trees. So each subject
becomes a stand-in record in a dictionary, and blank nodes become IRIs where they belong to no one subject.
"""

import random
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse

import pyoxigraph as ox
import pytest

from benchmarks.outside import outside_data
from camayoc._formats import rdf
from camayoc._model import terms
from camayoc._model.change import Step
from camayoc._model.record import Draft
from camayoc._model.vocabulary import SH, SUBCLASS_OF
from camayoc._store.shacl import engines, linked, shape_lint
from camayoc._store.shacl.active_shapes import ActiveShapes
from camayoc._store.shacl.shape_set import ShapeSet

SUITE = outside_data("shacl")
SHT = "http://www.w3.org/ns/shacl-test#"
MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
CORE = ShapeSet.shipped()

# The suite expects a verdict on these, but `shapes add` refuses them.
REFUSED = {
    "path-strange-002": "a path is both a list and an ill-formed inverse",
    "qualifiedValueShape-001": "it uses sh:nodeShape, which SHACL does not define",
    "shapesGraph-001": "pySHACL lacks $shapesGraph, which SHACL leaves optional",
}
# On these the gate gives the suite's verdict, and pySHACL by itself does not.
BEYOND_PYSHACL = {"uniqueLang-002", "prefixes-001"}


class StandIn(Draft):
    trusted = True
    purged = False


class Shelved:
    """The reads of a ledger, over a dictionary."""

    def __init__(self, records):
        self.records = records
        self.live = records.get

    def shelved(self, shelves):
        return self.records.values()

    def linking_to(self, target, predicate):
        return [r for r in self.records.values() if any(t[1:] == (predicate, target) for t in r.triples)]

    def mentioning(self, text, shelf):
        return [record for record in self.records.values() if text in record.ntriples]


def read(file):
    parsed = ox.parse(path=file, format=ox.RdfFormat.TURTLE, base_iri=file.as_uri())
    return ShapeSet.of_triples(file.stem, rdf.parse("".join(f"{quad} .\n" for quad in parsed), "nt"))


def cases():
    if not SUITE:
        return [pytest.param(None, marks=pytest.mark.skip(reason="needs the W3C suite in CAMAYOC_DATA"))]
    files = (
        file for file in sorted(SUITE.rglob("*.ttl")) if "sht:Validate" in file.read_text(encoding="utf-8")
    )
    return [pytest.param(file, id=f"{file.parent.name}/{file.stem}") for file in files]


def load(file):
    test = read(file)

    def graph(role):
        [iri] = [o for _, p, o in test.triples if p == SHT + role]
        return read(Path(unquote(urlparse(iri).path)))

    [result] = [o for _, p, o in test.triples if p == MF + "result"]
    expected = None if result == SHT + "Failure" else test.sh(result, "conforms")[0].text == "true"
    return graph("shapesGraph"), graph("dataGraph").triples, expected


def as_records(triples):
    parents = Counter(o for _, _, o in triples if terms.is_blank(o))

    def named(term):
        return f"urn:blank:{term[2:]}" if terms.is_blank(term) and parents[term] != 1 else term

    drafts = rdf.into_drafts((named(s), p, named(o)) for s, p, o in triples if p != SUBCLASS_OF)
    return {draft.iri: StandIn(draft.iri, draft.triples) for draft in drafts}


@pytest.mark.sqlite_only
@pytest.mark.parametrize("file", cases())
def test_the_suite_gives_the_same_verdicts_incrementally_as_whole(file):
    shapes, triples, expected = load(file)
    axioms = ShapeSet.of_triples("axioms", (triple for triple in triples if triple[1] == SUBCLASS_OF))
    rules = ActiveShapes([CORE, shapes, axioms])
    faults = shape_lint.faults(shapes, rules)
    assert bool(faults) == (expected is None or file.stem in REFUSED), faults
    if expected is None or file.stem == "shapesGraph-001":
        return

    def judged(steps, before, afresh=False):
        return set(linked.judge(steps, rules, Shelved(before), engines.fastest, afresh=afresh))

    def whole(records):
        violations = judged([], records, afresh=True)
        if file.stem not in BEYOND_PYSHACL:
            data = "".join(record.scoped_ntriples(str(n)) for n, record in enumerate(records.values()))
            assert bool(engines.reference(shapes.ntriples)(axioms.ntriples + data)) == bool(violations)
        return violations

    records = as_records(triples)
    full = whole(records)
    assert (not full) == expected
    # Most of the data break their shapes, so compare violations: a change must report each one that it
    # brings about, and none that the whole graph lacks.
    for record, lesser in losses(records, random.Random(file.stem)):
        others = records | {record.iri: lesser}
        less = whole(others)
        assert full - less <= judged([Step(record, lesser)], others) <= full
        assert less - full <= judged([Step(lesser, record)], records) <= less


def losses(records, chance):
    """A few of the records that are data, each with itself emptied and itself short of one triple."""
    data = [r for r in records.values() if not any(p.startswith((SH, MF)) for _, p, _ in r.triples)]
    for record in chance.sample(data, min(len(data), 3)):
        dropped = chance.choice([triple for triple in record.triples if triple[0] == record.iri])
        yield record, StandIn(record.iri, [])
        if len(record.triples) > 1:
            yield record, StandIn(record.iri, [triple for triple in record.triples if triple != dropped])
