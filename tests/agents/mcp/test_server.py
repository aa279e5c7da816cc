"""The server in this process: what it offers, and what no call can do."""

import asyncio
import json

import pytest
from mcp import Client, MCPError
from mcp.types import PromptReference, ResourceTemplateReference

from camayoc._agents.mcp.memory import server

SAID = {"provenance": "declared", "by": "ryu"}
TAG = 'cam:provenance "declared" ; cam:declaredBy "ryu" .'


@pytest.fixture
def session(agent):
    """Runs an async function of a client."""

    async def run(steps):
        async with Client(server(lambda _: agent)) as client:
            return await steps(client)

    return lambda steps: asyncio.run(run(steps))


@pytest.fixture
def call(session):
    return lambda tool, /, **arguments: session(lambda client: client.call_tool(tool, arguments))


def test_the_tools_are_typed_described_and_annotated(session):
    tools = {tool.name: tool for tool in session(lambda client: client.list_tools()).tools}
    writing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writing == {"decide", "add", "remember", "write"}
    assert tools.keys() - writing == {
        "check",
        "settled",
        "rules",
        "recall",
        "search",
        "why",
        "conflicts",
        "ask",
        "query",
    }
    for tool in tools.values():
        assert tool.description and tool.input_schema["additionalProperties"] is False
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())
    assert tools["decide"].input_schema["required"] == ["choice", "provenance"]


def test_no_call_governs_or_grounds(memory, session, call, project):
    lead = memory.facts.add("a.b", "x", provenance="inferred")
    before = memory.status()["tx"]

    async def govern(client):
        for tool in ("verify", "ground", "promote", "purge", "forget"):
            with pytest.raises(MCPError, match="no tool"):
                await client.call_tool(tool, {"ref": "a.b"})

    session(govern)
    for of_class in ("Ground", "Belief", "Tombstone", "Challenge", "ShapeSet"):
        refused = call("write", rdf=f"<urn:x> a cam:{of_class} ; {TAG}")
        assert refused.structured_content["error"] == "forbidden"
    assert call("query", sparql="DROP ALL").is_error
    assert memory.status()["tx"] == before
    call("add", key="a.b", value="x", **SAID)
    assert memory.facts.recall("a.b")["id"] == lead["id"]


def test_no_call_replaces_the_owners_decision_or_a_verified_fact(memory, agent, call, project):
    (project / "owner.txt").write_text("ryu")
    iri = memory.decisions.decide("Use PostgreSQL", **SAID)["iri"]
    fact = agent.facts.add("release.owner", "ryu", **SAID)["iri"]
    memory.facts.ground("release.owner", source="owner.txt", predicate="equals")
    for result in (
        call("decide", choice="Use Redis", supersedes=iri, **SAID),
        call("decide", choice="Use PostgreSQL", why="Another reason", **SAID),
        call("write", rdf=f'<{iri}> a cam:Decision ; cam:chose "Use Redis" ; {TAG}'),
        call("add", key="release.owner", value="ken", **SAID),
        call("write", rdf=f'<{fact}> a cam:Fact ; cam:key "release.owner" ; cam:value "ken" ; {TAG}'),
    ):
        assert result.structured_content["status"] == "challenge"
        assert "owner's review" in result.structured_content["advice"]
    assert [decision["title"] for decision in memory.decisions.list()] == ["Use PostgreSQL"]
    recalled = memory.facts.recall("release.owner")
    assert (recalled["value"], recalled["usable"]) == ("ryu", True)


def test_no_call_reads_what_was_forgotten(memory, call):
    old = memory.facts.add("a.b", "hidden", **SAID)
    assert "hidden" in call("search").content[0].text
    memory.forget("a.b")
    memory.facts.add("a.b", "open", **SAID)
    everything, then = "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }", f"tx:{old['tx']}"
    refused = [
        call("why", ref=old["id"]),
        call("recall", key="a.b", as_of=then),
        call("query", sparql=everything, history=True),
        call("ask", name="decided-on", as_of=then),
        call("ask", name="believed-at", param={"at": "2100-01-01"}),
    ]
    answered = [call("why", ref="a.b"), call("search"), call("query", sparql=everything)]
    assert all(result.is_error for result in refused) and not any(result.is_error for result in answered)
    assert "hidden" not in str([*refused, *answered, call("recall", key=old["id"])])


