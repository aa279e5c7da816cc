import socket

import pytest
import rdflib

from camayoc import NotFoundError, RefusedError, UnreadableError
from camayoc._base.errors import ForbiddenError
from camayoc._model.vocabulary import PREFIXES, SH
from camayoc._store.shacl import engines

HEAD = "".join(f"@prefix {p}: <{iri}> .\n" for p, iri in {**PREFIXES, "sh": SH, "": "urn:x:"}.items())
HEAD += "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
TEAM = """:Runbook a rdfs:Class .
:S a sh:NodeShape ; sh:targetClass :Runbook ; sh:property [ sh:path :covers ; sh:minCount 1 ] ."""
RUNBOOK = '<urn:x:r> a <urn:x:Runbook> ; <urn:x:covers> "api" ; cam:provenance "inferred" .'
ON_NOTES = ":S sh:targetClass cam:Note ; "


@pytest.fixture
def add(memory, project):
    def add(turtle, name=None):
        (project / "team.ttl").write_text(HEAD + turtle, encoding="utf-8")
        return memory.shapes.add("team.ttl", name)

    return add


@pytest.fixture
def listener():
    """An address of our own. Nothing may connect to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield f"http://127.0.0.1:{server.getsockname()[1]}/x"
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_set_is_added_replaced_and_removed(memory, add):
    memory.prove()
    assert [add(TEAM)["status"], add(TEAM)["status"]] == ["added", "unchanged"]
    assert memory.status()["state"] == "unproven"
    assert [(each["name"], each["core"]) for each in memory.shapes.list()] == [
        ("camayoc-core", True),
        ("team", False),
    ]
    with pytest.raises(RefusedError, match="must have at least 1 value"):
        memory.write(RUNBOOK.replace("covers", "other"))
    assert add(":Runbook a rdfs:Class .")["status"] == "replaced"
    memory.write(RUNBOOK.replace("covers", "other"), dry_run=True)
    assert memory.shapes.remove("team")["status"] == "removed"
    with pytest.raises(RefusedError, match="not a declared class"):
        memory.write(RUNBOOK)
    with pytest.raises(NotFoundError, match="camayoc-core"):
        memory.shapes.remove("team")
    assert add(TEAM)["status"] == "added"


@pytest.mark.parametrize(
    ("form", "extension"), [("json-ld", "jsonld"), ("xml", "rdf"), ("nt", "nt"), ("xml", "shacl")]
)
def test_any_syntax_will_do(memory, project, form, extension):
    rdflib.Graph().parse(data=HEAD + TEAM).serialize(project / f"ops.{extension}", form, encoding="utf-8")
    added = memory.shapes.add(project / f"ops.{extension}")
    assert (added["name"], added["classes"], added["shapes"]) == ("ops", ["urn:x:Runbook"], 1)


def test_a_set_that_records_break_is_refused_and_names_them(memory, add):
    bare = memory.decisions.decide("one", provenance="declared")["iri"]
    memory.decisions.decide("two", why="because", provenance="declared")
    memory.decisions.decide("a lead was judged when it was written", provenance="inferred")
    with pytest.raises(RefusedError) as raised:
        add("<#why> sh:targetClass cam:Decision ; sh:property [ sh:path cam:rationale ; sh:minCount 1 ] .")
    assert [violation.record for violation in raised.value.violations] == [bare]
    assert len(memory.shapes.list()) == 1


def test_live_records_keep_their_class_and_their_iri(memory, add):
    add(TEAM)
    memory.write(RUNBOOK)
    for change in (
        lambda: memory.shapes.remove("team"),
        lambda: add(":Other a rdfs:Class ."),
        lambda: add(TEAM + " :Runbook rdfs:subClassOf cam:Decision ."),
        lambda: add(":r a rdfs:Class .", "more"),
    ):
        with pytest.raises(RefusedError, match="<urn:x:r>"):
            change()
    memory.forget("urn:x:r")
    memory.shapes.remove("team")


def test_one_set_cannot_switch_off_another(memory, add):
    add(TEAM)
    add(":S a sh:NodeShape ; sh:deactivated true .", "off")
    with pytest.raises(RefusedError):
        memory.write(RUNBOOK.replace("covers", "other"))


def test_the_core_stays_and_agents_change_nothing(memory, agent, add):
    add(TEAM)
    for change in (lambda: add(TEAM, "Camayoc-Core"), lambda: memory.shapes.remove("camayoc-core")):
        with pytest.raises(RefusedError, match="The core cannot"):
            change()
    for change in (lambda: agent.shapes.add("team.ttl", "mine"), lambda: agent.shapes.remove("team")):
        with pytest.raises(ForbiddenError):
            change()


def test_a_core_class_may_double_as_a_shape(memory, add):
    add("cam:Decision a sh:NodeShape ; sh:property [ sh:path cam:rationale ; sh:minCount 1 ] .")
    with pytest.raises(RefusedError, match="cam:rationale"):
        memory.decisions.decide("one", provenance="declared")


@pytest.mark.parametrize(
    ("turtle", "said"),
    [
        ("", "no class"),
        (':a :b "c" .', "no class"),
        ("<https://camayoc.local/shapes/tag> sh:deactivated true .", "belongs to the core"),
        ("cam:Decision rdfs:subClassOf cam:Fact .", "belongs to the core"),
        ("prov:Entity rdfs:subClassOf :X . :X rdfs:subClassOf cam:Fact .", "would make cam:Note a cam:Fact"),
        (":X a rdfs:Class ; rdfs:subClassOf cam:Ground .", "cam:Ground is reserved"),
        (":X a rdfs:Class ; cam:reserved true .", "cam:reserved is reserved"),
        (":S sh:targetClass cam:Belief ; sh:closed true .", "cam:Belief is reserved"),
        (ON_NOTES + "sh:property [ sh:path :p ; sh:mincount 1 ] .", "Did you mean sh:minCount"),
        (
            ON_NOTES + 'sh:property [ sh:path :p ; sh:minCount "1" ] .',
            "minCount.* must be a valid xsd:integer",
        ),
        (ON_NOTES + "sh:property [ sh:minCount 1 ] .", "sh:path"),
        (ON_NOTES + "sh:nodeKind sh:Iri .", "sh:IRI"),
        (ON_NOTES + 'sh:path "p" .', "sh:path must be"),
        (ON_NOTES + "sh:path _:p . _:p sh:oneOrMorePath _:p .", "finite"),
        (ON_NOTES + "sh:node :Elsewhere .", "not defined"),
        (ON_NOTES + 'sh:pattern "(" .', "cannot run"),
        (ON_NOTES + 'sh:pattern "\\\\p{L}" .', "cannot run"),
        (ON_NOTES + 'sh:pattern "a" ; sh:flags "x" .', r"\(\?x\)"),
        (ON_NOTES + 'sh:js [ sh:jsFunctionName "f" ] .', "Remove sh:js"),
        (ON_NOTES + "sh:rule [ a sh:TripleRule ] .", "Remove sh:rule"),
        (':S sh:target [ sh:select "SELECT ?this {}" ] .', "Remove sh:target"),
        (ON_NOTES + 'sh:sparql [ sh:select "SELECT $this {" ] .', "not valid SPARQL"),
        (ON_NOTES + 'sh:sparql [ sh:select "DROP ALL" ] .', "Update"),
        (TEAM + " :S <https://www.w3.org/ns/shacl#closed> true .", "Mend the prefix"),
    ],
)
def test_a_bad_set_is_refused_with_the_reason(memory, add, turtle, said, capfd):
    with pytest.raises(RefusedError, match=said):
        add(turtle)
    assert len(memory.shapes.list()) == 1
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "query", ["SELECT $this { SERVICE <URL> { ?s ?p ?o } }", "SELECT $this FROM <URL> { ?s ?p ?o }"]
)
def test_no_constraint_reaches_the_network(add, listener, query):
    shape = f':S sh:targetNode :n ; sh:sparql [ sh:select "{query.replace("URL", listener)}" ] .'
    with pytest.raises(RefusedError, match="SERVICE"):
        add(shape)
    # Nor would it, had it been let in.
    with pytest.raises(RefusedError, match="SERVICE"):
        engines.reference(rdflib.Graph().parse(data=HEAD + shape).serialize(format="nt"))("")


def test_no_import_or_context_is_fetched(memory, project, add, listener):
    assert "is not followed" in add(f"{TEAM} <> owl:imports <{listener}> .")["notes"][0]
    memory.write(RUNBOOK.replace('"inferred"', '"declared" ; cam:declaredBy "ryu"'))
    assert memory.audit()["ok"]
    (project / "remote.jsonld").write_text(f'{{"@context": "{listener}", "@id": "urn:x:C"}}')
    with pytest.raises(UnreadableError):
        memory.shapes.add("remote.jsonld")


def test_what_has_no_effect_is_noted(add):
    assert "No set declares the class cam:Decison" in add(":S sh:targetClass cam:Decison .")["notes"][0]
    assert "No shape has a target" in add(":S a sh:NodeShape ; sh:class cam:Note .")["notes"][0]


def test_the_commands(memory, project, cli):
    query = ON_NOTES + 'sh:sparql [ sh:select "SELECT $this { $this a cam:Fact }" ] .'
    added = cli("shapes", "add", "-", "--name", "slow", input=HEAD + query)
    assert added.status == 0
    assert "whole graph" in added.out
    assert "camayoc prove" in added.out
    assert "whole graph" in cli("shapes", "list").out
    assert cli("shapes", "remove", "camayoc-core").status == 3
    assert cli("shapes", "remove", "slow", "--json").json["status"] == "removed"
