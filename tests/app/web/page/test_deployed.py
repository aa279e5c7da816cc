"""The page as a team runs it: on PostgreSQL, behind a proxy that ends TLS."""

import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from playwright.sync_api import expect

HOST, PREFIX = "memory.localhost", "/team/memory"


class Forwarding(BaseHTTPRequestHandler):
    """As the manual asks: it takes its prefix off, and passes the Host header on."""

    def do_GET(self):
        if not self.path.startswith(f"{PREFIX}/") or self.server.is_cut_off:
            return self.send_error(502)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        behind = HTTPConnection(self.server.behind, timeout=60)
        headers = {**self.headers, "X-Forwarded-For": self.client_address[0]}
        behind.request(self.command, self.path.removeprefix(PREFIX), body, headers)
        answer = behind.getresponse()
        with suppress(OSError):  # The page gives up its reads when it leaves a view.
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.read())
        return behind.close()

    do_POST = do_GET

    def log_message(self, *_):
        pass


def self_signed(file):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(hours=1))
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    file.write_bytes(private + unsigned.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM))
    return file


@pytest.fixture
def proxy(tmp_path):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(self_signed(tmp_path / "proxy.pem"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarding) as front:
        front.socket = tls.wrap_socket(front.socket, server_side=True, do_handshake_on_connect=False)
        front.is_cut_off = False
        Thread(target=front.serve_forever, args=(0.05,)).start()
        yield front
        front.shutdown()


@pytest.mark.parametrize("backend", ["postgres"], indirect=True)
def test_reading_and_ruling_on_postgresql_behind_tls_and_a_prefix(repository, memory, serve, proxy, tab_on):
    assert not [*memory.path.rglob("ledger*")]
    server = serve(f'hosts = ["{HOST}"]', "anonymous = false")
    memory.follow()
    proxy.behind = server.url.removeprefix("http://")
    url = f"https://{HOST}:{proxy.server_port}{PREFIX}"
    tab = tab_on(SimpleNamespace(url=url, tokens=server.tokens), ignore_https_errors=True)

    tab.open("health")
    tab.shows("This memory needs a token")
    tab.expected("401")
    tab.give(server.tokens["owner"])
    expect(tab.page.locator(".tally strong")).to_have_text(["1", "1", "1", "2", "2", "1"])
    tab.follow("the review")
    tab.page.get_by_label("Reason").last.fill("Read in worker.py")
    tab.press("Promote")
    tab.shows("Promoted")
    assert [(each["operation"], each["actor"]) for each in memory.log(limit=1)] == [("promote", "mei")]
    tab.open("timeline")
    tab.shows("Read in worker.py")
    tab.open("sparql", query="ASK { ?tx a prov:Activity }", dataset="history")
    expect(tab.page.locator(".value")).to_have_text("Yes")

    proxy.is_cut_off = True
    tab.follow("Decisions")
    expect(tab.page.get_by_role("alert")).to_have_text("The server answered 502.Try again")
    proxy.is_cut_off = False
    tab.press("Try again")
    tab.shows("Workers poll every second", "Log with structlog")
    tab.expected("502")
