"""The incremental verdict against pySHACL's, run directly on the whole graph that a change would leave."""

import random
from collections import Counter

import pyshacl
import pytest
import rdflib

from camayoc import RefusedError
from camayoc._model.vocabulary import PREFIXES, SH
from camayoc._store.ledger import Ledger
from camayoc._store.shacl import data_graph, engines, linked, validation

HEAD = "".join(f"@prefix {p}: <{iri}> .\n" for p, iri in {**PREFIXES, "sh": SH, "": "urn:x:"}.items())
AXIOMS = ":C rdfs:subClassOf :B ."
CLASSES = ":A a rdfs:Class . :B a rdfs:Class . :C a rdfs:Class ." + AXIOMS
NODES = [f":n{number}" for number in range(5)]
TRUSTED = 'cam:provenance "declared" ; cam:declaredBy "ryu"'
ON_A = ":S a sh:NodeShape ; sh:targetClass :A ; "

SHAPES = {
    "class": ON_A + "sh:property [ sh:path :p ; sh:class :B ] .",
    "node": ON_A + "sh:property [ sh:path :p ; sh:node [ sh:property [ sh:path :v ; sh:minCount 1 ] ] ] .",
    "or": ON_A + "sh:or ( [ sh:path :p ; sh:class :B ] [ sh:path [ sh:inversePath :q ] ; sh:minCount 1 ] ) .",
    "not": ON_A + "sh:property [ sh:path :p ; sh:not [ sh:path :q ; sh:minCount 1 ; sh:class :B ] ] .",
    "xone": ON_A
    + "sh:property [ sh:path :p ; sh:xone ( [ sh:class :B ] [ sh:path :v ; sh:maxCount 0 ] ) ] .",
    "qualified": ON_A
    + """sh:property [ sh:path [ sh:alternativePath ( :p :q ) ] ; sh:qualifiedValueShape [ sh:class :B ] ;
        sh:qualifiedMinCount 1 ; sh:qualifiedMaxCount 1 ] .""",
    "disjoint siblings": ON_A
    + """sh:property [ sh:path :p ; sh:qualifiedValueShape [ sh:class :B ] ; sh:qualifiedMaxCount 0 ;
        sh:qualifiedValueShapesDisjoint true ] ,
        [ sh:path :q ; sh:qualifiedValueShape [ sh:path :v ; sh:minCount 1 ] ; sh:qualifiedMinCount 0 ] .""",
    "inverse": ON_A + "sh:property [ sh:path [ sh:inversePath :p ] ; sh:maxCount 1 ; sh:class :B ] .",
    "sequence": ON_A + "sh:property [ sh:path ( :p [ sh:inversePath :q ] :v ) ; sh:maxCount 0 ] .",
    "one or more": ON_A + "sh:property [ sh:path [ sh:oneOrMorePath :p ] ; sh:not [ sh:class :C ] ] .",
    "zero or more": ON_A
    + """sh:property [ sh:path ( [ sh:zeroOrMorePath [ sh:alternativePath ( :p :q ) ] ] :v ) ;
        sh:maxCount 1 ] .""",
    "zero or one": ON_A + "sh:property [ sh:path ( [ sh:zeroOrOnePath :p ] :v ) ; sh:minCount 1 ] .",
    "unique literal": ON_A + "sh:property [ sh:path ( :v [ sh:inversePath :v ] ) ; sh:maxCount 1 ] .",
    "literal focus": ":S sh:targetObjectsOf :v ; sh:path [ sh:inversePath :v ] ; sh:maxCount 2 .",
    "objects of": ":S sh:targetObjectsOf :p ; sh:or ( [ sh:class :B ] [ sh:nodeKind sh:BlankNode ] ) .",
    "subjects of": ":S sh:targetSubjectsOf :q ; sh:path [ sh:inversePath :p ] ; sh:class :A .",
    "target node": ":S sh:targetNode :n0, :n1 ; sh:property [ sh:path ( :p :v ) ; sh:maxCount 0 ] .",
    "implicit": ":B sh:property [ sh:path :p ; sh:property [ sh:path :v ; sh:maxCount 0 ] ] .",
    "closed": ON_A
    + """sh:property [ sh:path :p ; sh:node [ sh:closed true ;
        sh:ignoredProperties ( rdf:type cam:provenance cam:declaredBy :p :v ) ] ] .""",
    "closed values": ON_A
    + """sh:property [ sh:path :p ; sh:closed true ;
        sh:ignoredProperties ( rdf:type cam:provenance cam:declaredBy :p :v ) ] .""",
    "pairs": ON_A + "sh:property [ sh:path ( :p :v ) ; sh:disjoint :v ] , [ sh:path :p ; sh:disjoint :q ] .",
    "axioms": ON_A
    + "sh:property [ sh:path ( :p rdf:type [ sh:oneOrMorePath rdfs:subClassOf ] ) ; sh:maxCount 0 ] .",
    "sparql": ON_A + 'sh:sparql [ sh:select "SELECT $this { ?x ?any $this ; <urn:x:v> 1 }" ] .',
}


