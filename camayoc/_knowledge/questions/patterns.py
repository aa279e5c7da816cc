"""Pieces of SPARQL that many queries need, written `{{name ?argument ...}}`.

They are expanded when a file is read, and take only variables, so no parameter's value comes near them.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

from camayoc._base.errors import UnreadableError
from camayoc._base.files import read_text

_USE = re.compile(r"\{\{\s*([a-z][a-z-]*)((?:\s+[?$]\w+)*)\s*\}\}")
_VARIABLE = re.compile(r"\?[A-Za-z]\w*")


def expand(sparql: str) -> str:
    """The query with each pattern written out. Its lines keep their numbers."""
    return _expand(sparql, count())


def _expand(sparql: str, uses: Iterator[int]) -> str:
    def written_out(use: re.Match[str]) -> str:
        name, given = use[1], use[2].split()
        if name not in _patterns():
            raise UnreadableError(f"There is no pattern {name!r}. Use one of {', '.join(_patterns())}.")
        formal, body = _patterns()[name]
        if len(given) != len(formal):
            raise UnreadableError(f"Write the pattern as {{{{{name} {' '.join(formal)}}}}}.")
        # A pattern's other variables are its own, each time that it is used.
        arguments, own = dict(zip(formal, given, strict=True)), next(uses)
        renamed = _VARIABLE.sub(lambda found: arguments.get(found[0], f"{found[0]}__{own}"), body)
        return _expand(renamed, uses)

    return _USE.sub(written_out, sparql)


@cache
def _patterns() -> dict[str, tuple[list[str], str]]:
    table = tomllib.loads(read_text(Path(__file__).with_name("patterns.toml")))
    one_line = {heading: " ".join(map(str.strip, body.splitlines())) for heading, body in table.items()}
    return {heading.split()[0]: (heading.split()[1:], body.strip()) for heading, body in one_line.items()}
