"""What a stored query uses: its parameters, and the terms that must be declared for it to give rows."""

import re
from collections.abc import Collection, Iterator
from itertools import accumulate, pairwise

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._formats.sparql import check_syntax, parse, refuse_unsafe
from camayoc._model.vocabulary import CAM, OWL, PREFIXES, PROV, RDF, RDFS, TYPE
from camayoc._store.graph.bindings import TOKEN, bind

_PREFIX = re.compile(r"PREFIX\s+([\w.-]*):\s*<([^>]*)>", re.I)
_DEPTH = {"{": 1, "(": 1, "}": -1, ")": -1}


def check(sparql: str, parameters: Collection[str]) -> None:
    """Raise unless this is a read-only query whose `$variables` are exactly these parameters."""
    words = _words(sparql)
    if max(accumulate(_DEPTH.get(word, 0) for word in words), default=0) > limits.NESTING_DEPTH:
        raise UnreadableError(f"The query is nested more than {limits.NESTING_DEPTH} deep. Flatten it.")
    refuse_unsafe(sparql)
    check_syntax(sparql)
    if undeclared := [word for word in words if word[0] == "$" and word[1:] not in parameters]:
        raise UnreadableError(f"The query uses {undeclared[0]}. Declare it as params.{undeclared[0][1:]}.")
    if unused := [name for name in parameters if f"${name}" not in words]:
        raise UnreadableError(f"The parameter {unused[0]} is not used. Write ${unused[0]} in the query.")
    try:
        parse(bind(sparql, dict.fromkeys(parameters, 0))[0])
    except SyntaxError:
        raise UnreadableError(
            "The query sets one of its parameters. Give that variable another name."
        ) from None


def terms(sparql: str) -> list[str]:
    """Every `cam:` term, and every class of a team's own. The gate leaves their properties free."""
    prefixes = {**PREFIXES, **dict(_PREFIX.findall(sparql))}
    return list(dict.fromkeys(_terms([iri_of(word, prefixes) for word in _words(sparql)])))


def iri_of(word: str, prefixes: dict[str, str] = PREFIXES) -> str:
    """An IRI in full. Any other word comes back as it is."""
    if word.startswith("<"):
        return word[1:-1]
    prefix, colon, local = word.partition(":")
    return prefixes[prefix] + local if colon and prefix in prefixes else word


def _terms(words: list[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        is_class = before in ("a", TYPE, RDFS + "subClassOf") and ":" in word and word[0] not in "\"'"
        if (word.startswith(CAM) and word != CAM) or (
            is_class and not word.startswith((RDF, RDFS, OWL, PROV))
        ):
            yield word


def _words(sparql: str) -> list[str]:
    return [word for word in TOKEN.findall(sparql) if word[0] != "#"]
