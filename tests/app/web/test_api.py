import json
import os
import re
import signal
import socket
import subprocess
import sys

import anyio
import httpx2
import mcp
import pytest
import rdflib
import requests
from mcp.client.streamable_http import streamable_http_client

from camayoc._app.web import access

JSON = {"Content-Type": "application/json"}
WORK = """@prefix cam: <https://camayoc.local/ontology/> .
<urn:work:1> a cam:WorkItem ; cam:identifier "größer" ; cam:provenance "inferred" ."""
EVENT = {
    "context": {
        "version": "0.4.1",
        "id": "event-1",
        "source": "/ci",
        "type": "dev.cdevents.service.deployed.0.2.0",
        "timestamp": "2026-03-01T09:30:00Z",
    },
    "subject": {
        "id": "billing",
        "type": "service",
        "content": {"environment": {"id": "prod"}, "artifactId": "pkg:oci/billing@1.2"},
    },
}


def test_the_tools(server):
    said = {"choice": "PostgreSQL for the job queue", "provenance": "declared", "by": "ryu"}
    assert server.post("/api/decide", "agent", json=said).json()["status"] == "recorded"
    assert server.post("/api/search", json={"text": "queue"}).json()["matches"][0]["kind"] == "decision"
    assert server.post("/api/recall", json={"key": "no.such"}).status_code == 404
    untagged = server.post("/api/decide", "agent", json={"choice": "Redis"})
    assert (untagged.status_code, untagged.json()["error"]) == (422, "refused")
    assert server.post("/api/decide", "agent", json=said | {"actor": "mei"}).status_code == 400
    assert server.post("/api/decide", "agent", data=said).status_code == 415


def test_records_come_in_the_syntax_that_the_type_names(server):
    graph = rdflib.Graph().parse(data=WORK)
    statuses = []
    for media_type in ("text/turtle", "application/n-triples", "application/ld+json", "application/rdf+xml"):
        body = ("\ufeff" + graph.serialize(format=media_type).replace("\n", "\r\n")).encode()
        headers = {"Content-Type": media_type.upper() + '; charset="UTF-8"'}
        statuses.append(server.post("/records", "agent", data=body, headers=headers).json()["status"])
    assert statuses == ["recorded", "unchanged", "unchanged", "unchanged"]
    for media_type, status in [("text/html", 415), ("text/turtle;charset=latin1", 415), ("text/turtle", 400)]:
        headers = {"Content-Type": media_type}
        assert (
            server.post("/records", "agent", data=WORK.encode("latin1"), headers=headers).status_code
            == status
        )


def test_a_refusal_a_dry_run_and_a_misspelt_one_write_nothing(server, memory):
    refused = server.write("<urn:work:1> a cam:WorkItem .")
    assert refused.status_code == 422
    assert refused.json()["violations"][0]["path"].endswith("provenance")
    assert server.write(WORK, params={"dry_run": "True"}).json()["recorded"] == 1
    for params in ({"dry-run": "true"}, {"dry_run": "ture"}, {"dry_run": ["true", "false"]}):
        assert server.write(WORK, params=params).status_code == 400
    assert memory.status()["records"] == 0


def test_an_event_is_recorded_once_and_a_skipped_one_says_why(server):
    assert [server.post("/cdevents", "agent", json=EVENT).json()["recorded"] for _ in "12"] == [1, 0]
    skipped = server.post("/cdevents", "agent", json={**EVENT, "subject": {}})
    assert skipped.status_code == 422
    assert skipped.json()["skipped"][0]["reason"] in skipped.json()["message"]


@pytest.mark.parametrize("path", ["/api/add", "/records", "/cdevents", "/sparql", "/mcp"])
def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(serve, path):
    server = serve("request_bytes = 1000")
    for body in (b" " * 1001, iter([b" " * 600] * 2)):
        assert server.post(path, "agent", data=body, headers=JSON).status_code == 413


def test_deep_nesting_is_a_bad_request(server):
    deep = "[" * 50_000 + "]" * 50_000
    for path, media_type, body in [
        *((path, "application/json", deep) for path in ("/api/add", "/cdevents", "/mcp")),
        ("/records", "application/ld+json", deep),
        ("/sparql", "application/sparql-query", "ASK" + "{" * 40_000 + "}" * 40_000),
    ]:
        reply = server.post(path, "agent", data=body, headers={"Content-Type": media_type})
        assert (reply.status_code, "nested" in reply.text) == (400, True), path


def test_each_token_has_its_own_rate(serve):
    server = serve("requests_per_minute = 2")
    for role in (None, "reader", "agent"):
        replies = [server.get("/api/session", role) for _ in range(3)]
        assert [reply.status_code for reply in replies] == [200, 200, 429]
        assert 1 <= int(replies[2].headers["Retry-After"]) <= 30


def test_waiting_as_told_is_enough(monkeypatch):
    now, limit = [0.0], access.Rates(7)
    monkeypatch.setattr(access.time, "monotonic", lambda: now[0])
    with pytest.raises(access.RateLimitError) as refused:
        for _ in range(8):
            limit.spend("ci")
    now[0] += refused.value.retry_after
    limit.spend("ci")
    with pytest.raises(access.RateLimitError):
        limit.spend("ci")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_mcp_has_the_tokens_name_and_at_most_an_agents_authority(server, memory, mode):
    async def decide(role):
        headers = {"Authorization": f"Bearer {server.tokens[role]}"} if role else {}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False) as http,
            mcp.Client(streamable_http_client(server.url + "/mcp", http_client=http), mode=mode) as client,
        ):
            assert not (await client.call_tool("search", {})).is_error
            return await client.call_tool("decide", {"choice": f"As {role}", "provenance": "inferred"})

    failed = [anyio.run(decide, role).is_error for role in (None, "reader", "agent", "owner")]
    assert failed == [True, True, False, False]
    logged = [(entry["actor"], entry["role"], entry["surface"]) for entry in memory.log(limit=2)]
    assert logged == [("mei", "agent", "mcp"), ("scout", "agent", "mcp")]


def test_the_page_may_run_no_inline_script_and_other_paths_are_not_files(server):
    page = server.get("/")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    assert server.get("/%2e%2e/app.py").json()["error"] == "not_found"
    assert server.get("/records").status_code == 405


def test_schemathesis_finds_no_server_error(server, project):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", server.url + "/openapi.json"]
    command += ["--header", f"Authorization: Bearer {server.tokens['owner']}", "--checks", checks]
    command += [
        "--seed",
        "1",
        "--phases",
        "fuzzing",
        "--max-examples",
        os.environ.get("SCHEMATHESIS_EXAMPLES", "5"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-8000:]
    assert re.search(r"Tested: [2-9]\d", done.stdout)


def test_serve_prints_its_url_and_stops_on_a_signal(memory):
    command = [sys.executable, "-m", "camayoc", "serve", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            assert requests.get(url + "/health", proxies={"http": ""}, timeout=30).ok
            process.send_signal(signal.SIGTERM)
            assert json.loads(process.communicate(timeout=30)[0])["failures"] == 0
        finally:
            process.kill()
    assert process.returncode == 0


def test_a_busy_port_is_a_clear_error(memory, cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", "--port", taken.getsockname()[1])
    assert (run.status, "is in use" in run.err) == (1, True)
