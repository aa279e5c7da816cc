"""A TOML or JSON document whose values know their lines, which neither standard parser reports."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from camayoc._base import limits

Keys = tuple[str | int, ...]

# A string's end is optional, so that one left open is passed over once.
_TOKEN = re.compile(
    r"""\#[^\n]*+
    | "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{0,5} | '{3} (?:[^']++|'(?!''))*+ '{0,5}
    | " (?:[^"\\\n]++|\\.)*+ "? | ' [^'\n]*+ '?
    | [\w-]++ | [\n\[\]{},=:]""",
    re.X | re.S,
)


class Node(NamedTuple):
    """A place in a document. One that is absent, or of another type than is asked for, is empty."""

    value: object
    keys: Keys
    lines: dict[Keys, int]

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def line(self) -> int:
        nearest = (self.lines.get(self.keys[:length]) for length in range(len(self.keys), 0, -1))
        return next(filter(None, nearest), 1)

    def at(self, *keys: str) -> "Node":
        value = self.value
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return Node(value, self.keys + keys, self.lines)

    def members(self) -> Iterator[tuple[str, "Node"]]:
        if isinstance(self.value, dict):
            yield from ((key, self.at(key)) for key in self.value)

    def items(self) -> Iterator["Node"]:
        if isinstance(self.value, list):
            yield from (Node(item, (*self.keys, index), self.lines) for index, item in enumerate(self.value))


def from_toml(text: str) -> Node:
    import tomllib

    return _document(text, tomllib.loads)


def from_json(text: str) -> Node:
    import json

    return _document(text, json.loads)


def _document(text: str, parse: Callable[[str], Any]) -> Node:
    # First, since it refuses the depth that would take tomllib quadratic time.
    lines = _lines(text)
    value = parse(text)
    if not isinstance(value, dict):
        raise ValueError("it is not an object")
    return Node(value, (), lines)


def _lines(text: str) -> dict[Keys, int]:
    """The line of each key and of each string in a list. Whether the text is valid is left to its parser."""
    lines: dict[Keys, int] = {}
    table: Keys = ()
    here: Keys = ()
    opened: list[tuple[str, Keys]] = []
    line, in_key = 1, True
    for token in _TOKEN.findall(text):
        first = token[0]
        if first == "\n":
            line += 1
            if not opened:
                here, in_key = table, True
        elif first in "=:":
            in_key = False
        elif first in "[]" and in_key:  # A table's heading.
            table = here = () if first == "[" else here
        elif first in "[{":
            opened.append((first, here))
            here, in_key = (here, True) if first == "{" else ((*here, 0), False)
        elif first in "]}":
            here, in_key = opened.pop()[1] if opened else here, False
        elif first == ",":
            if opened and opened[-1][0] == "{":
                here, in_key = opened[-1][1], True
            elif here and isinstance(here[-1], int):
                here = (*here[:-1], here[-1] + 1)
        elif first != "#":
            if in_key:
                here = (*here, token[1:-1] if first in "\"'" else token)
            lines.setdefault(here, line)
            line += token.count("\n")
        if len(here) > limits.NESTING_DEPTH or len(opened) > limits.NESTING_DEPTH:
            raise ValueError("it is nested too deeply")
    return lines