def conforms(shapes, records):
    data = rdflib.Graph().parse(data=HEAD + AXIOMS + "".join(records.values()))
    return pyshacl.validate(data, shacl_graph=shapes, inplace=True)[0]


def invent(chance, node):
    def said(depth):
        for link in (":p", ":p", ":q"):
            if chance.random() < 0.35:
                blank = depth < 2 and chance.random() < 0.2
                yield f"{link} " + (f"[ {' ; '.join(said(depth + 1))} ]" if blank else chance.choice(NODES))
        if chance.random() < 0.5:
            yield f":v {chance.randint(1, 2)}"

    classes = chance.choice([":A", ":A", ":B", ":C", ":A, :B"])
    return f"{node} a {classes} ; {' ; '.join([TRUSTED, *said(0)])} .\n"


def add(memory, project, shapes):
    (project / "team.ttl").write_text(HEAD + CLASSES + shapes)
    return memory.shapes.add("team.ttl")


def admitted(call, *arguments):
    try:
        call(*arguments)
    except RefusedError as error:
        assert all(violation.rule != "no-verdict" for violation in error.violations)
        return False
    return True


def play(memory, project, text, seed, rounds):
    add(memory, project, text)
    shapes = rdflib.Graph().parse(data=HEAD + CLASSES + text)
    chance, records, verdicts = random.Random(seed), {}, Counter()
    for _ in range(rounds):
        if records and chance.random() < 0.2:
            gone = chance.choice(sorted(records))
            after = {node: said for node, said in records.items() if node != gone}
            verdict = admitted(memory.forget, "urn:x" + gone)
        else:
            written = {node: invent(chance, node) for node in chance.sample(NODES, chance.choice([1, 1, 2]))}
            after = records | written
            verdict = admitted(memory.write, HEAD + "".join(written.values()))
        assert verdict == conforms(shapes, after), (records, after)
        verdicts[verdict] += 1
        records = after if verdict else records
    store = memory._store
    assert list(validation.judge_all(store.ledger, store.gate.shapes, engines.reference)) == []
    return verdicts


@pytest.mark.parametrize("name", SHAPES)
def test_the_verdict_is_that_of_the_whole_graph(memory, project, name):
    """https://github.com/RDFLib/pySHACL/issues/170"""
    verdicts = play(memory, project, SHAPES[name], name, 60)
    assert verdicts[True] > 0 < verdicts[False]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("seed", range(3))
def test_so_it_is_with_several_shapes_and_no_literal_searches(memory, project, monkeypatch, seed):
    monkeypatch.setattr(data_graph, "_SEARCHES", 0)
    chosen = [*random.Random(seed).sample(sorted(SHAPES), 2), "unique literal"]
    play(
        memory,
        project,
        "".join(SHAPES[name].replace(":S ", f":S{n} ") for n, name in enumerate(chosen)),
        seed,
        60,
    )


@pytest.mark.sqlite_only
@pytest.mark.parametrize("name", SHAPES)
def test_a_set_is_added_only_if_the_store_meets_it_in_any_batches(memory, project, monkeypatch, name):
    monkeypatch.setattr(linked, "_BATCH", 2)
    add(memory, project, "")
    chance = random.Random(name)
    records = {node: invent(chance, node) for node in NODES}
    memory.write(HEAD + "".join(records.values()))
    shapes = rdflib.Graph().parse(data=HEAD + CLASSES + SHAPES[name])
    assert admitted(add, memory, project, SHAPES[name]) == conforms(shapes, records)


def write(memory, turtle, tag=TRUSTED):
    return memory.write(HEAD + turtle.replace("TAG", tag))


def refusal(call, *arguments):
    with pytest.raises(RefusedError) as raised:
        call(*arguments)
    return [(violation.record, violation.message) for violation in raised.value.violations]


LEAD = 'cam:provenance "inferred"'


def test_a_lead_is_judged_once_and_satisfies_only_the_leads_of_its_batch(memory, project):
    add(memory, project, SHAPES["class"])
    assert refusal(write, memory, ":a a :A ; :p :b ; TAG .", LEAD)
    write(memory, ":a a :A ; :p :b ; TAG . :b a :B ; TAG .", LEAD)
    assert refusal(write, memory, ":c a :A ; :p :b ; TAG .")
    assert refusal(write, memory, ":c a :A ; :p :b ; TAG .", LEAD)
    assert refusal(write, memory, f":c a :A ; :p :d ; TAG . :d a :B ; {LEAD} .")
    write(memory, ":t a :B ; TAG .")
    write(memory, ":c a :A ; :p :t ; TAG .", LEAD)
    memory.forget("urn:x:t")


