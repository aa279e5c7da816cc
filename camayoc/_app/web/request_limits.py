"""Holding a request's queries to `[serve]`, and stopping them when its client leaves."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import Receive

from camayoc._app.web.settings import ServeSettings
from camayoc._store.graph import ALLOWANCE, Allowance


@contextmanager
def attending(receive: Receive, settings: ServeSettings) -> Iterator[None]:
    """Enter once the body is read, when all that can still arrive is the disconnection."""
    departure = asyncio.ensure_future(receive())
    before = ALLOWANCE.set(Allowance(settings.query_seconds, settings.query_rows, departure.done))
    try:
        yield
    finally:
        ALLOWANCE.reset(before)
        departure.cancel()
