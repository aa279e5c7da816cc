import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from camayoc._knowledge.facts.sources import ReadFailure, parse_source, read


@pytest.fixture
def store(memory):
    return memory._store


@pytest.fixture
def configure(store):
    """Replace the store's settings."""
    return (store.directory / "camayoc.toml").write_text


@pytest.fixture
def source(store):
    return lambda text, **options: parse_source(text, store, **options)[0]


@pytest.fixture
def failure(store):
    """The reason that a source cannot be read, which must have this outcome."""

    def attempt(source, outcome="errored"):
        with pytest.raises(ReadFailure) as caught:
            read(source, store, "ryu")
        assert caught.value.outcome == outcome, caught.value.reason
        return caught.value.reason

    return attempt


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self)
        with suppress(OSError):
            self.server.answer(self)

    def send(self, body=b"", status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a loopback server that calls `answer(page)`. It has `host`, `url` and the pages `asked` for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def start(answer):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Page)
        server.answer, server.asked, server.host = answer, [], f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
