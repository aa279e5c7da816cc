import random
import re

import pytest

from camayoc._governance.proof import valid_examples
from camayoc._model.terms import Literal
from camayoc._store.shacl import engines, linked

HEAD = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <urn:x:> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . :Runbook a rdfs:Class . :Team a rdfs:Class .
"""
UNGUESSABLE = """sh:property [ sh:path :pin ; sh:minCount 1 EXAMPLE ] ;
    sh:sparql [ sh:select "SELECT $this { $this <urn:x:pin> ?pin FILTER (?pin != 'open sesame') }" ] ."""


def on(of_class, *properties):
    return (
        f"[] sh:targetClass {of_class} ; sh:property {', '.join(f'[ sh:path {p} ]' for p in properties)} . "
    )


RULES = {
    "text": on(
        "cam:Decision",
        "cam:rationale ; sh:minCount 1 ; sh:minLength 40",
        ':ticket ; sh:minCount 1 ; sh:maxCount 1 ; sh:pattern "^[A-Z]{2,5}-\\\\d+$"',
        'cam:chose ; sh:minLength 20 ; sh:pattern "^Use "',
        'cam:status ; sh:minCount 1 ; sh:in ( "accepted" "proposed" )',
        "cam:over ; sh:minCount 2",
    ),
    "typed": on(
        ":Runbook",
        ":level ; sh:minCount 1 ; sh:datatype xsd:integer ; sh:minInclusive 1 ; sh:maxInclusive 4",
        ":share ; sh:minCount 1 ; sh:datatype xsd:decimal ; sh:minExclusive 0 ; sh:maxExclusive 1",
        ":from ; sh:minCount 1 ; sh:datatype xsd:date ; sh:lessThan :to",
        ":to ; sh:minCount 1 ; sh:datatype xsd:date",
        ':name ; sh:minCount 1 ; sh:languageIn ( "de" )',
        ':page ; sh:minCount 1 ; sh:nodeKind sh:IRI ; sh:pattern "^https://wiki\\\\."',
        ":live ; sh:hasValue true",
    ),
    "links": on("cam:Decision", ":team ; sh:minCount 1 ; sh:class :Team")
    + on(":Team", ":parent ; sh:minCount 1 ; sh:class :Team", "rdfs:label ; sh:minCount 1")
    + on("cam:Service", "[ sh:inversePath :covers ] ; sh:minCount 1 ; sh:class :Runbook")
    + on(":Runbook", ":covers ; sh:minCount 1 ; sh:class cam:Service")
    + on("cam:DeploymentEvent", "cam:deployedService ; sh:class cam:Service"),
    "nested": on(
        ":Runbook",
        ":step ; sh:minCount 1 ; sh:nodeKind sh:BlankNode ;"
        " sh:node [ sh:property [ sh:path :do ; sh:minCount 1 ] ]",
        ":by ; sh:qualifiedValueShape [ sh:class :Team ] ; sh:qualifiedMinCount 2",
        "( :owner :mail ) ; sh:minCount 1",
    )
    + "[] sh:targetClass cam:Decision ;"
    " sh:xone ( [ sh:path :a ; sh:minCount 1 ] [ sh:path :b ; sh:minCount 1 ] ) .",
    "declared only": on("cam:Decision", 'cam:provenance ; sh:in ( "declared" )'),
    "every record": "[] sh:targetSubjectsOf rdf:type ; sh:property [ sh:path rdfs:label ; sh:minCount 1 ] .",
    "subclasses": ":Adr a rdfs:Class ; rdfs:subClassOf cam:Decision . :Setting a rdfs:Class ;"
    " rdfs:subClassOf cam:Fact . "
    + on(":Adr", ":number ; sh:minCount 1")
    + on("cam:Fact", 'cam:key ; sh:pattern "^[a-z]+\\\\.[a-z]+$"')
    + on("cam:DeploymentEvent", 'cam:attemptedArtifactId ; sh:minCount 1 ; skos:example "pkg:oci/a"'),
    "example": "[] sh:targetClass cam:Decision ; "
    + UNGUESSABLE.replace("EXAMPLE", '; skos:example "open sesame"'),
}


def prove(memory, project, shapes):
    (project / "team.ttl").write_text(HEAD + shapes)
    memory.shapes.add("team.ttl")
    proof = memory.prove()
    return proof["verdict"], {p["name"]: p["outcome"] for p in proof["probes"]}, proof["probes"]


@pytest.mark.parametrize("name", RULES)
def test_a_team_rule_leaves_the_gate_provable(memory, project, name):
    verdict, outcomes, probes = prove(memory, project, RULES[name])
    assert [probe for probe in probes if probe["outcome"] != "refused"] == []
    assert (verdict, outcomes["a Runbook with no tag"]) == ("proven", "refused")
    assert (memory.status()["state"], memory.status()["records"]) == ("active", 0)


def test_a_required_property_that_is_not_enforced_is_caught_and_cleared_away(memory, project, monkeypatch):
    monkeypatch.setattr(linked, "judge", lambda *arguments, afresh: [])
    verdict, outcomes, _ = prove(memory, project, RULES["links"])
    assert (verdict, outcomes["a Decision with no team"]) == ("accepted", "accepted")
    assert memory.status()["records"] == 0


def test_pyshacl_must_agree_on_users_rules(memory, project, monkeypatch):
    reference = engines.reference
    monkeypatch.setattr(
        engines, "reference", lambda text: (lambda _: []) if "urn:x:" in text else reference(text)
    )
    _, outcomes, _ = prove(memory, project, RULES["text"])
    assert (outcomes["a Decision with no ticket"], outcomes["an untagged Decision"]) == (
        "no_verdict",
        "refused",
    )


@pytest.mark.parametrize(
    ("of_class", "expected"),
    [(":Runbook", ("proven", "skipped")), ("cam:Note", ("no_verdict", "no_verdict"))],
)
def test_only_a_users_class_may_go_without_a_twin(memory, project, of_class, expected):
    shapes = f"[] sh:targetClass {of_class} ; " + UNGUESSABLE.replace("EXAMPLE", "")
    verdict, _, probes = prove(memory, project, shapes)
    [(outcome, detail)] = [(p["outcome"], p["detail"]) for p in probes if p["name"].endswith("no pin")]
    assert (verdict, outcome) == expected
    assert "skos:example" in detail


def test_a_probe_never_takes_the_place_of_a_record(memory, project):
    memory.write(
        '<urn:camayoc:fact:a.b> a cam:Fact ; cam:key "a.b" ; cam:value 1 ; <urn:x:unit> "s" ;'
        ' cam:provenance "declared" ; cam:declaredBy "ryu" .'
    )
    _, outcomes, _ = prove(
        memory, project, on("cam:Fact", 'cam:key ; sh:in ( "a.b" )', ":unit ; sh:minCount 1")
    )
    assert (outcomes["a Fact with no unit"], memory.status()["records"]) == ("skipped", 1)


@pytest.mark.parametrize(
    "pattern",
    [r"^(ADR|RFC)-\d{4}$", r"^[^@\s]+@\w+\.(com|org)$", r"^v\d+(\.\d+){2}", r"[а-я]+$", r"^\S.*\.$"],
)
def test_text_is_made_to_match_a_pattern(pattern):
    for seed in range(20):
        assert re.search(
            pattern, valid_examples.literal({"pattern": [Literal(pattern)]}, random.Random(seed)).text
        )
