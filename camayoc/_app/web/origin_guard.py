"""Keeping other sites' pages out: a browser on this machine can reach loopback for any page that it shows."""

import ipaddress
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from camayoc._app.web.errors import translate
from camayoc._app.web.settings import ServeSettings
from camayoc._base.errors import ForbiddenError

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; font-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class OriginGuard:
    """Checks Host and Origin before any route, and gives every answer its protective headers."""

    def __init__(self, app: ASGIApp, settings: ServeSettings, *, on_loopback: bool) -> None:
        self._app = app
        self._settings = settings
        # Elsewhere every read needs a token, so a page gains nothing by pointing its own name at us.
        self._any_host = not on_loopback and not settings.hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(request := Request(scope))):
            app = translate(request, ForbiddenError(refusal))
        await app(scope, receive, with_headers)

    def _refusal(self, request: Request) -> str | None:
        name = host_name(request)
        if not (self._any_host or is_loopback(name) or name in self._settings.hosts):
            return "This server does not answer to that Host. Add the name to [serve] hosts."
        if not self._from_allowed_page(request):
            return "Another site's page may not call this server. Add its origin to [serve] origins."
        return None

    def _from_allowed_page(self, request: Request) -> bool:
        headers = request.headers
        if (origin := headers.get("origin")) is not None:
            own = (f"{scheme}://{headers.get('host', '')}".lower() for scheme in ("http", "https"))
            return origin.lower() in (*own, *self._settings.origins)
        # An image or a link sends no Origin, yet could start a query. A link to the page is harmless.
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        return not foreign or request.scope["path"] == "/"


def host_name(request: Request) -> str:
    return re.sub(r":\d*$", "", request.headers.get("host", "")).lower()


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.removeprefix("[").removesuffix("]")).is_loopback
    except ValueError:
        return name == "localhost"