def test_no_call_makes_the_server_read_a_file(memory, call, project):
    file, context = project / "records.ttl", project / "context.json"
    file.write_text(f'<urn:x> a cam:Note ; cam:content "hidden" ; {TAG}')
    context.write_text('{"@context": {"@vocab": "urn:hidden:"}}')
    xml = (
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{file.as_uri()}">]>'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="https://camayoc.local/ontology/">'
        '<Note r:about="urn:n"><content>&e;</content><provenance>inferred</provenance></Note></r:RDF>'
    )
    refused = [
        call("write", rdf=str(file)),
        call("write", rdf="-"),
        call("write", rdf=xml),
        call("write", rdf=json.dumps({"@context": context.as_uri(), "@id": "urn:n", "a": 1})),
        call("add", key="a.b", value_file=str(file), **SAID),
        call("settled", proposal="x", declared=str(file)),
        call("query", sparql=f"LOAD <{file.as_uri()}>"),
    ]
    assert all(result.is_error for result in refused)
    call("add", key="a.b", value="x", ground=file.name, provenance="observed", evidence=file.name)
    read = [
        call("recall", key="a.b"),
        call("query", sparql=f"SELECT * FROM <{file.as_uri()}> {{ ?s ?p ?o }}"),
    ]
    assert "hidden" not in str([*refused, *read]) and memory.status()["records"] == 1


def test_resources(memory, session, project):
    (project / "owner.txt").write_text("ken")
    for key in ("docs/é 1.owner", "100%25.owner"):
        memory.facts.add(key, "ryu", **SAID)
    memory.facts.ground("100%25.owner", source="owner.txt", predicate="equals")

    async def steps(client):
        async def read(path):
            return json.loads((await client.read_resource(f"camayoc://{path}")).contents[0].text)

        assert [each.name for each in (await client.list_resources()).resources] == ["conflicts", "stale"]
        assert len((await client.list_resource_templates()).resource_templates) == 2
        for path in ("fact/docs/é 1.owner", "fact/docs%2F%C3%A9%201.owner", "fact/100%25.owner"):
            assert (await read(path))["value"] == "ryu"
        assert (await read("why/100%25.owner"))["checks"][0]["outcome"] == "refuted"
        assert [fact["key"] for fact in (await read("conflicts"))["distrusted"]] == ["100%25.owner"]
        assert len((await read("stale"))["stale"]) == 2
        for path, said in (("fact/no.such", "no fact"), ("other", "camayoc://stale")):
            with pytest.raises(MCPError, match=said):
                await read(path)

    session(steps)


def test_prompts_and_completion(memory, session):
    memory.facts.add("Release.owner", "x", **SAID)
    memory.facts.add("api.released", "x", provenance="inferred")
    memory.facts.add("api.port", "release", **SAID)
    fact = ResourceTemplateReference(type="ref/resource", uri="camayoc://fact/{key}")
    check = PromptReference(type="ref/prompt", name="check-memory")

    async def steps(client):
        async def complete(ref, name, value):
            return (await client.complete(ref, {"name": name, "value": value})).completion.values

        assert await complete(fact, "key", "LEASE") == ["Release.owner", "api.released"]
        assert await complete(fact, "key", '") }') == []
        assert await complete(check, "topic", "ap") == ["api", "api.port", "api.released"]
        names = [each.name for each in (await client.list_prompts()).prompts]
        assert names == ["remember", "check-memory", "draft-check"]
        draft = (await client.get_prompt("draft-check", {"decision": "ADR-26"})).messages[0].content.text
        assert '"ADR-26"' in draft and 'import { create } from "zustand"' in draft
        assert "the task at hand" in (await client.get_prompt("check-memory")).messages[0].content.text
        given = await client.get_prompt("remember", {"content": "{a}\n6. b"})
        assert '"{a}\\n6. b"' in given.messages[0].content.text

    session(steps)
