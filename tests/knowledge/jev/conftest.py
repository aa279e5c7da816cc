"""Every test here points the real SDK at a stub on loopback. None may reach the live service."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Stub(HTTPServer):
    """`reply` maps a request to a body, to a status and a body, or to `None` to drop the connection."""

    key = "ts-test-7f3a9c"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.calls = [], []
        self.answer = first_option

    def reply(self, request):
        answers = {id: self.answer(request["state"], asked) for id, asked in request["questions"].items()}
        return {"model": "jev-1.13.0", "answers": answers, "usage": {"input_tokens": 40, "output_tokens": 2}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.calls.append((self.path, self.headers["Authorization"]))
        if (reply := self.server.reply(request)) is None:
            return
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def first_option(state, question):
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.9}
    if question["type"] == "choice":
        first = next(iter(question["criteria"]))
        return {"type": "choice", "choice": first, "confidence": 0.8, "probabilities": {first: 1.0}}
    legend = {str(place): level for place, level in enumerate(question["criteria"])}
    chances = {"0": 0.75, "1": 0.25}
    return {"type": "score", "score": 0.25, "confidence": 0.7, "legend": legend, "probabilities": chances}


@pytest.fixture(autouse=True)
def stub(project, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("TYPESAFE_", "JEV_", "SHANTY_", "BEADS_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Stub() as server:
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("TYPESAFE_API_KEY", server.key)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def usage_log(tmp_path, monkeypatch):
    """Call it for the entries so far."""
    file = tmp_path / "usage.jsonl"
    monkeypatch.setenv("JEV_USAGE_LOG", str(file))
    return lambda: [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []
