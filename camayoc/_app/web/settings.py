"""`[serve]` as it stood when the server started, and holding each request to its limits."""

import asyncio
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from starlette.types import Receive

from camayoc._base.settings import Settings
from camayoc._store import location
from camayoc._store.graph import REQUEST_LIMITS, RequestLimits

_ORIGIN = r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?"
_HOST = r"[\w.-]+|\[[\da-f:]+\]"


class ServeSettings(NamedTuple):
    """`anonymous` lets a program on this machine read without a token."""

    hosts: list[str]
    origins: list[str]
    anonymous: bool
    requests_per_minute: int
    request_bytes: int
    query_seconds: float
    query_rows: int

    @classmethod
    def of(cls, store: Path) -> Self:
        settings = Settings(store / location.SETTINGS)
        # A misspelt key would leave a guard off.
        if settings.table("serve").keys() - cls._fields:
            raise settings.invalid("serve", expected=f"a table of only {', '.join(cls._fields)}")
        rate = settings.get("serve", "requests_per_minute")
        if rate < 0:
            raise settings.invalid("serve", "requests_per_minute", expected="1 or more, or 0 for no limit")
        return cls(
            _names(settings, "hosts", _HOST, "memory.example.com"),
            _names(settings, "origins", _ORIGIN, "https://tools.example.com"),
            settings.get("serve", "anonymous"),
            rate,
            int(_positive(settings, "request_bytes")),
            _positive(settings, "query_seconds"),
            int(_positive(settings, "query_rows")),
        )


def _names(settings: Settings, key: str, form: str, example: str) -> list[str]:
    listed: list[object] = settings.get("serve", key)
    names = [str(name).strip().lower().removesuffix("/") for name in listed]
    if not all(re.fullmatch(form, name) for name in names):
        raise settings.invalid("serve", key, expected=f'a list such as ["{example}"], with no wildcard')
    # A browser leaves a default port out.
    return [re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", name) for name in names]


def _positive(settings: Settings, key: str) -> float:
    value: float = settings.get("serve", key)
    if not 0 < value < math.inf:
        raise settings.invalid("serve", key, expected="more than 0")
    return value


@contextmanager
def within_limits(receive: Receive, settings: ServeSettings) -> Iterator[None]:
    """Hold a request's queries to `[serve]`, and stop them when its client leaves.

    Enter once the body is read, when all that can still arrive is the disconnection.
    """
    departure = asyncio.ensure_future(receive())
    before = REQUEST_LIMITS.set(RequestLimits(settings.query_seconds, settings.query_rows, departure.done))
    try:
        yield
    finally:
        REQUEST_LIMITS.reset(before)
        departure.cancel()
