"""What a server allows the queries of one request, whichever call makes them."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple


class RequestLimits(NamedTuple):
    """`seconds` and `rows` are the default and the most. A query is stopped once it is `abandoned`."""

    seconds: float
    rows: int
    abandoned: Callable[[], bool]


REQUEST_LIMITS: ContextVar[RequestLimits | None] = ContextVar("allowance", default=None)
