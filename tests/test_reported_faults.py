"""Faults that users reported in other memory stores and RDF libraries.

A report that a feature's own test covers is cited in that test's docstring instead.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from camayoc import CamayocError, RefusedError
from camayoc._agents.tools import TOOLS
from camayoc._model.vocabulary import CAM

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "camayoc"]
SAID = {"provenance": "declared"}
PIPES = {**dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), "encoding": "utf-8"}


def decisions(count):
    record = '<urn:d:{0}> a cam:Decision ; cam:chose "Queue {0}" ; cam:provenance "inferred" .'
    return "".join(map(record.format, range(count)))


def mcp_of(server):
    """A function that sends one request to an MCP server's process, after the handshake."""

    def send(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]

    send(
        "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "a", "version": "1"}
    )
    return send


def test_running_servers_hold_no_lock_and_see_a_write_from_outside(memory, monkeypatch):
    """https://github.com/gastownhall/beads/issues/1661"""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        subprocess.Popen([*COMMAND, "mcp"], **PIPES) as mcp,
        subprocess.Popen([*COMMAND, "serve", "--port", "0"], **PIPES) as http,
    ):
        try:
            send = mcp_of(mcp)
            [url] = [word for word in http.stderr.readline().split() if word.startswith("http://")]

            def seen():
                found = send("tools/call", name="search", arguments={"text": "ryu"})["structuredContent"]
                asked = requests.get(f"{url}/sparql", {"query": "ASK { ?f a cam:Fact }"}, timeout=60)
                return found["total"], asked.json()["boolean"]

            assert seen() == (0, False)
            assert memory.facts.add("svc.owner", "ryu", **SAID)["status"] == "recorded"
            assert seen() == (1, True)
        finally:
            http.terminate()


def test_the_store_is_in_the_project_and_no_installation_holds_it(memory, project, cli):
    """https://github.com/modelcontextprotocol/servers/issues/220"""
    memory.facts.add("svc.owner", "ryu", **SAID)
    assert memory.status()["store"] == str(project / ".camayoc")
    elsewhere = project / "site-packages"
    elsewhere.mkdir()
    for name in ("camayoc", "ontology", "shapes"):
        (elsewhere / name).symlink_to(ROOT / name)
    fresh = {"PYTHONPATH": str(elsewhere), "HOME": str(project / "another home")}
    assert cli("recall", "svc.owner", "--json", env=fresh).json["value"] == "ryu"


def test_a_near_match_is_reported_and_never_merged(agent):
    """https://github.com/letta-ai/letta/issues/3116"""
    first, second = (
        TOOLS["decide"].call(agent, {"choice": choice, "by": "ryu", **SAID})
        for choice in ("Use PostgreSQL for the job queue", "PostgreSQL for our job queue")
    )
    assert first["iri"] in json.dumps(second)
    assert {each["iri"] for each in agent.decisions.list()} == {first["iri"], second["iri"]}


def test_an_old_value_never_stands_beside_the_new(memory):
    """https://github.com/mem0ai/mem0/issues/4956"""
    writes = [memory.facts.add("svc.owner", name, **SAID) for name in ("ana", "bo", "cy")]
    assert memory.facts.recall("svc.owner")["value"] == "cy"
    assert [match["id"] for match in memory.search("svc.owner")["matches"]] == [writes[2]["id"]]
    assert {each["id"] for each in memory.why("svc.owner")["history"]} == {write["id"] for write in writes}
    assert memory.facts.recall("svc.owner", as_of=f"tx:{writes[1]['tx']}")["value"] == "bo"


def test_a_new_value_retires_no_other_fact(memory):
    """https://github.com/getzep/graphiti/issues/1728"""
    others = ("svc.port", "svc.owners", "svc.owner.email", "svc2.owner")
    before = [memory.facts.add(key, "ana", **SAID)["id"] for key in others]
    for name in ("ana", "bo"):
        memory.facts.add("svc.owner", name, **SAID)
    assert [memory.facts.recall(key)["id"] for key in others] == before


def test_replaced_records_do_not_crowd_out_the_live_one(memory):
    """https://github.com/getzep/graphiti/pull/1804"""
    for number in range(100):
        memory.facts.add("jobs.broker", f"queue queue {number}", **SAID)
        if number % 25 == 0:
            memory.search("queue")
    live = memory.facts.add("jobs.broker", "a queue that is kept in a table of the database", **SAID)
    found = memory.search("queue", limit=1)
    assert ([match["id"] for match in found["matches"]], found["total"]) == ([live["id"]], 1)


