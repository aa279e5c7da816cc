"""MCP writes at 10,000 records, beside a trivial Python tool and @modelcontextprotocol/server-memory."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from harness import Calls, Result, at_most, decision, faster, filled, medians, report, scratch

from camayoc._store.search.embedding import require_embedder

RECORDS = 10_000
PEER = "@modelcontextprotocol/server-memory"
SERVE = (sys.executable, "-m", "camayoc", "mcp", "--store")
_SAID = ("title", "choice", "why", "over", "about")
TRIVIAL = """
from mcp.server import MCPServer
server = MCPServer("trivial", log_level="WARNING")
@server.tool()
def echo(text: str) -> str:
    return text
server.run()
"""


def main() -> int:
    with scratch() as folder, ExitStack() as stack:
        with filled(folder / "store", RECORDS) as memory:
            print("Search method:", memory.decisions.settled("build the index")["method"])
        filled(folder / "other", RECORDS).close()
        peer_command = _install_peer(folder)
        start = time.perf_counter()
        ours = stack.enter_context(_client([*SERVE, f"{folder}/store"]))
        print(f"Spawn to tools/list: {time.perf_counter() - start:.2f} s")
        trivial = stack.enter_context(_client([sys.executable, "-c", TRIVIAL]))
        peer = stack.enter_context(_client(peer_command, MEMORY_FILE_PATH=str(folder / "peer.jsonl")))
        peer("create_entities", entities=[*map(_entity, range(RECORDS))])

        numbers = count(RECORDS)
        plain = {
            "add": (partial(ours, "add", **_fact(n)) for n in numbers),
            "decide, earlier=false": (partial(ours, "decide", **decision(n), earlier=False) for n in numbers),
        }
        searching = {"decide": (partial(ours, "decide", **decision(n)) for n in numbers)}
        echoes = (partial(trivial, "echo", text=str(n)) for n in numbers)
        entities = (partial(peer, "create_entities", entities=[_entity(n)]) for n in numbers)
        # Apart, or the search would also pay for indexing what the other sides wrote.
        other = stack.enter_context(_client([*SERVE, f"{folder}/other"]))
        writes = (partial(other, "decide", **decision(n), earlier=False) for n in numbers)
        results = [_against_its_parts(searching["decide"], writes)]
        results += [*_compare(searching, echoes, entities), *_compare(plain, echoes, entities)]
        print("Largest default reply:", max(_reply_sizes(ours)), "characters")
        return report(results)


def _compare(ours: dict[str, Calls], trivial: Calls, peer: Calls) -> Iterator[Result]:
    echo, theirs, *seconds = medians(trivial, peer, *ours.values(), rounds=10, turn=10)
    for name, each in zip(ours, seconds, strict=True):
        yield at_most(f"{name}, against a trivial tool", 2, each, echo)
        yield faster(f"{name}, against server-memory", 7, each, theirs)


def _against_its_parts(searching: Calls, plain: Calls) -> Result:
    texts = (" ".join(map(decision(n).__getitem__, _SAID)) for n in count())
    embeddings = (partial(require_embedder().read, text) for text in texts)
    whole, write, embedding = medians(searching, plain, embeddings, rounds=10, turn=10)
    return at_most("decide, against embedding its text plus a write", 2, whole, embedding + write)


def _reply_sizes(call: Callable[..., Any]) -> Iterator[int]:
    for result in (
        call("settled", proposal="queue retry"),
        call("search", text="queue"),
        call("ask", name="decided-on"),
        call("query", sparql="SELECT * { ?s ?p ?o }"),
    ):
        yield len(result.content[0].text)


@contextmanager
def _client(command: list[str], **env: str) -> Iterator[Callable[..., Any]]:
    """A function that calls a tool of this server through the SDK's client, and waits for the result."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    process = StdioServerParameters(command=command[0], args=command[1:], env={**os.environ, **env})
    with (
        start_blocking_portal() as loop,
        loop.wrap_async_context_manager(Client(process, mode="legacy")) as client,
    ):
        loop.call(client.list_tools)

        def call(tool: str, /, **arguments: Any) -> Any:
            result = loop.call(client.call_tool, tool, arguments)
            if result.is_error or (result.structured_content or {}).get("earlier", []) is None:
                raise RuntimeError(result.content)
            return result

        yield call


def _install_peer(folder: Path) -> list[str]:
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, PEER], check=True)
    package = folder / "node_modules" / PEER
    print(PEER, json.loads((package / "package.json").read_text())["version"])
    return ["node", str(package / "dist/index.js")]


def _fact(number: int) -> dict[str, str]:
    return {"key": f"s{number}.plan", "value": decision(number)["choice"], "provenance": "inferred"}


def _entity(number: int) -> dict[str, Any]:
    return {"name": f"d{number}", "entityType": "decision", "observations": [*decision(number).values()]}


if __name__ == "__main__":
    sys.exit(main())
