"""Instants and durations as whole nanoseconds, since trackers write more digits than `datetime` keeps."""

import re
from datetime import UTC, datetime, timedelta

SECOND = 10**9

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?))?",
    re.ASCII,
)
_DURATION = re.compile(r"P(?:(\d{1,12})W|(?:(\d{1,12})D)?(?:T(?:(\d{1,12})H)?(?:(\d{1,12})M)?)?)", re.ASCII)
_UNIT_SECONDS = (604_800, 86_400, 3_600, 60)


def rfc3339(text: str) -> str | None:
    """A time in that spelling, with its own digits and offset. A bare date is 00:00 UTC."""
    if not (found := _TIME.fullmatch(text.strip().upper())):
        return None
    day, clock, seconds, fraction, hours, minutes = found.groups()
    offset = f"{hours}:{minutes or '00'}" if hours else "Z"
    return f"{day}T{clock or '00:00'}:{seconds or '00'}{f'.{fraction}' if fraction else ''}{offset}"


def instant(text: str | None) -> int | None:
    """Nanoseconds since 1970, or `None` for what is not a date or a time with an offset."""
    if not text or not (spelling := rfc3339(text)):
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"(T\d\d:\d\d):60", r"\1:59", spelling)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    fraction = re.search(r"\.(\d{1,9})", spelling)
    whole = (moment - _EPOCH) // timedelta(seconds=1)
    return whole * SECOND + (int(fraction[1].ljust(9, "0")) if fraction else 0)


def duration(text: str) -> int | None:
    found = _DURATION.fullmatch(text)
    if not found or text[-1] in "PT":
        return None
    return SECOND * sum(int(n or 0) * unit for n, unit in zip(found.groups(), _UNIT_SECONDS, strict=True))


def iso(at: int) -> str | None:
    """ISO 8601 with `+00:00`, or `None` past the year 9999."""
    try:
        return (_EPOCH + timedelta(microseconds=at // 1000)).isoformat()
    except OverflowError:
        return None


def epoch(at: int) -> int:
    """Seconds, rounded up so that whoever waits for them is never early."""
    return -(-at // SECOND)
