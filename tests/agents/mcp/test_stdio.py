"""`camayoc mcp` as a process, with real clients."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from camayoc import Memory

COMMAND = [sys.executable, "-m", "camayoc", "mcp"]
LEAD = {"provenance": "inferred"}


def connect(mode="auto", cwd=None, **env):
    process = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:], env={**os.environ, **env}, cwd=cwd)
    return Client(process, mode=mode, client_info=Implementation(name="editor", version="1"))


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_ask_decide_refused_mended_recalled(memory, mode, version):
    decision = {"choice": "PostgreSQL for the job queue", "over": ["Redis"], "provenance": "declared"}

    async def run():
        async with connect(mode) as client:
            assert client.protocol_version == version
            assert (await call(client, "settled", proposal="Redis for the job queue"))["verdict"] == "empty"
            refused = await client.call_tool("decide", decision)
            assert refused.is_error and "needs `by`" in refused.content[0].text
            assert refused.structured_content["error"] == "refused"
            write = await call(client, "decide", **decision, by="ryu")
            match = (await call(client, "settled", proposal="Redis for the job queue"))["matches"][0]
            assert (write["status"], match["iri"], match["by"]) == ("recorded", write["iri"], "ryu")
            await call(client, "add", key="queue.owner", value="ken", **LEAD)
            assert (await call(client, "recall", key="queue.owner"))["value"] == "ken"
            return await call(client, "why", ref=write["id"])

    why = asyncio.run(run())
    assert (why["actor"], why["role"]) == ("editor", "agent")


def test_two_servers_the_cli_and_the_scheduler_share_a_store(memory, cli, project):
    """https://github.com/modelcontextprotocol/servers/issues/1819"""
    (project / "owner.txt").write_text("ryu")

    async def run():
        async with connect(CAMAYOC_AGENT="one") as one, connect("legacy", CAMAYOC_AGENT="two") as two:
            writes = [call(one, "decide", choice=f"Choice {n}", **LEAD) for n in range(50)]
            writes += [call(two, "add", key=f"k{n}.v", value=n, **LEAD) for n in range(50)]
            assert {write["status"] for write in await asyncio.gather(*writes)} == {"recorded"}
            assert (await call(one, "search", kind="fact"))["total"] == 50
            assert (await call(two, "search", kind="decision"))["total"] == 50
            assert cli("recall", "k7.v", "--json").json["value"] == 7

            assert cli("add", "release.owner", "ryu", "--provenance", "declared").status == 0
            memory.facts.ground("release.owner", source="owner.txt", predicate="equals")
            assert (await call(one, "recall", key="release.owner"))["usable"]
            (project / "owner.txt").write_text("ken")
            assert cli("serve", "--once").status == 0
            assert (await call(two, "why", ref="release.owner"))["checks"][0]["outcome"] == "refuted"

            memory.forget("k7.v")
            assert (await one.call_tool("recall", {"key": "k7.v"})).is_error

    asyncio.run(run())
    assert len(memory.log(actor="one")) == len(memory.log(actor="two")) == 50
    assert memory.audit()["ok"]


def test_the_store_may_appear_be_restored_or_be_made_anew(project, tmp_path):
    """https://github.com/getzep/graphiti/issues/1707"""
    folder = project / ".camayoc"

    async def keys(client):
        return {match["key"] for match in (await call(client, "search"))["matches"]}

    async def run():
        async with connect(cwd=tmp_path, CLAUDE_PROJECT_DIR=str(project)) as client:
            assert len((await client.list_tools()).tools) == 13
            missing = await client.call_tool("search", {})
            assert missing.is_error and "camayoc bootstrap" in missing.content[0].text
            with Memory.init() as owner:
                await call(client, "add", key="a.kept", value=1, **LEAD)
                owner.backup(tmp_path / "backup")
            await call(client, "add", key="a.lost", value=1, **LEAD)
            assert await keys(client) == {"a.kept", "a.lost"}

            for name in ("ledger.sqlite", "ledger.sqlite-wal"):
                (folder / name).rename(tmp_path / name)
            with Memory.restore(tmp_path / "backup") as owner:
                await call(client, "add", key="a.restored", value=1, **LEAD)
                assert await keys(client) == {"a.kept", "a.restored"}
                assert owner.status()["records"] == 2 and owner.audit()["ok"]

            shutil.rmtree(folder)
            assert (await client.call_tool("add", {"key": "a.nowhere", "value": 1, **LEAD})).is_error
            Memory.init().close()
            await call(client, "add", key="a.new", value=1, **LEAD)

    asyncio.run(run())
    with Memory() as owner:
        assert owner.status()["records"] == 1 and owner.audit()["ok"]


def test_stdout_holds_only_frames_and_stderr_nothing(memory):
    """https://github.com/basicmachines-co/basic-memory/issues/74"""
    text = "→ А 🧶"
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "", "version": "1"}}
    calls = [
        ("add", {"key": "a.b", "value": text, **LEAD}),
        ("add", {"key": "a.b"}),
        ("query", {"sparql": "SELECT"}),
        ("recall", {"key": "a.b"}),
    ]
    requests = [("initialize", hello), *(("tools/call", {"name": n, "arguments": a}) for n, a in calls)]
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, env=env, encoding="utf-8", **pipes) as server:
        for number, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(request, ensure_ascii=False), file=server.stdin, flush=True)
            frame = json.loads(server.stdout.readline())
            assert (frame["jsonrpc"], frame["id"]) == ("2.0", number)
        assert (*server.communicate(timeout=30), server.returncode) == ("", "", 0)
    assert frame["result"]["structuredContent"]["value"] == text
    assert memory.why("a.b")["actor"] == "agent"
