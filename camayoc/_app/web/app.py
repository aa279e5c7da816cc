"""The routes, put together behind their guards, and listening as a job of the service."""

import errno
import socket
from collections.abc import Sequence
from pathlib import Path
from threading import Event, Thread

import anyio
import uvicorn
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.types import ASGIApp

from camayoc._app.web import api, openapi, records, sparql, views
from camayoc._app.web.access import Access
from camayoc._app.web.endpoints import Call, Endpoint, read_body
from camayoc._app.web.errors import as_json, translate
from camayoc._app.web.mcp import Mcp
from camayoc._app.web.origin_guard import OriginGuard, is_loopback
from camayoc._app.web.settings import ServeSettings, within_limits
from camayoc._base import limits
from camayoc._base.errors import CamayocError, UnreachableError
from camayoc._memory import Memory

_PAGE = Path(__file__).with_name("page")
_CALLS_AT_ONCE = 32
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


def endpoints() -> list[Endpoint]:
    """Every route that reaches the memory, but for MCP."""
    declared = map(api.endpoint, [*api.ROUTES, *views.ROUTES])
    return [*sparql.endpoints(), *records.ENDPOINTS, api.SESSION, *declared]


def build(memory: Memory, settings: ServeSettings, *, on_loopback: bool) -> ASGIApp:
    """The application. `memory` is the owner's handle, which no request gets."""
    access = Access(memory, settings, on_loopback=on_loopback)
    served, mcp = endpoints(), Mcp(access, settings)
    description = openapi.describe(served)

    def health(_: Request) -> Response:
        try:
            access.current()
        except CamayocError:
            # It takes no token, so it does not say where the store is.
            raise UnreachableError("The store cannot be read. Run `camayoc status` beside it.") from None
        return as_json({"status": "ok"})

    app = Starlette(
        routes=[
            *_routes(served, access, settings),
            routing.Route("/mcp", mcp),
            routing.Route("/health", health),
            routing.Route("/openapi.json", lambda _: as_json(description)),
            *_page(),
        ],
        exception_handlers=dict.fromkeys((CamayocError, OSError, HTTPException, Exception), translate),
        lifespan=lambda _: mcp.sessions.run(),
    )
    with_cors = CORSMiddleware(
        app,
        allow_origins=settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=[sparql.CUT, "Retry-After"],
    )
    return OriginGuard(with_cors if settings.origins else app, settings, on_loopback=on_loopback)


def _routes(served: Sequence[Endpoint], access: Access, settings: ServeSettings) -> list[routing.Route]:
    # Queries that wait for a worker have threads of their own, so they cannot hold up anything else.
    threads = {queries: anyio.CapacityLimiter(_CALLS_AT_ONCE) for queries in (True, False)}
    paths: dict[str, dict[str, Endpoint]] = {}
    for each in served:
        assert each.method not in paths.setdefault(each.path, {}), f"{each.path} is declared twice"
        paths[each.path][each.method] = each

    def route(path: str, methods: dict[str, Endpoint]) -> routing.Route:
        async def respond(request: Request) -> Response:
            endpoint = methods["GET" if request.method == "HEAD" else request.method]
            caller = await access.admit(request, endpoint.role)
            body = await read_body(request, settings.request_bytes)
            with within_limits(request.receive, settings):
                return await anyio.to_thread.run_sync(
                    lambda: endpoint.answer(Call(request, body, caller, access.handle(caller))),
                    limiter=threads[endpoint.queries],
                )

        return routing.Route(path, respond, methods=[*methods])

    return [route(path, methods) for path, methods in paths.items()]


def _page() -> list[routing.Route]:
    """A route for each of the page's files, so that no path from a request reaches the disk."""

    def route(path: str, file: Path) -> routing.Route:
        return routing.Route(path, lambda _: FileResponse(file))

    files = {f"/{file.relative_to(_PAGE)}": file for file in _PAGE.rglob("*") if file.is_file()}
    return [route(path, file) for path, file in {"/": _PAGE / "index.html", **files}.items()]


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, _, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listening = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            remedy = "Stop what is using it, or give another --port (0 picks a free one)."
            raise UnreachableError(f"Port {port} on {host} is in use. {remedy}") from None
        raise UnreachableError(f"Cannot listen on {host}, port {port}: {error}. Check --host.") from None
    # Connections inherit it. Without it, a body waits 40 ms for its headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
