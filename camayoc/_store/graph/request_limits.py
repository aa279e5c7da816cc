"""What a server allows the queries of one request, whichever call makes them."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple


class Allowance(NamedTuple):
    """`seconds` and `rows` are the default and the most. A query is stopped once it is `abandoned`."""

    seconds: float
    rows: int
    abandoned: Callable[[], bool]


ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)
