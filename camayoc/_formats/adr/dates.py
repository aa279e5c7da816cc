"""Dates as people write them. Only a whole day counts: nothing is filled in from today."""

import datetime
import re
from collections.abc import Iterable
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ANY_YEAR = r"'?(?P<year>(?:19|20)?\d\d)"
_DAY = r"(?P<day>\d\d?)(?: ?(?:st|nd|rd|th))?"
_GAP = r"[\s,./-]{0,3}"
_FORMS = [
    re.compile(rf"(?<![\da-z]){form}(?!\d)", re.IGNORECASE)
    for form in (
        rf"{_YEAR} ?[-/._ 年] ?(?P<month>\d\d?) ?[-/._ 月] ?{_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?",
        rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
        rf"{_DAY}(?: of)?{_GAP}{_NAME}{_GAP}{_ANY_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?!\d){_GAP}{_ANY_YEAR}",
        rf"(?P<day>\d\d?)(?P<separator>[-/.]) ?(?P<month>\d\d?)(?P=separator) ?{_ANY_YEAR}",
    )
]
_DASHES = str.maketrans("‐‑‒–−", "-----")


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
    matches = [found for form in _FORMS if (found := form.search(text.translate(_DASHES)))]
    if not matches:
        return None
    found = min(matches, key=re.Match.start)
    year, day = int(found["year"]), int(found["day"])
    year += 2000 * (year < 100)
    month = int(found["month"]) if found["month"].isdigit() else _month(found["month"])
    separator = found.groupdict().get("separator")
    written = Written(
        found[0], _iso(year, month, day), _iso(year, day, month) if separator else None, separator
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


def _month(name: str) -> int:
    return _MONTHS.index(name.casefold()[:3]) + 1


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
