"""Reading users' SPARQL without running it.

Oxigraph follows SERVICE to any address and cannot be told not to. Its own parser decides here what is
a keyword, because a scanner of ours could be led to disagree with it.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from camayoc._base.errors import RefusedError, UnreadableError, Violation
from camayoc._model.vocabulary import PREFIXES

Parse = Callable[[str], object]
"""Raises Oxigraph's `SyntaxError` unless the text is a query, and evaluates nothing."""

_ESCAPE = r"\\u(?:0000)?00"
# Some engines decode \u escapes before they parse, so each letter may be one.
_S, _E, _R, _V, _W, _I, _C = (f"(?:{c}|{_ESCAPE}(?:{ord(c):x}|{ord(c.upper()):x}))" for c in "servwic")
_SERVICE_OR_TWIN = re.compile(f"({_S}{_E}{_R})({_V}|{_W})(?={_I}{_C}{_E})", re.I)
_SWAP_V_AND_W = str.maketrans("vwVW67", "wvWV76")
_UPDATE = re.compile(
    r"(?:\s|#[^\r\n]*+|PREFIX[^<]*+<[^>]*+>|BASE\s*+<[^>]*+>)*+"
    r"(?:INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)\b",
    re.I,
)
_HINTS = {
    "Prefix not found": f"a prefix may be undeclared. Only {', '.join(PREFIXES)} are predeclared",
    "contains a variable that is unbound": "each selected variable must be in GROUP BY or in an aggregate",
}


def parse(query: str, prefixes: Mapping[str, str] = PREFIXES) -> None:
    """The `Parse` of this process."""
    import pyoxigraph as ox

    # Oxigraph has no call that only parses, but it rejects an unknown variable before it evaluates.
    unknown = ox.Variable("x" * (len(query) + 1))
    with suppress(RuntimeError):
        ox.Store().query(query, prefixes=dict(prefixes), substitutions={unknown: ox.Literal("")})


def refuse_unsafe(query: str, parse: Parse = parse) -> None:
    """Raise unless the text only reads, and only from this store. It may still hold a syntax error."""
    if _UPDATE.match(query):
        raise _refusal("sparql-update", "SPARQL Update would skip the gate. Use `camayoc write` instead.")
    # Swapping "service" with "serwice" renames strings, IRIs, variables and prefixes one for one.
    # Only the keyword cannot bear it.
    renamed = _SERVICE_OR_TWIN.sub(lambda found: found[1] + _swap(found[2]), query)
    if renamed == query:
        return
    try:
        parse(renamed)
    except SyntaxError:
        check_syntax(query, parse)
        advice = "Remove SERVICE: a query reads this store and may not call another address."
        raise _refusal("sparql-service", advice) from None


def check_syntax(query: str, parse: Parse = parse) -> None:
    try:
        parse(query)
    except SyntaxError as error:
        raise unreadable(query, error) from None


def unreadable(query: str, error: SyntaxError) -> UnreadableError:
    """Oxigraph's complaint about `query`, without its list of every character that could follow."""
    found = re.match(r"error at (\d+):(\d+): (.*)", error.msg, re.S)
    if not found:
        return UnreadableError(f"This is not valid SPARQL: {error.msg}")
    line, column = int(found[1]), int(found[2])
    before = "".join(query.split("\n")[line - 1 : line])[:column][-40:].strip()
    where = f'look at or just before the end of "{before}"' if before else "the query stops too soon"
    hints = [hint for sign, hint in _HINTS.items() if sign in found[3]]
    return UnreadableError(
        f"This is not valid SPARQL (line {line}, column {column}): {'; '.join([where, *hints])}."
    )


def _swap(letter: str) -> str:
    return letter[:-1] + letter[-1].translate(_SWAP_V_AND_W)


def _refusal(rule: str, advice: str) -> RefusedError:
    return RefusedError("Refused; the query did not run.", [Violation(None, None, rule, advice)])
