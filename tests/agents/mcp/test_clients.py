"""Clients as they are: what they send for a list or for nothing, and what they need of a schema."""

import asyncio

import pytest
from mcp import Client, MCPError

from camayoc import UsageError
from camayoc._agents.mcp import jev
from camayoc._agents.mcp.memory import server
from camayoc._agents.tools import TOOLS
from camayoc._agents.tools.everyday import EVERYDAY

SAID = {"provenance": "declared", "by": "ryu"}


@pytest.fixture(params=["full", "brief", "jev"])
def session(request):
    """Runs an async function of a client, on each server. No store is opened."""

    async def run(steps):
        kind = request.param
        async with Client(jev.server() if kind == "jev" else server(None, brief=kind == "brief")) as client:
            return await steps(client)

    return lambda steps: asyncio.run(run(steps))


def is_typed(schema):
    if "anyOf" in schema:
        return all(map(is_typed, schema["anyOf"]))
    if schema.get("type") == "array":
        return is_typed(schema.get("items", {}))
    return "type" in schema and all(map(is_typed, schema.get("properties", {}).values()))


def test_every_part_of_every_schema_has_a_type(session):
    tools = session(lambda client: client.list_tools()).tools
    assert tools
    assert [tool.name for tool in tools if not is_typed(tool.input_schema)] == []


def test_an_unknown_tool_is_an_error_of_the_protocol(session):
    async def call(client):
        with pytest.raises(MCPError, match=r"no tool 'nothing'\. The tools are \w+") as raised:
            await client.call_tool("nothing", {})
        return raised.value.code

    assert session(call) == -32602


@pytest.mark.parametrize("session", ["brief"], indirect=True)
def test_the_brief_server_names_the_command_for_a_tool_that_it_lacks(session):
    async def call(client):
        with pytest.raises(MCPError, match="camayoc conflicts"):
            await client.call_tool("conflicts", {})

    session(call)


@pytest.mark.parametrize("tool", [*TOOLS.values(), *EVERYDAY.values()], ids=lambda tool: tool.name)
def test_null_or_empty_text_leaves_out_any_optional_argument(tool):
    required = dict.fromkeys(tool.schema.get("required", ()), "x")
    for nothing in (None, ""):
        padded = dict.fromkeys(tool.schema["properties"], nothing) | required
        assert tool._checked(padded) == tool._checked(required)


def test_a_list_may_come_as_text_and_other_text_stays_text(memory, agent):
    read = {
        ' ["Redis", "SQS"]\n': ["Redis", "SQS"],
        "[]": [],
        **{text: [text] for text in ("Redis, SQS", "[id].tsx", "[1]", "null", '["a"] as syntax')},
    }
    for number, (sent, over) in enumerate(read.items()):
        TOOLS["decide"].call(agent, {"choice": f"Use {number}", "over": sent, "earlier": "false", **SAID})
        assert {row["chose"]: row["over"] for row in memory.decisions.list()}[f"Use {number}"] == over
    for broken in ("['Redis', 'SQS']", '["Redis", ]', '["Redis", 1]'):
        with pytest.raises(UsageError, match="Mend `over`"):
            EVERYDAY["decide"].say(agent, {"choice": "Use Kafka", "over": broken, **SAID})


def test_a_value_that_looks_like_json_stays_text(memory, agent):
    for number, text in enumerate(['["a"]', '{"a": 1}', "5", "null", ""]):
        TOOLS["add"].call(agent, {"key": f"a.k{number}", "value": text, **SAID})
        assert memory.facts.recall(f"a.k{number}")["value"] == text


def test_an_object_may_come_as_text():
    assert TOOLS["ask"]._checked({"param": '{"topic": "[1]"}'})["param"] == {"topic": "[1]"}
    with pytest.raises(UsageError, match="Mend `param`"):
        TOOLS["ask"]._checked({"param": "topic=queue"})


@pytest.mark.parametrize("session", ["jev"], indirect=True)
def test_jev_reads_the_same_spellings(session):
    def request(**arguments):
        asked = {"state": "[1]", "instructions": "?", **arguments}
        return session(lambda client: client.call_tool("jev_dry_run", asked)).structured_content["request"]

    plain = request(kind="score", levels=["low", "high"])
    assert request(kind="score", levels='["low", "high"]', criteria="", true=None) == plain
    choice = {"kind": "choice", "criteria": '{"a": "A", "b": "B"}'}
    for none_text, texts in (("", ["A", "B"]), ("null", ["A", "B", "null"])):
        assert [*request(**choice, none_text=none_text)["questions"]["q"]["criteria"].values()] == texts
