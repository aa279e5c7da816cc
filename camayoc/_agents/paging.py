"""Cutting a long answer into pages that are short enough to give a model often."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain

from camayoc._agents.quoting import one_line, quoted
from camayoc._base.errors import UsageError

CHARACTERS = 1_199
"""With the newline that a command adds, 1,200."""

_LINE = 1_000


def paged(lines: Iterable[str], page: int = 1, rest: str | None = None) -> str:
    """As many whole lines as fit. `rest` says how to get the others, if not by the next page."""
    ending = "Cut. " + (rest or f"For the rest, call again with `page` {page + 1}.")
    # The same room on every page, or their breaks would depend on which is asked for.
    # It leaves enough for the ending, and for a caller's hint.
    room = CHARACTERS - len(rest or "") - 90
    number, held = 1, list[str]()
    for line in chain.from_iterable([each] if len(each) <= _LINE else pieces(each) for each in lines):
        if held and len("\n".join([*held, line])) > room:
            if number == page:
                return "\n".join([*held, ending])
            number, held = number + 1, []
        held.append(line)
    if number < page:
        raise UsageError(f"The last page is {number}.")
    return "\n".join(held)


def pieces(whole: str, room: int = 500) -> Iterator[str]:
    """All of a text, as quotations that each fit the room."""
    whole, start = one_line(whole), 0
    while start < len(whole):
        piece = whole[start : start + room]
        piece = piece[: _fitting(piece, room)]
        if start + len(piece) < len(whole):
            piece = piece.rpartition(" ")[0] or piece
        start += len(piece)
        yield quoted(piece, room)


def _fitting(piece: str, room: int) -> int:
    """How much of it fits once it is escaped."""
    return bisect_left(range(1, len(piece) + 1), True, key=lambda end: len(quoted(piece[:end], room)) > room)
