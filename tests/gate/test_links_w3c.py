"""The W3C suite's shapes, judged incrementally and whole.

The suite's data are not records: they have no tags, and their blank nodes are no trees. So each subject becomes
a stand-in record under a ledger in memory, and blank nodes become IRIs where they belong to no one subject.
"""

import random
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse

import pyoxigraph as ox
import pytest

from camayoc._gate import Rulebook, ShapeSet, engines, linked, vetting
from camayoc._gate.change import Step
from camayoc._record import Draft, grouping, syntax, terms
from camayoc._record.vocabulary import SH, SUBCLASS_OF

SUITE = Path(__file__).parents[3] / "shared" / "data" / "shacl"
SHT = "http://www.w3.org/ns/shacl-test#"
MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
CORE = ShapeSet.shipped()

EXCEPTIONS = {}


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
    return ShapeSet.of_triples(file.stem, syntax.parse("".join(f"{quad} .\n" for quad in parsed), "nt"))


def cases():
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

    drafts = grouping.into_drafts((named(s), p, named(o)) for s, p, o in triples if p != SUBCLASS_OF)
    return {draft.iri: StandIn(draft.iri, draft.triples) for draft in drafts}


@pytest.mark.parametrize("file", cases())
def test_the_suite_gives_the_same_verdicts_incrementally_as_whole(file):
    shapes, triples, expected = load(file)
    axioms = ShapeSet.of_triples("axioms", (triple for triple in triples if triple[1] == SUBCLASS_OF))
    rules = Rulebook([CORE, shapes, axioms])
    faults = vetting.faults(shapes, rules)
    if expected is None or f"{file.parent.name}/{file.stem}" in EXCEPTIONS:
        assert faults
        return
    assert faults == []

    def whole(records):
        data = "".join(record.scoped_ntriples(str(n)) for n, record in enumerate(records.values()))
        findings = engines.reference(shapes.ntriples)(axioms.ntriples + data)
        return Counter((finding.constraint, finding.path) for finding in findings)

    def judged(steps, before, afresh=False):
        return list(linked.judge(steps, rules, Shelved(before), engines.fastest, afresh=afresh))

    records = as_records(triples)
    assert (not whole(records)) == expected
    assert (not judged([], records, afresh=True)) == expected
    check_each_change(records, judged, random.Random(file.stem))


def check_each_change(records, judged, chance):
    """Most of the data break their shapes, so compare violations: a change must report each one that it
    brings about, and none that the whole graph lacks."""
    full = set(judged([], records, afresh=True))
    data = [iri for iri, r in records.items() if not any(p.startswith((SH, MF)) for _, p, _ in r.triples)]
    for iri in chance.sample(data, min(len(data), 6)):
        record = records[iri]
        dropped = chance.choice([triple for triple in record.triples if triple[0] == iri])
        for lesser in ([], [triple for triple in record.triples if triple != dropped]):
            other = StandIn(iri, lesser)
            others = records | {iri: other}
            less = set(judged([], others, afresh=True))
            assert full - less <= set(judged([Step(record, other)], others)) <= full
            assert less - full <= set(judged([Step(other, record)], records)) <= less