def test_overruled_decisions_do_not_crowd_out_the_one_in_force(memory):
    """https://github.com/getzep/graphiti/pull/1804"""
    said = 'a cam:Decision ; cam:provenance "declared" ; cam:declaredBy "ryu"'
    old = [f"<urn:d:{number}>" for number in range(100)]
    memory.write(
        f'<urn:live> {said} ; cam:chose "A queue in a database table" ; cam:supersedes {",".join(old)} .'
        + "".join(f'{iri} {said} ; cam:chose "Queue" .' for iri in old)
    )
    assert [match["iri"] for match in memory.search("queue", limit=1)["matches"]] == ["urn:live"]
    assert [match["iri"] for match in memory.decisions.settled("queue", limit=1)["matches"]] == ["urn:live"]


@pytest.mark.parametrize("text", ['" } ; DROP ALL #', "a> <urn:p> <urn:o", "one\ntwo"])
def test_a_key_or_value_is_never_spliced_into_a_query(memory, text):
    """https://github.com/getzep/graphiti/pull/1312"""
    kept = {"svc.port": 80, "svc.owner": text}
    for key, value in kept.items():
        memory.facts.add(key, value, **SAID)
    try:
        memory.facts.add(f"svc.{text}", 1, **SAID)
    except CamayocError as error:
        assert "key" in str(error)
    else:
        kept[f"svc.{text}"] = 1
    assert {key: memory.facts.recall(key)["value"] for key in kept} == kept
    assert memory.status()["records"] == memory.search(entity="svc")["total"] == len(kept)


def test_the_time_zone_changes_no_time_order_or_confidence(memory):
    """https://github.com/mem0ai/mem0/issues/4402"""

    def read():
        return memory.log(), memory.facts.recall("svc.owner", as_of="2999-01-01"), memory.why(first["id"])

    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "KIR-14")
            time.tzset()
            start = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())
            first = memory.facts.add("svc.owner", "ana", half_life="P1000Y", **SAID)
            east = read()
            patch.setenv("TZ", "PST8")
            time.tzset()
            assert read() == east
            memory.facts.add("svc.port", 80, **SAID)
    finally:
        time.tzset()
    later, earlier = (entry["time"] for entry in memory.log(limit=2))
    assert start <= earlier[:19] <= later[:19] <= time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime())


def test_the_handshake_does_no_work_on_the_store(memory):
    """https://github.com/doobidoo/mcp-memory-service/issues/561"""
    memory.close()
    ledger = memory.path / "ledger.sqlite"
    ledger.write_text("Nothing can be read from this.")
    env = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    log = Path("imports.txt")
    with log.open("w") as err, subprocess.Popen([*COMMAND, "mcp"], env=env, **PIPES | {"stderr": err}) as mcp:
        send = mcp_of(mcp)
        assert send("tools/list")["tools"]
        imported = {line.split("|")[-1].strip() for line in log.read_text().splitlines()}
        assert send("tools/call", name="add", arguments={"key": "a.b", "value": 1, "provenance": "inferred"})[
            "isError"
        ]
    assert "mcp" in imported
    assert not imported & {"rdflib", "pyshacl", "numpy", "onnxruntime"}


UNTAGGED = {"@id": "urn:d", "@type": f"{CAM}Decision", f"{CAM}chose": "x"}


@pytest.mark.parametrize(
    "text",
    [
        '<urn:d> a cam:Decision ; cam:chose "x" .',
        '<urn:d> cam:chose "x" .',
        '{ <urn:d> a cam:Decision ; cam:chose "x" }',
        '<urn:g> { <urn:d> a cam:Decision ; cam:chose "x" }',
        'GRAPH plane:inferred { <urn:d> cam:chose "x" }',
        json.dumps(UNTAGGED),
        json.dumps({"@id": "urn:d", f"{CAM}chose": "x"}),
        json.dumps({"@graph": [UNTAGGED]}),
        json.dumps({"@id": "urn:g", "@graph": [UNTAGGED]}),
    ],
)
def test_no_graph_or_missing_class_hides_an_untagged_record(memory, text):
    """https://github.com/RDFLib/pySHACL/issues/26"""
    with pytest.raises(RefusedError):
        memory.write(text, format=None if "@id" in text else "trig")
    assert memory.status()["records"] == 0


def test_a_write_does_no_more_work_in_a_larger_store(memory):
    """https://github.com/RDFLib/pySHACL/issues/170"""

    def work(choice):
        """Python's calls, and the steps of SQLite's virtual machine."""
        calls, steps = [], []
        connection = memory._store.ledger._connection()
        connection.set_progress_handler(lambda: steps.append(1), 1)
        sys.setprofile(lambda *_: calls.append(1))
        try:
            memory.decisions.decide(choice, **SAID)
        finally:
            sys.setprofile(None)
            connection.set_progress_handler(None, 1)
        return len(calls), len(steps)

    memory.write(decisions(10))
    work("Warm up")
    small = work("Small")
    memory.write(decisions(1_000))
    work("Warm up again")
    assert all(0 < late <= 1.25 * early for early, late in zip(small, work("Large"), strict=True))
