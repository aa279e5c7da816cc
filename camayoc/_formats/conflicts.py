"""Leaving out both sides of a merge conflict, since no one has yet chosen between them."""

import re
from typing import NamedTuple

# Some tools' edit blocks have the same markers.
_MARKER = re.compile(r"(?:<{7,}+|>{7,}+)(?: (?!(?:SEARCH|REPLACE|ORIGINAL|UPDATED)$)|$)")
_DIVIDER = re.compile(r"={7,}+ *+$")
_HEADING = re.compile(r"#{1,6} ")


class Conflict(NamedTuple):
    """Its first and last lines, counted from 1."""

    first: int
    last: int

    @property
    def problem(self) -> str:
        if self.first == self.last:
            return f"Line {self.first} is a marker that a merge conflict left behind. Remove it."
        return (
            f"Lines {self.first} to {self.last} are left out because of an unresolved merge conflict. "
            "Resolve it for either side to apply."
        )


def find_conflicts(lines: list[str]) -> list[Conflict]:
    conflicts = []
    first = depth = 0
    is_divided = False
    # Whether a side has a heading or ends in a lead-in, which may be the "Never" of the lines after it.
    leads_on = False
    previous = ""
    for number, line in enumerate(lines, 1):
        if leads_on and not depth and _HEADING.match(line):
            conflicts.append(Conflict(first, number - 1))
            first, leads_on = 0, False
        marker = line[0] if _MARKER.match(line) or (depth and _DIVIDER.match(line)) else ""
        if depth and (_HEADING.match(line) or (marker and previous.rstrip("*_ ").endswith(":"))):
            leads_on = True
        if marker == "<":
            first, depth, is_divided = first or number, depth + 1, is_divided and bool(first)
        elif marker == "=":
            is_divided = True
        elif marker == ">":
            depth = max(depth - 1, 0)
            if not depth and not leads_on:
                conflicts.append(Conflict(first or number, number))
                first = 0
        previous = line if line.strip() else previous
    if first:
        conflicts.append(Conflict(first, len(lines) - (not lines[-1]) if is_divided else first))
    return conflicts


def without_conflicts(lines: list[str], conflicts: list[Conflict]) -> str:
    """The text with those lines blank, so that the others keep their numbers."""
    left_out = {number for first, last in conflicts for number in range(first, last + 1)}
    return "\n".join("" if number in left_out else line for number, line in enumerate(lines, 1))
