"""Who is calling, how often they may, and the handle that they get. Only a token gives authority."""

import math
import threading
import time
from base64 import b64decode
from typing import NamedTuple

import anyio
from starlette.requests import Request

from camayoc._app.web.errors import UnauthenticatedError
from camayoc._app.web.origin_guard import host_name, is_loopback
from camayoc._app.web.settings import ServeSettings
from camayoc._base.errors import ForbiddenError, RateLimitError
from camayoc._governance.tokens import ROLES, Token, TokenRole
from camayoc._memory import Memory

_CALLERS_KEPT = 10_000
_LOOK_UPS_AT_ONCE = 4
_PROXIED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_NEEDS = {"reader": "a token", "agent": "an agent's or an owner's token", "owner": "an owner's token"}


class Caller(NamedTuple):
    """`name` is `None` for a reader who sent no token."""

    name: str | None
    role: TokenRole


class Access:
    def __init__(self, memory: Memory, settings: ServeSettings, *, on_loopback: bool) -> None:
        self._memory = memory
        self._anonymous = on_loopback and settings.anonymous
        self._rates = Rates(settings.requests_per_minute)
        self._handles: dict[tuple[Caller, str], Memory] = {}
        self._lock = threading.Lock()
        # Threads of its own, so that slow work cannot hold up a refusal.
        self._threads = anyio.CapacityLimiter(_LOOK_UPS_AT_ONCE)

    async def admit(self, request: Request, least: TokenRole) -> Caller:
        """The caller, if they have at least this role and are within their rate."""
        secret = _secret(request)
        token = await anyio.to_thread.run_sync(self._find, secret, limiter=self._threads)
        client = request.client.host if request.client else ""
        self._rates.spend(f"token {token['name']}" if token else f"client {client}")
        if token is None and secret is not None:
            raise UnauthenticatedError("This token is unknown or was revoked. Ask the owner for another.")
        if token is None and not (least == "reader" and self._anonymous and _is_direct(request)):
            raise UnauthenticatedError(
                f"This needs {_NEEDS[least]}. Make one with `camayoc token add NAME --role {least}`, "
                "and send it as `Authorization: Bearer TOKEN`."
            )
        caller = Caller(token["name"], token["role"]) if token else Caller(None, "reader")
        if ROLES.index(caller.role) < ROLES.index(least):
            raise ForbiddenError(f"This needs {_NEEDS[least]}, and yours has the role {caller.role}.")
        return caller

    def handle(self, caller: Caller, surface: str = "http") -> Memory:
        """The caller's own handle. Call it in a worker thread."""
        with self._lock:
            if (caller, surface) not in self._handles:
                made = self._memory._acting_as(caller.name or "anonymous", caller.role, surface=surface)
                self._handles[caller, surface] = made
            return self._handles[caller, surface]

    def current(self) -> Memory:
        """The server's handle on the store that is there now, which may have been restored over."""
        seen = self._memory
        if (found := seen._current()) is not seen:
            with self._lock:
                if self._memory is seen:
                    self._memory, self._handles = found, {}
        return self._memory

    def _find(self, secret: str | None) -> Token | None:
        memory = self.current()
        return None if secret is None else memory.tokens._find(secret)


class Rates:
    """Each caller has a bucket that holds a minute's requests and refills evenly. For one thread only."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, caller: str) -> None:
        if not self._per_minute:
            return
        now, per_second = time.monotonic(), self._per_minute / 60
        left, then = self._buckets.pop(caller, (self._per_minute, now))
        left = min(self._per_minute, left + (now - then) * per_second)
        self._buckets[caller] = left - (left >= 1), now
        if len(self._buckets) > _CALLERS_KEPT:
            del self._buckets[next(iter(self._buckets))]
        if left < 1:
            wait = math.ceil((1 - left) / per_second)
            raise RateLimitError(
                f"This is past the {self._per_minute:,} requests a minute that [serve] requests_per_minute "
                f"allows. Try again in {wait} s.",
                wait,
            )


def _secret(request: Request) -> str | None:
    """A bearer token, or the password of Basic authentication, which is all that many SPARQL clients have."""
    if (header := request.headers.get("authorization")) is None:
        return None
    scheme, _, given = header.strip().partition(" ")
    if scheme.lower() != "basic":
        return given.strip() if scheme.lower() == "bearer" else ""
    try:
        return b64decode(given).decode().partition(":")[2]
    except ValueError:
        return ""


def _is_direct(request: Request) -> bool:
    """A proxy on this machine makes anyone's request come from loopback."""
    return is_loopback(host_name(request)) and not any(name in request.headers for name in _PROXIED)
