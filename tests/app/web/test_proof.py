"""`prove --server`, against the real server and against stand-ins for what may answer in its place."""

import json
import socket
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from camayoc import Memory, RefusedError
from camayoc._base import limits
from camayoc._store.gate import precheck

TEAM = """@prefix sh: <http://www.w3.org/ns/shacl#> .
<urn:team:Risk> a rdfs:Class, sh:NodeShape ; sh:property [ sh:path <urn:team:level> ; sh:minCount 1 ] ."""
VIOLATION = {"record": None, "path": "https://camayoc.local/ontology/provenance", "rule": "x", "message": "x"}
REFUSAL = json.dumps({"error": "refused", "message": "Refused", "violations": [VIOLATION]})


@pytest.fixture
def responder(monkeypatch):
    """Start something that gives one answer to everything. Returns its URL."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start(status, body):
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    self.rfile.read(int(self.headers.get("Content-Length", 0)))
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(body.encode())

                do_POST = do_GET

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start


def test_an_agents_token_proves_the_same_as_at_home_with_no_store(server, memory, cli, project, tmp_path):
    (project / "team.ttl").write_text(TEAM)
    memory.shapes.add("team.ttl")
    head = memory.status()["tx"]
    env = {"CAMAYOC_TOKEN": server.tokens["agent"]}
    run = cli("prove", "--server", server.url + "/", "--json", env=env, cwd=tmp_path)
    assert (run.status, memory.status()["tx"]) == (0, head)
    assert run.json == {**memory.prove(), "store": server.url}
    assert any("Risk" in probe["name"] and "level" in probe["name"] for probe in run.json["probes"])


@pytest.mark.parametrize(("token", "status"), [("", "401"), ("wrong", "401"), ("reader", "403")])
def test_a_token_that_may_not_write_gives_no_verdict(server, cli, token, status):
    run = cli("prove", "--server", server.url, "--token", server.tokens.get(token, token))
    assert (run.status, status in run.out) == (3, True)
    assert len(run.out.splitlines()) < 6


@pytest.mark.parametrize(("role", "left"), [("owner", 0), ("agent", 1)])
def test_an_accepted_probe_is_forgotten_where_the_prover_may(server, memory, monkeypatch, role, left):
    monkeypatch.setattr(precheck, "find_secret", lambda text: None)
    proof = Memory.prove_server(server.url, token=server.tokens[role])
    [accepted] = [probe for probe in proof["probes"] if probe["outcome"] != "refused"]
    assert (proof["verdict"], memory.status()["records"]) == ("accepted", left)
    assert ("still in the store" in accepted["detail"]) == bool(left)


def test_a_refusal_of_what_was_kept_is_caught_by_reading_back(server, monkeypatch):
    write = Memory.write

    def keep_and_refuse(self, rdf, **options):
        try:
            return write(self, rdf, **options)
        except RefusedError:
            if "probe@example.com" in rdf:
                write(self, rdf.replace("probe@", "probe.").replace("user:", ""))
            raise

    monkeypatch.setattr(Memory, "write", keep_and_refuse)
    assert Memory.prove_server(server.url, token=server.tokens["agent"])["verdict"] == "accepted"


@pytest.mark.parametrize(
    ("status", "body", "verdict"),
    [
        (502, "<html>Connection refused</html>", "no_verdict"),
        (422, REFUSAL, "no_verdict"),
        (422, '{"violations": [{"record": [], "path": [], "rule": 1, "message": 1}]}', "no_verdict"),
        (400, REFUSAL, "no_verdict"),
        (200, REFUSAL, "accepted"),
    ],
)
def test_what_merely_answers_proves_nothing(responder, status, body, verdict):
    assert Memory.prove_server(responder(status, body), token="any")["verdict"] == verdict


@pytest.mark.parametrize(("listens", "said"), [(False, "could not be reached"), (True, "did not answer")])
def test_a_dead_or_silent_port_gives_no_verdict(monkeypatch, listens, said):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(limits, "SERVER_PROOF_SECONDS", 0.1)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listens:
            own.listen()
        proof = Memory.prove_server(f"http://127.0.0.1:{own.getsockname()[1]}")
    assert all(probe["outcome"] == "no_verdict" and said in probe["detail"] for probe in proof["probes"])


@pytest.mark.parametrize("arguments", [["--server", "not a url"], ["--token", "x"]])
def test_what_cannot_be_set_up_exits_1(cli, arguments):
    assert cli("prove", *arguments).status == 1