def test_a_lead_neither_breaks_nor_replaces_a_trusted_record(memory, project):
    add(memory, project, SHAPES["inverse"])
    write(memory, ":a a :A ; TAG . :b a :B ; :p :a ; TAG .")
    assert write(memory, ":c a :B ; :p :a ; TAG .", LEAD)["status"] == "recorded"
    assert write(memory, ":b a :A ; :p :a ; TAG .", LEAD)["status"] == "challenge"
    assert refusal(write, memory, f":b a :B ; {LEAD} . :d a :B ; :p :a ; TAG .")


def test_tombstones_challenges_and_shape_sets_are_not_judged(memory, project):
    add(
        memory,
        project,
        ":S sh:targetSubjectsOf cam:provenance ; sh:property [ sh:path :v ; sh:minCount 1 ] .",
    )
    write(memory, ":a a :A ; :v 1 ; TAG .")
    assert write(memory, ":a a :A ; :v 2 ; TAG .", LEAD)["status"] == "challenge"
    memory.forget("urn:x:a")
    assert memory.audit()["ok"]


def test_recursive_shapes_are_judged_to_the_end_of_a_chain(memory, project):
    recursive = ON_A + "sh:property [ sh:path :p ; sh:node :S ] , [ sh:path :v ; sh:minCount 1 ] ."
    assert add(memory, project, recursive)["validation"] == "whole graph"
    chain = "".join(f":n{n} a :B ; :v 1 ; :p :n{(n + 1) % 9} ; TAG . " for n in range(9))
    write(memory, chain + ":a a :A ; :v 1 ; :p :n0 ; TAG .")
    assert [record for record, _ in refusal(write, memory, ":n8 a :B ; TAG .")] == ["urn:x:a"]


def test_both_engines_walk_an_inverted_sequence_from_its_end(memory, project):
    add(memory, project, ON_A + "sh:property [ sh:path [ sh:inversePath ( :p :q ) ] ; sh:minCount 1 ] .")
    write(memory, ":x a :B ; :p :y ; TAG . :y a :B ; :q :a ; TAG . :a a :A ; TAG .")
    assert memory.audit()["ok"]
    assert refusal(memory.forget, "urn:x:x") == [
        ("urn:x:a", "^<urn:x:q>/^<urn:x:p> must have at least 1 value.")
    ]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("shape", "said", "message"),
    [
        (
            SHAPES["class"],
            ":p :b",
            "The value <urn:x:b> of <urn:x:p> must be a trusted record of class <urn:x:B>.",
        ),
        (
            ":S sh:targetSubjectsOf :q ; sh:property [ sh:path :v ; sh:minCount 2 ] .",
            ":p [ :q 1 ]",
            "<urn:x:v> of a blank node must have at least 2 values.",
        ),
        (':S sh:targetObjectsOf :v ; sh:in ( "on" "off" ) .', ':v "up"', '"up" must be one of "on", "off".'),
        (
            ":S sh:targetObjectsOf :p ; sh:nodeKind sh:Literal .",
            ":p :b",
            "<urn:x:b> must be of the kind sh:Literal.",
        ),
        (ON_A + 'sh:not [ sh:class :A ] ; sh:message "Nein."@de, "No."@en .', "", "No."),
        (
            ON_A
            + 'sh:sparql [ sh:message "Not {?value}." ; sh:select "SELECT $this ?value { $this a cam:Note ;'
            ' <urn:x:v> ?value }" ] .',
            "a cam:Note ; cam:content 1 ; :v 7",
            "Not 7.",
        ),
    ],
)
def test_a_violation_names_the_record_and_what_was_expected(memory, project, shape, said, message):
    add(memory, project, shape)
    assert refusal(write, memory, f":a a :A ; TAG ; {said} . :z a :B ; TAG .") == [("urn:x:a", message)]


def test_a_faulty_value_that_many_records_hold_always_names_the_same_one(memory, project):
    add(memory, project, "")
    write(memory, "".join(f" :n{n} a :A ; :v 7 ; TAG ." for n in range(100, 200)))
    shape = ":S sh:targetNode 7 ; sh:path [ sh:inversePath :v ] ; sh:maxCount 2 ."
    assert [record for record, _ in refusal(add, memory, project, shape)] == ["urn:x:n100"]


def test_relabelling_reads_none_of_the_records_that_link_to_it(memory, project, monkeypatch):
    add(memory, project, SHAPES["class"])
    write(memory, ":hub a :B ; TAG ." + "".join(f" :n{n} a :A ; :p :hub ; TAG ." for n in range(20)))
    asked = []
    linking_to = Ledger.linking_to
    monkeypatch.setattr(Ledger, "linking_to", lambda *given: asked.append(given[1:]) or linking_to(*given))
    write(memory, ':hub a :B, :A ; rdfs:label "new" ; TAG .')
    assert ("urn:x:hub", "urn:x:p") not in asked
    assert len(refusal(write, memory, ":hub a :A ; TAG .")) == 20
    assert ("urn:x:hub", "urn:x:p") in asked
