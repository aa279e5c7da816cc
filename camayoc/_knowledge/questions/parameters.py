"""A question's parameters, from what people type to the values that are bound."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import NamedTuple

from camayoc._base import times
from camayoc._base.errors import UsageError
from camayoc._model.terms import Literal, is_iri
from camayoc._model.vocabulary import PREFIXES, nfc

TYPES = {
    "iri": "an IRI, a fact's key or a record's id",
    "text": "text",
    "int": "a whole number",
    "date": "a day, such as 2026-03-01 or today",
    "time": "a time, such as 2026-03-01T09:30:00Z or now",
}

Value = str | Literal | int | date


class Parameter(NamedTuple):
    """It is required unless it has a default."""

    name: str
    type: str
    description: str = ""
    default: str | None = None
    choices: tuple[str, ...] = ()

    def value(self, given: object, now: datetime, find: Callable[[str], str | None]) -> Value:
        """`find` gives the IRI of the record that a REF names, if there is one."""
        text = as_text(given)
        try:
            if text is None:
                raise ValueError
            text.encode()
            return self._convert(text, now, find)
        except (ValueError, UsageError):
            expected = f"one of {', '.join(self.choices)}" if self.choices else TYPES[self.type]
            raise UsageError(f"The parameter {self.name} must be {expected}, not {given!r}.") from None

    def _convert(self, text: str, now: datetime, find: Callable[[str], str | None]) -> Value:
        word = text.strip().lower()
        if self.choices:
            text = self.choices[[choice.lower() for choice in self.choices].index(word)]
        match self.type:
            case "iri":
                return find(text) or _iri(text)
            case "int" if not re.fullmatch(r"[+-]?[0-9]{1,18}", word):
                raise ValueError
            case "int":
                return int(word)
            case "date":
                return now.date() if word == "today" else date.fromisoformat(word)
            case "time":
                return now if word == "now" else times.parse(text)
        return Literal(nfc(text))


def as_text(given: object) -> str | None:
    """A value from TOML, JSON or Python as it would be typed, unless it is of no use as a parameter."""
    if isinstance(given, date):
        return given.isoformat()
    return str(given) if isinstance(given, str | int) and not isinstance(given, bool) else None


def _iri(text: str) -> str:
    iri = text.strip().removeprefix("<").removesuffix(">")
    if not is_iri(iri):
        raise ValueError
    prefix, _, local = iri.partition(":")
    return PREFIXES[prefix] + local if prefix in PREFIXES else iri
