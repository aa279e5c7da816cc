"""Giving values to a query's variables.

Oxigraph's own substitution takes only variables that are selected. So each WHERE clause is put under a
BIND that fetches the value through a function, and no value ever enters the query's text.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from datetime import date, datetime

from camayoc._base.errors import UsageError
from camayoc._model.terms import Literal
from camayoc._model.vocabulary import STRING, XSD
from camayoc._store.graph.worker import ARGUMENT, PlainTerm, to_node

_DATATYPES = {bool: "boolean", int: "integer", float: "double"}
TOKEN = re.compile(
    "|".join(
        [
            r"#[^\r\n]*",
            r'<[^\x00-\x20<>"{}|^`]*+>',
            *(rf"{q * 3}(?:[^\\]|\\.)*?{q * 3}|{q}(?:[^{q}\\]|\\.)*+{q}" for q in "\"'"),
            r"[?$]\w+",
            r"[\w:@](?:[\w:%-]|\\.|\.(?=[\w:]))*+",
            r"[{}()]",
        ]
    ),
    re.S,
)


def bind(query: str, bindings: Mapping[str, object]) -> tuple[str, dict[str, PlainTerm]]:
    """The query to run and its arguments. A binding that the query does not mention is dropped."""
    if not bindings:
        return query, {}
    tokens = [token for token in TOKEN.finditer(query) if token[0][0] != "#"]
    mentioned = {token[0][1:] for token in tokens if token[0][0] in "?$"}
    named = {name.lstrip("?$"): term for name, term in bindings.items()}
    arguments = {name: _checked(name, term) for name, term in named.items() if name in mentioned}
    if not arguments:
        return query, {}
    # COALESCE tells the planner that the variable is never unbound, so that it starts from there.
    binds = "".join(f"BIND(COALESCE(<{ARGUMENT}{name}>(), 0) AS ?{name}) " for name in arguments)
    pieces, start = [], 0
    for position, text in sorted(_insertions(query, tokens, f"{{ {binds}LATERAL ")):
        pieces += [query[start:position], text]
        start = position
    return "".join(pieces) + query[start:], arguments


def _checked(name: str, value: object) -> PlainTerm:
    try:
        plain = _plain(value)
        to_node(plain)
    except ValueError as error:
        advice = "A string is an IRI; give text as an rdflib.Literal."
        raise UsageError(f"The value of ?{name} is not an IRI or a literal: {error}. {advice}") from None
    return plain


def _plain(value: object) -> PlainTerm:
    if isinstance(value, Literal):
        return value.text, value.datatype, value.language
    # rdflib's literals are strings too. Whoever holds one has imported it already.
    if (rdflib := sys.modules.get("rdflib.term")) and isinstance(value, rdflib.Literal):
        return str(value), str(value.datatype or STRING), value.language or ""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, date):
        return value.isoformat(), XSD + ("dateTime" if isinstance(value, datetime) else "date"), ""
    if type(value) in _DATATYPES:
        return str(value).lower(), XSD + _DATATYPES[type(value)], ""
    raise ValueError(f"it is of type {type(value).__name__}")


def _insertions(query: str, tokens: list[re.Match[str]], opening: str) -> Iterator[tuple[int, str]]:
    """What to insert where, to wrap the WHERE clause of the query and of each subquery."""
    words = [token[0].upper() for token in tokens]
    closing = _closing_brackets(words)
    for start, word in enumerate(words):
        if word not in ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"):
            continue
        has_template = word == "CONSTRUCT" and words[start + 1 : start + 2] == ["{"]
        at = closing.get(start + 1, start) if has_template else start
        while at < len(words) and words[at] != "{":
            at = closing.get(at, at) + 1
        if at in closing:
            first, last = tokens[at].start(), tokens[closing[at]].end()
            if word == "CONSTRUCT" and not has_template:
                yield tokens[start].end(), f" {query[first:last]}"
            yield from ((first, opening), (last, " }"))
        elif word == "DESCRIBE":
            yield len(query), f"\n{opening}{{}} }}"


def _closing_brackets(words: list[str]) -> dict[int, int]:
    opened, closing = [], {}
    for at, word in enumerate(words):
        if word in ("{", "("):
            opened.append(at)
        elif word in ("}", ")") and opened:
            closing[opened.pop()] = at
    return closing
