import asyncio
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from camayoc import Jev
from camayoc._agents.mcp.jev import server

ASKED = {"state": '{"kept": "as text"}', "instructions": "?"}
ARGUMENTS = {
    "noul": {**ASKED, "true": "y", "false": "n"},
    "choice": {**ASKED, "criteria": {"a": "A"}, "none_text": ""},
    "score": {**ASKED, "state": {"an": ["object"]}, "levels": ["low", "high"]},
}


def call(tool, arguments):
    async def run():
        async with Client(server()) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(run())


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_a_tool_gives_the_librarys_result_as_text_and_as_structure(stub, kind):
    result, expected = call(f"jev_{kind}", ARGUMENTS[kind]), getattr(Jev(), kind)(**ARGUMENTS[kind])
    assert result.structured_content == json.loads(result.content[0].text) == expected
    dry = call("jev_dry_run", {"kind": kind, **ARGUMENTS[kind]}).structured_content
    assert (dry["request"], dry["sent"], len(stub.requests)) == (expected["request"], False, 2)


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("jev_noul", ASKED, "no TypeSafe key"),
        ("jev_noul", {"state": "x"}, "instructions"),
        ("jev_score", {**ASKED, "levels": ["one"]}, "2 to 10"),
        ("jev_dry_run", {"kind": "choice", **ASKED}, "criteria"),
        ("jev_dry_run", {"kind": "noul", **ARGUMENTS["score"]}, "is for score"),
        ("map_question", {"question": "What replaced this decision?"}, "no TypeSafe key"),
    ],
)
def test_a_failure_reaches_the_agent_in_words(monkeypatch, tool, arguments, said):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    result = call(tool, arguments)
    assert result.is_error
    assert said in result.content[0].text


def test_a_question_is_mapped_without_a_store(stub, usage_log):
    mapping = call("map_question", {"question": "What was decided?"}).structured_content
    first = next(iter(stub.requests[0]["questions"]["q"]["criteria"]))
    assert (mapping["outcome"], mapping["competency_id"]) == ("mapped", first)
    assert [entry["tool"] for entry in usage_log()] == ["map_question"]


@pytest.mark.parametrize("how", [{}, {"mode": "legacy"}])
def test_the_command_serves_five_tools_quietly_and_outlives_a_dropped_connection(stub, project, how):
    replies = iter([lambda _: None, stub.reply])
    stub.reply = lambda request: next(replies)(request)
    command = ["-c", '"$0" -m camayoc jev mcp 2>stderr', sys.executable]

    async def run():
        async with Client(
            StdioServerParameters(command="sh", args=command, env=dict(os.environ)), **how
        ) as c:
            names = [tool.name for tool in (await c.list_tools()).tools]
            return names, [(await c.call_tool("jev_noul", ASKED)).is_error for _ in range(2)]

    names, failed = asyncio.run(run())
    assert names == ["jev_noul", "jev_choice", "jev_score", "map_question", "jev_dry_run"]
    assert (failed, (project / "stderr").read_text()) == ([True, False], "")
