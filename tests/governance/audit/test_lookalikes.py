import random
from collections import defaultdict

import pytest

from camayoc._formats import rdf
from camayoc._model.record import Draft
from camayoc._model.vocabulary import SH
from camayoc._store.shacl import engines
from camayoc._store.shacl.lookalikes import Unlike, one_of_each
from camayoc._store.shacl.shape_set import CORE, ShapeSet

SHIPPED = ShapeSet.shipped()
SOUND = [
    {"a": "cam:Decision", "cam:chose": '"x{n}"', "cam:provenance": '"declared"', "cam:declaredBy": '"r{n}"'},
    {"a": "cam:Fact", "cam:key": '"a.b{n}"', "cam:value": '"{n}"', "cam:provenance": '"inferred"'},
    {
        "a": "cam:WorkItem",
        "cam:blockedOn": "<urn:{n}>",
        "cam:maxAge": '"P{n}D"',
        "cam:provenance": '"inferred"',
    },
]
ODD = ['" "', '"x{n}"', '"a.b", "c.d"', '"x"@en', "<urn:a.b>", "[]", "1", '"observed"', '"P1D"', "cam:Note"]


def record(n, said):
    pairs = " ; ".join(f"{name} {value.format(n=n)}" for name, value in said.items() if value)
    return Draft(f"urn:r:{n}", rdf.parse(f"<urn:r:{n}> {pairs} .", "turtle"))


def test_a_record_that_pyshacl_faults_never_hides_behind_those_that_it_passes():
    kinds = [{**said, name: odd} for said in SOUND for name in said for odd in (said[name], None, *ODD)]
    records = [record(n, said) for n, said in enumerate([*kinds, *random.Random(5).choices(kinds, k=30)])]
    found = defaultdict(set)
    for finding in SHIPPED.validate("".join(each.ntriples for each in records), engines.reference):
        found[finding.focus].add((finding.shape, finding.constraint))
    judged = [*one_of_each(sorted(records, key=lambda each: bool(found[each.iri])), SHIPPED)]
    assert len(judged) < len(kinds)
    assert {frozenset(found[each.iri]) for each in judged} == {*map(frozenset, found.values())}
    passed = [each for each in judged if not found[each.iri]]
    faulted = [each for each in records if found[each.iri]]
    assert len(passed) > 10 and len(faulted) > 50
    assert all(each in one_of_each([*passed, each], SHIPPED) for each in faulted)


def test_records_that_differ_only_in_wording_are_judged_once():
    assert len([*one_of_each((record(n, SOUND[n % 3]) for n in range(30)), SHIPPED)]) == 3


@pytest.mark.parametrize(
    "shape",
    [
        "sh:property [ sh:path cam:chose ; sh:maxLength 2 ]",
        'sh:property [ sh:path cam:chose ; sh:pattern "x" ; sh:flags "i" ]',
        "sh:property [ sh:path ( cam:about cam:chose ) ; sh:minCount 1 ]",
        "sh:property [ sh:path cam:about ; sh:property [ sh:path cam:chose ; sh:minCount 1 ] ]",
        'sh:pattern "1$"',
        "sh:not <urn:shape>",
    ],
)
def test_shapes_that_could_see_more_have_every_record_judged(shape):
    triples = rdf.parse(f"PREFIX sh: <{SH}> <urn:shape> sh:targetClass cam:Decision ; {shape} .", "turtle")
    with pytest.raises(Unlike):
        next(one_of_each([], ShapeSet.of_triples(CORE, triples)))


@pytest.mark.parametrize("turtle", ['<urn:other> cam:chose " " .', "<urn:a> rdfs:subClassOf cam:Fact ."])
def test_so_does_a_record_that_could_change_the_verdict_on_another(turtle):
    with pytest.raises(Unlike):
        next(one_of_each([Draft("urn:a", rdf.parse(turtle, "turtle"))], SHIPPED))
