"""Dates as people write them. Only a whole day counts: nothing is filled in from today."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

from camayoc._formats.adr import words

_NAME = r"(?P<month>[^\W\d_]{3,10}+)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = r"'?(?P<year>(?:19|20)?\d\d)"
_DAY = r"(?P<day>\d\d?)(?: ?(?:st|nd|rd|th)|er|\.?[º°]| ?日)?"
_GAP = r"[\s,./-]{0,3}"
_FORMS = [
    re.compile(rf"(?<![\da-z]){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR} ?[-/._ 年] ?(?P<month>\d\d?) ?[-/._ 月] ?{_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
        rf"{_DAY}(?: of| de)?{_GAP}{_NAME}(?: del?)?{_GAP}{_ANY_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?!\d){_GAP}{_ANY_YEAR}",
        rf"(?P<day>\d\d?)(?P<separator>[-/.]) ?(?P<month>\d\d?)(?P=separator) ?{_ANY_YEAR}",
    )
]
_TO_ASCII = str.maketrans("‐‑‒–−－／０１２３４５６７８９", "------/0123456789")


class Written(NamedTuple):
    """What a date can mean, as ISO days. Only a form like 03/04/2021 has a separator, and two readings."""

    text: str
    day_first: str | None
    month_first: str | None
    separator: str | None

    @property
    def readings(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.day_first, self.month_first))))


def find(text: str) -> Written | None:
    """The first date in a value, or None if there is none or it is not in the calendar."""
    plain = text.translate(_TO_ASCII)
    firsts = (next((found for found in form.finditer(plain) if _month(found)), None) for form in _FORMS)
    matches = [found for found in firsts if found]
    if not matches:
        return None
    found = min(matches, key=re.Match.start)
    year, day = int(found["year"]), int(found["day"])
    year += 2000 * (year < 100)
    month = _month(found)
    separator = found.groupdict().get("separator")
    written = Written(
        text[slice(*found.span())],
        _iso(year, month, day),
        _iso(year, day, month) if separator else None,
        separator,
    )
    return written if written.readings else None


def is_date(text: str) -> bool:
    """Whether a line is a date and nothing more."""
    written = find(text[:40])
    return written is not None and len(text.strip(" .()")) == len(written.text)


def in_name(name: str) -> str | None:
    """The day in a file's name, which must be year first to be told from a record's number."""
    found = re.search(r"(?<!\d)(?:19|20)\d\d([-_.]?)\d\d\1\d\d", name)
    written = find(name[found.start() :]) if found else None
    return written.day_first if written else None


def habits(folder: Iterable[Written]) -> dict[str | None, set[bool]]:
    """For each separator, whether the dates that have only one reading put the day first."""
    seen: dict[str | None, set[bool]] = {}
    for written in folder:
        if written.separator and not (written.day_first and written.month_first):
            seen.setdefault(written.separator, set()).add(written.day_first is not None)
    return seen


def settle(written: Written, named: str | None, seen: dict[str | None, set[bool]]) -> tuple[str, str | None]:
    """The day meant, and a warning if neither the file's name nor the folder's habits show the order."""
    readings = written.readings
    if named in readings:
        return named, None
    day_first = seen.get(written.separator) or ({True} if written.separator == "." else set())
    if len(readings) == 1 or day_first == {True}:
        return readings[0], None
    if day_first == {False}:
        return readings[1], None
    return readings[0], (
        f'The date "{written.text}" could be {readings[0]} or {readings[1]}; it was read day first. '
        "Write it as YYYY-MM-DD."
    )


def _month(found: re.Match[str]) -> int:
    """Nought if the word in its place is no month."""
    return int(found["month"]) if found["month"].isdigit() else words.month(found["month"]) or 0


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
