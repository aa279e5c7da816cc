import gzip
import threading
import time

import pytest

from camayoc._base import limits
from camayoc._base.errors import RefusedError, UsageError
from camayoc._knowledge.facts.sources import parse_source, read, source_from_json


@pytest.fixture
def site(serve, configure):
    """A server that is allowed."""

    def start(answer, timeout="10s"):
        server = serve(answer)
        configure(f'[url]\nallow = ["{server.host}"]\n[sandbox]\ntimeout = "{timeout}"')
        return server

    return start


@pytest.mark.parametrize(
    ("text", "label", "locator"),
    [
        ("HTTPS://Example.com:443", "https://example.com/", ""),
        ("https://example.com/a@v1?q=ryu#owner", "https://example.com/a@v1?q=ryu", "#owner"),
        ('https://a.example.org/?b=1?q="x@y #1"', "https://a.example.org/?b=1", '?q="x@y #1"'),
    ],
)
def test_a_url_is_taken_apart(store, configure, text, label, locator):
    configure('[url]\nallow = ["example.com", "*.example.org"]')
    url, found = parse_source(text, store)
    assert (url.label, found, url.noisy) == (label, locator, True)
    assert source_from_json(url.as_json()) == url


@pytest.mark.parametrize(
    ("host", "error"),
    [
        ("a.example.com", RefusedError),
        ("badexample.org", RefusedError),
        ("example.com.test", RefusedError),
        ("example.net:81", RefusedError),
        ("ryu:pw@example.com", UsageError),
        (r"x.test\.example.org", UsageError),
        ("example.com:x", UsageError),
    ],
)
def test_another_host_cannot_be_bound(source, configure, host, error):
    configure('[url]\nallow = ["example.com", "*.example.org", "example.net:80"]')
    with pytest.raises(error):
        source(f"http://{host}/")


@pytest.mark.parametrize(
    ("kind", "charset"), [("text/plain", "utf-8"), ("text/html; charset=latin1", "latin1")]
)
def test_a_page_is_read_without_ambient_credentials(store, source, site, tmp_path, kind, charset):
    (tmp_path / "home/.netrc").write_text("machine 127.0.0.1 login ryu password hunter2")
    server = site(lambda page: page.send("café\r\n".encode(charset), Content_Type=kind))
    assert read(source(server.url), store, "")[:2] == ("café\n", "computed")
    assert "Authorization" not in server.asked[0].headers


def test_a_revoked_host_is_not_asked(source, site, configure, failure):
    server = site(lambda page: page.send())
    url = source(server.url)
    configure("")
    assert "not allowed" in failure(url)
    assert not server.asked


def test_each_redirect_is_checked(store, source, serve, site, failure):
    other = serve(lambda page: page.send(b"ken"))
    moves = {"/old": "new", "/away": other.url, "/loop": "/loop"}
    server = site(
        lambda page: (
            page.send(status=302, Location=moves[page.path]) if page.path in moves else page.send(b"ryu")
        )
    )
    assert read(source(f"{server.url}/old"), store, "").text == "ryu"
    assert f"{other.host} is not allowed" in failure(source(f"{server.url}/away"))
    assert not other.asked
    assert "more than 10 redirects" in failure(source(f"{server.url}/loop"))


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda page: page.send(b"ryu", status=503), "status 503"),
        (lambda page: page.send(b"ryu", Content_Length="9"), "IncompleteRead"),
        (lambda page: None, "closed connection"),
        (
            lambda page: page.send(gzip.compress(bytes(limits.SOURCE_BYTES + 1)), Content_Encoding="gzip"),
            "larger than the limit",
        ),
    ],
)
def test_a_bad_answer_gives_no_text(source, site, failure, answer, reason):
    assert reason in failure(source(site(answer).url))


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_is_inconclusive_and_is_hung_up_on(source, site, failure, start):
    hung_up = threading.Event()

    def drip(page):
        try:
            page.wfile.write(start)
            for _ in range(600):
                page.wfile.write(b"x")
                time.sleep(0.05)
        except OSError:
            hung_up.set()

    assert "did not answer in full" in failure(source(site(drip, "1s").url), "inconclusive")
    assert hung_up.wait(10)
