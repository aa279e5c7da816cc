"""One HTTP GET, bounded in size and in its whole time.

Requests go straight to an adapter. A `Session` would send credentials from `.netrc`, and would read a
redirect's body without a limit.
"""

import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from email.message import Message
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter

from camayoc._base import limits
from camayoc._base.errors import CamayocError
from camayoc._knowledge.facts.sources import source
from camayoc._knowledge.facts.sources.source import ReadFailure, Reading

_HEADERS = {"User-Agent": "camayoc", "Accept": "*/*", "Accept-Encoding": "gzip", "Cache-Control": "no-cache"}


def download(url: str, allowed: Callable[[str], str], seconds: float) -> Reading:
    """`allowed` is asked before every request. It returns the URL to use, or raises."""
    answer: Future[Reading] = Future()
    line = _Line()

    def work() -> None:
        try:
            with closing(line):
                answer.set_result(_follow(line, url, allowed, seconds))
        except Exception as error:  # noqa: BLE001 (the waiting thread raises it)
            answer.set_exception(error)

    # The timeouts of requests bound each wait, not their sum, and not the lookup of a name.
    threading.Thread(target=work, name="camayoc-download", daemon=True).start()
    try:
        return answer.result(seconds)
    except (TimeoutError, requests.Timeout):
        line.hang_up()
        raise source.timed_out(f"{url} did not answer in full in {seconds:.3g} s.") from None
    except requests.RequestException as error:
        raise ReadFailure(f"{url} cannot be read: {_first_cause(error)}.") from None


class _Line(HTTPAdapter):
    """An adapter that another thread can cut off, so that a slow server cannot keep a thread for ever."""

    def __init__(self) -> None:
        super().__init__()
        self._sockets: list[socket.socket] = []
        self._cut = False

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        line = self

        class Connection(type(pool).ConnectionCls):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                line._sockets.append(self.sock)
                if line._cut:
                    line.hang_up()

        pool.ConnectionCls = Connection
        return pool

    def hang_up(self) -> None:
        self._cut = True
        for open_socket in self._sockets:
            with suppress(OSError, AttributeError):  # TLS inside a proxy's TLS has no `shutdown`.
                open_socket.shutdown(socket.SHUT_RDWR)


def _follow(line: _Line, url: str, allowed: Callable[[str], str], seconds: float) -> Reading:
    url = allowed(url)
    for _ in range(limits.REDIRECTS + 1):
        request = requests.Request("GET", url, headers=_HEADERS).prepare()
        with requests.Session() as session:
            # Proxies and CA bundles.
            options: Any = session.merge_environment_settings(url, {}, True, None, None)
            # A wait may outlast the whole read, so that `download` is the one to report a timeout.
            with line.send(request, timeout=seconds + 1, **options) as response:
                target = session.get_redirect_target(response)
                if target is None:
                    return _body(response, url)
        url = _redirected(url, target, allowed)
    raise ReadFailure(f"There were more than {limits.REDIRECTS} redirects, the last to {url}.")


def _redirected(url: str, target: str, allowed: Callable[[str], str]) -> str:
    try:
        following = allowed(urljoin(url, target))
    except CamayocError as error:
        raise ReadFailure(f"{url} redirects elsewhere. {error.message}") from None
    if (urlsplit(url).scheme, urlsplit(following).scheme) == ("https", "http"):
        raise ReadFailure(f"{url} redirects from https to http, which is not followed.")
    return following


def _body(response: requests.Response, url: str) -> Reading:
    if not 200 <= response.status_code < 300:
        raise ReadFailure(f"{url} answered with HTTP status {response.status_code}.")
    data = bytearray()
    for chunk in response.iter_content(65536):
        data += chunk
        if len(data) > limits.SOURCE_BYTES:
            raise source.too_large(url, limits.SOURCE_BYTES)
    # `response.encoding` would be Latin-1 for text that declares no charset.
    header = Message()
    header["Content-Type"] = response.headers.get("Content-Type", "")
    return Reading.of(bytes(data), charset=header.get_content_charset() or "UTF-8")


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return (getattr(error, "strerror", None) or repr(error))[:200]
