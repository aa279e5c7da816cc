"""JSON values: reading them as written, spelling them, and telling when a source's agrees with a claim."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from camayoc._base import limits
from camayoc._base.errors import UnreadableError
from camayoc._base.strict_json import dumps
from camayoc._knowledge.facts.predicates.spans import Document, Span, normalise, quoted

_NUMBER = re.compile(r"[+-]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d++)?|inf(?:inity)?)", re.ASCII | re.I)
_JSON_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9]\d{0,14})(?:\.\d{1,17})?", re.ASCII)
_REPEATED = object()


def number(text: str) -> Decimal | None:
    """The number that the whole text spells. NaN is not one."""
    with suppress(InvalidOperation):
        return Decimal(text) if _NUMBER.fullmatch(text := text.strip()) else None
    return None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def scalar(text: str) -> Any:
    """An unquoted word as a JSON value. It stays text unless JSON spells it alike, so 1.10 is not 1.1."""
    if _JSON_SCALAR.fullmatch(text) and json.dumps(value := json.loads(text)) == text:
        return value
    return text


def spell(value: Any) -> str:
    """A string as it is, and anything else as compact JSON."""
    if not isinstance(value, str):
        value = dumps(value, separators=(",", ":"), sort_keys=True)
    return normalise(value)


def mapping(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An object that remembers a key given twice, since readers differ on which value wins."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        key = normalise(key)
        found[key] = _REPEATED if key in found and found[key] != value else value
    return found


def member(parent: dict[str, Any], key: str) -> Any:
    if parent[key] is _REPEATED:
        raise UnreadableError(f"The key {quoted(key)} is ambiguous: it is given twice. Remove one.")
    return parent[key]


def load(text: str) -> Any:
    """Parse JSON, or raise ValueError. Pass what is taken from it through `clean`."""
    return json.loads(
        text, object_pairs_hook=mapping, parse_float=scalar, parse_int=scalar, parse_constant=str
    )


def clean(value: Any, depth: int = 0) -> Any:
    """Part of a parsed document as plain, normalised JSON."""
    check_depth(depth)
    if isinstance(value, dict):
        return {key: clean(member(value, key), depth + 1) for key in value}
    if isinstance(value, list):
        return [clean(item, depth + 1) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, int) and abs(value) >= 2**53:
        return str(Decimal(value))
    return normalise(value) if isinstance(value, str) else value


def check_depth(depth: int) -> None:
    if depth > limits.NESTING_DEPTH:
        raise UnreadableError(f"The document is nested more than {limits.NESTING_DEPTH} deep.")


def span_of(text: str, *readings: str, format: str = "") -> Span:
    """A span of text, with its JSON array or object if it is one."""
    readings = readings or (text,)
    data = None
    for reading in readings:
        if data is None and reading.lstrip().startswith(("[", "{")):
            with suppress(ValueError, RecursionError, UnreadableError):
                data = clean(load(reading))
    return Span(text, readings, Document(text, format), data)


def same(claim: Any, found: Any) -> bool:
    """Lists are sets. A number agrees with any spelling of it, but a string only with its own."""
    if isinstance(claim, list):
        return isinstance(found, list) and difference(claim, found) == ([], [])
    if isinstance(claim, dict):
        claim = mapping(claim.items())
        return (
            isinstance(found, dict)
            and claim.keys() == found.keys()
            and all(same(claim[key], found[key]) for key in claim)
        )
    return not _claimed(claim).isdisjoint(_said(found))


def difference(claim: list[Any], found: list[Any]) -> tuple[list[Any], list[Any]]:
    """The members that the source lacks, and those that only it has."""
    distinct = {spell(item): item for item in found}
    index: dict[object, list[str]] = {}
    for text, item in distinct.items():
        for form in {_outline(item)} if isinstance(item, list | dict) else _said(item):
            index.setdefault(form, []).append(text)
    missing, matched = [], set()
    for item in claim:
        forms = {_outline(item)} if isinstance(item, list | dict) else _claimed(item)
        equal = {text for form in forms for text in index.get(form, ()) if same(item, distinct[text])}
        matched |= equal
        if not equal:
            missing.append(item)
    return missing, [item for text, item in distinct.items() if text not in matched]


def spellings(claim: Any) -> list[str]:
    """The ways in which a source may write a claim."""
    text = " ".join(spell(claim).split())
    if isinstance(claim, bool):
        return [text, text.title(), text.upper()]
    return [text, f"{claim:,}", f"{claim:_}"] if is_number(claim) and abs(claim) >= 1000 else [text]


def _outline(value: Any) -> object:
    """A key that values which agree have in common, so that sets are not compared pair by pair."""
    if isinstance(value, dict):
        return frozenset((normalise(key), _outline(item)) for key, item in value.items())
    if isinstance(value, list):
        return frozenset(map(_outline, value))
    text = " ".join(spell(value).lower().split())
    return text if (exact := number(text)) is None else exact


def _claimed(claim: Any) -> set[object]:
    return {*spellings(claim), *(_said(claim) if is_number(claim) else ())}


def _said(found: Any) -> set[object]:
    text = " ".join(spell(found).split())
    return {text} if (exact := number(text)) is None else {text, exact}
