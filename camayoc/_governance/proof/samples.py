"""A literal that is likely to meet a shape's constraints. The gate has the last word."""

import random
import re
import string
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from importlib import import_module
from typing import Any

from camayoc._model import terms
from camayoc._model.terms import Literal, Term
from camayoc._model.vocabulary import LANG_STRING, STRING, XSD, local_name

Facets = Mapping[str, list[Term]]
"""The parameters that bear on one value, by local name in `sh:`, with their lists spread out."""

_NUMBERS = re.compile(r"decimal|double|float|.*[iI]nteger|(unsigned)?(int|long|short|byte)", re.I)
_TEXTS = {
    "boolean": "true",
    "date": "{year}-01-02",
    "dateTime": "{year}-01-02T03:04:05Z",
    "dateTimeStamp": "{year}-01-02T03:04:05Z",
    "time": "03:04:05",
    "gYear": "{year}",
    "gYearMonth": "{year}-01",
    "duration": "P{year}D",
    "dayTimeDuration": "P{year}D",
    "anyURI": "https://example.com/{year}",
}
_BOUNDS = ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")
_ALPHABET = string.ascii_letters + string.digits + "-_. "
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def literal(facets: Facets, chance: random.Random) -> Literal:
    bounds = {name: v for name in _BOUNDS for v in facets.get(name, ()) if isinstance(v, Literal)}
    stated = [*map(terms.text_of, facets.get("datatype", ())), *(v.datatype for v in bounds.values())]
    datatype = next(iter(stated), STRING)
    languages = [terms.text_of(term) for term in facets.get("languageIn", ())]
    if languages or datatype == LANG_STRING:
        return Literal(_text(facets, chance), LANG_STRING, chance.choice(languages or ["en"]).lower())
    name = local_name(datatype) if datatype.startswith(XSD) else ""
    if "pattern" not in facets and _NUMBERS.fullmatch(name):
        with suppress(InvalidOperation):
            return Literal(_number(name, {k: Decimal(v.text) for k, v in bounds.items()}, chance), datatype)
    if "pattern" not in facets and name in _TEXTS:
        edge = bounds.get("minInclusive") or bounds.get("maxInclusive")
        return edge or Literal(_TEXTS[name].format(year=chance.randint(2000, 2099)), datatype)
    return Literal(_text(facets, chance), datatype)


def _number(name: str, bounds: dict[str, Decimal], chance: random.Random) -> str:
    sign = -1 if name in ("negativeInteger", "nonPositiveInteger") else 1
    low = next((value for bound, value in bounds.items() if bound.startswith("min")), None)
    high = next((value for bound, value in bounds.items() if bound.startswith("max")), None)
    step = chance.randint(1, 99)
    if low is None:
        number = Decimal(sign * step) if high is None else high - 1
    else:
        number = low + step if high is None else low + (high - low) * step / 100
    return f"{number:f}" if name in ("decimal", "double", "float") else str(round(number))


def _text(facets: Facets, chance: random.Random) -> str:
    shortest = max((int(terms.text_of(n)) for n in facets.get("minLength", ())), default=0)
    longest = min((int(terms.text_of(n)) for n in facets.get("maxLength", ())), default=None)
    plain = "".join(chance.choices(string.ascii_lowercase, k=max(12, min(shortest, 100_000))))[:longest]
    patterns = [terms.text_of(pattern) for pattern in facets.get("pattern", ())]
    # Only Python's own parser reads a pattern as pySHACL will.
    parsed = [import_module("re._parser").parse(pattern) for pattern in patterns]
    tries = (_matching(tree, chance, extra) for extra in (0, 1, 3, 8, shortest) for tree in parsed)
    for text in (plain, *(t for made in tries for t in (made, made + plain, plain + made))):
        if shortest <= len(text) <= (longest or len(text)) and all(re.search(p, text) for p in patterns):
            return text
    return plain


def _matching(tree: Any, chance: random.Random, extra: int) -> str:
    """Text that a parsed pattern matches, with `extra` more turns of each repeat where it may."""
    text = ""
    for code, argument in tree:
        if code.name == "LITERAL":
            text += chr(argument)
        elif code.name in ("ANY", "NOT_LITERAL"):
            text += "y" if argument == ord("x") else "x"
        elif code.name == "IN":
            text += chance.choice([c for c in _ALPHABET if _is_in(c, argument)] or [_first_of(argument)])
        elif code.name == "BRANCH":
            text += _matching(chance.choice(argument[1]), chance, extra)
        elif code.name == "SUBPATTERN":
            text += _matching(argument[-1], chance, extra)
        elif code.name.endswith("_REPEAT"):
            least, most, inner = argument
            text += "".join(_matching(inner, chance, extra // 2) for _ in range(min(most, least + extra)))
    return text


def _is_in(character: str, members: Any) -> bool:
    found = negated = False
    for code, argument in members:
        if code.name == "NEGATE":
            negated = True
        elif code.name == "CATEGORY":
            matches = re.match(_CATEGORIES[argument.name.rpartition("_")[2]], character)
            found |= bool(matches) != ("NOT" in argument.name)
        else:
            low, high = argument if code.name == "RANGE" else (argument, argument)
            found |= low <= ord(character) <= high
    return found != negated


def _first_of(members: Any) -> str:
    code, argument = members[0]
    return chr(argument[0]) if code.name == "RANGE" else chr(argument) if code.name == "LITERAL" else "~"
