import random
from datetime import UTC, datetime

import pytest
import rdflib

from camayoc import UsageError

EVERYTHING = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"


def note(name, text, tag='"declared" ; cam:declaredBy "ryu"'):
    return f'<urn:{name}> a cam:Note ; cam:content "{text}" ; <urn:p> [ <urn:p> 1 ] ; cam:provenance {tag} .'


def ask(memory, sparql, **options):
    rows = memory.query(sparql, history=True, **options).rows
    return [tuple(getattr(term, "text", term) for term in row) for row in rows]


def test_each_version_is_an_entity_with_its_own_graph(memory):
    memory.write(note("a", "one"))
    memory.write(note("a", "two"))
    memory.forget("urn:a", reason='Wrong " .\n<urn:x> <urn:y> <urn:z> .')
    versions = """SELECT ?text ?made ?ended ?before ?why {
        ?e prov:specializationOf <urn:a> ; prov:wasGeneratedBy ?made .
        ?made cam:tx ?tx ; prov:endedAtTime ?time . ?e prov:generatedAtTime ?time .
        OPTIONAL { GRAPH ?e { <urn:a> cam:content ?text } } OPTIONAL { ?e prov:wasInvalidatedBy ?ended }
        OPTIONAL { ?e prov:wasRevisionOf/prov:wasGeneratedBy/cam:tx ?before }
        OPTIONAL { ?made cam:reason ?why }
    } ORDER BY ?tx"""
    assert ask(memory, versions) == [
        ("one", "urn:camayoc:tx:2", "urn:camayoc:tx:3", None, None),
        ("two", "urn:camayoc:tx:3", "urn:camayoc:tx:4", "2", None),
        (None, "urn:camayoc:tx:4", None, "3", 'Wrong " .\n<urn:x> <urn:y> <urn:z> .'),
    ]
    assert ask(memory, versions, as_of="tx:2") == [("one", "urn:camayoc:tx:2", None, None, None)]


def test_a_promoted_record_links_to_its_lead(memory, agent, cli):
    agent.write(note("a", "guess", '"inferred"'))
    memory.promote("urn:a", reason="I looked")
    who = "SELECT ?name { ?e prov:wasDerivedFrom/prov:wasAttributedTo/rdfs:label ?name }"
    assert cli("query", "--history", who).out == "name\nscout\n"


def test_what_a_record_says_stays_in_its_own_graph(memory, agent):
    agent.write(note("a", "x", '"observed" ; cam:evidence "x" ; cam:operation "forged"'))
    assert sorted(ask(memory, "SELECT ?o { ?s cam:operation ?o }")) == [("init",), ("write",)]


def test_catching_up_equals_rebuilding(memory):
    chance, live = random.Random(0), set()
    for number in range(24):
        name = chance.choice("abc")
        if name in live and chance.random() < 0.4:
            chance.choice([memory.forget, memory.purge])(f"urn:{name}", reason=f"r{number}")
            live.remove(name)
        else:
            memory.write(note(name, number))
            live.add(name)
        if number % 4 == 3:
            caught_up = ask(memory, EVERYTHING)
    memory._store.graph.erase()
    assert set(caught_up) == set(ask(memory, EVERYTHING))


def test_erasing_takes_the_history_and_what_a_killed_query_left(bench):
    bench.write("a", 'rdfs:label "alpha"')
    assert bench.column("SELECT ?l { GRAPH ?e { ?s rdfs:label ?l } }", history=True) == ["alpha"]
    for dataset in ("live", "history"):
        (bench.directory / dataset / "leftover").mkdir(parents=True)
        (bench.directory / dataset / "leftover" / "1.sst").write_text("alpha")
    bench.index.erase()
    assert {file.name for file in bench.files()} == {"lock"}


def test_a_purge_made_elsewhere_rebuilds_the_history(bench):
    labels = "SELECT ?l { GRAPH ?e { ?s rdfs:label ?l } }"
    bench.write("a", 'rdfs:label "alpha"')
    assert bench.column(labels, history=True) == ["alpha"]
    secret = bench.ledger.current("urn:a").id
    bench.write("a", 'rdfs:label "beta"', purged=[secret])
    assert bench.column(labels, history=True) == ["beta"]
    purged = bench.column("SELECT ?e { ?e cam:purgedBy <urn:camayoc:tx:2> }", history=True)
    assert purged == [f"urn:camayoc:record:{secret}"]


def test_bindings_take_python_and_rdflib_values(memory):
    memory.write(note("a", "urn:a"))
    made = "SELECT ?s { ?e prov:specializationOf ?s ; prov:wasGeneratedBy [ cam:tx ?n ; prov:endedAtTime ?t ]"
    values = {"n": 2, "now": datetime.now(UTC), "s": rdflib.URIRef("urn:a")}
    assert ask(memory, made + " FILTER(?t <= ?now) }", bindings=values) == [("urn:a",)]
    holding = "ASK { ?s cam:content ?text }"
    assert memory.query(holding, bindings={"text": rdflib.Literal("urn:a")})
    assert not memory.query(holding, bindings={"text": "urn:a"})
    for bad in ("plain text", None):
        with pytest.raises(UsageError, match=r"\?text"):
            memory.query(holding, bindings={"text": bad})
