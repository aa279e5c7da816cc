"""Listening, as a job of the service."""

import errno
import socket
from threading import Event, Thread

import uvicorn

from camayoc._app.web.app import build
from camayoc._app.web.origin_guard import is_loopback
from camayoc._app.web.settings import ServeSettings
from camayoc._base import limits
from camayoc._base.errors import UnreachableError
from camayoc._memory import Memory

_HEADER_BYTES = 256_000
"""A GET carries its query in the request line."""


class Server:
    """Listens as soon as it is made, so that a client may connect once `url` is known."""

    def __init__(self, memory: Memory, host: str, port: int) -> None:
        memory._require_owner("serve")
        settings = ServeSettings.of(memory.path)
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        config = uvicorn.Config(
            build(memory, settings, on_loopback=is_loopback(address)),
            http="h11",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            h11_max_incomplete_event_size=_HEADER_BYTES,
            timeout_graceful_shutdown=int(limits.LOCK_SECONDS),
        )
        self._server = uvicorn.Server(config)

    def run(self, stop: Event) -> None:
        """Serve until `stop` is set, then finish the requests under way. Not for the main thread."""

        def watch() -> None:
            stop.wait()
            self._server.should_exit = True

        Thread(target=watch, daemon=True).start()
        with self._socket:
            self._server.run([self._socket])


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listening = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            advice = "Stop what is using it, or give another --port (0 picks a free one)."
            raise UnreachableError(f"Port {port} on {host} is in use. {advice}") from None
        raise UnreachableError(f"Cannot listen on {host}, port {port}: {error}. Check --host.") from None
    # Connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
