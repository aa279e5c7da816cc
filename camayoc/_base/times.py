"""Reading and writing times. Stored times are UTC with microseconds, all of one width, so they sort as text.

`_read` is the one parser. `parse`, `nanoseconds` and `instant` differ in which spellings they let through.
"""

import re
from datetime import UTC, date, datetime, time, timedelta

from camayoc._base.errors import UsageError

SECOND = 10**9
"""In nanoseconds."""

Instant = tuple[datetime, bool, str]
"""A whole second in UTC, whether it is the leap second after that, and all decimals. These sort by time."""

EARLIEST: Instant = (datetime.min.replace(tzinfo=UTC), False, "")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LEAP_MINUTES = ("06-30 23:59", "12-31 23:59")
# Compiled on first use, since every command imports this module.
_LOOSE = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|UTC|([+-]\d\d)(?::?(\d\d))?))?"
_STRICT = (
    r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:(?:[0-5]\d|60)(?:\.\d+)?"
    r"(?:Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))"
)


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse(text: str, *, end_of_day: bool = True) -> datetime:
    """An ISO 8601 time that a user typed. No offset means UTC."""
    match _read(text, end_of_day=end_of_day):
        case second, False, decimals:
            return second.replace(microsecond=int(decimals[:6].ljust(6, "0")))
    raise UsageError(f"{text!r} is not a time. Use 2026-03-01, 2026-03-01T09:30:00Z or tx:12.")


def instant(text: str) -> Instant | None:
    """`None` if the text is not strictly RFC 3339, or names a time that cannot be."""
    if not re.fullmatch(_STRICT, text, re.A | re.I) or not (found := _read(text)):
        return None
    second, is_leap, _ = found
    return None if is_leap and f"{second:%m-%d %H:%M}" not in _LEAP_MINUTES else found


def nanoseconds(text: str | None) -> int | None:
    """Nanoseconds since 1970, or `None` for what is not a date or a time with an offset.

    A bare date starts its day, and a leap second counts as the second before it.
    """
    if not (spelling := rfc3339(text or "")) or not (found := _read(spelling)):
        return None
    second, _, decimals = found
    return (second - _EPOCH) // timedelta(seconds=1) * SECOND + int(decimals[:9].ljust(9, "0"))


def rfc3339(text: str) -> str | None:
    """A date or a time with an offset in that spelling, with its own digits and offset."""
    if not (found := re.fullmatch(_LOOSE, text.strip().upper(), re.A)):
        return None
    day, clock, seconds, fraction, hours, minutes = found.groups()
    offset = f"{hours}:{minutes or '00'}" if hours else "Z"
    return f"{day}T{clock or '00:00'}:{seconds or '00'}{f'.{fraction}' if fraction else ''}{offset}"


def iso(at: int) -> str | None:
    """Nanoseconds since 1970 as ISO 8601 with `+00:00`, or `None` past the year 9999."""
    try:
        return (_EPOCH + timedelta(microseconds=at // 1000)).isoformat()
    except OverflowError:
        return None


def epoch(at: int) -> int:
    """Nanoseconds as seconds, rounded up so that whoever waits for them is never early."""
    return -(-at // SECOND)


def _read(text: str, *, end_of_day: bool = False) -> Instant | None:
    """Any ISO 8601 time, with the leap second and the decimals that `datetime` cannot hold."""
    spelling, leaps = re.subn(r"(T\d\d:\d\d):60", r"\1:59", text.strip().upper())
    try:
        if re.fullmatch(r"\d{4}-?\d\d-?\d\d", spelling):
            moment = datetime.combine(date.fromisoformat(spelling), time.max if end_of_day else time.min)
        else:
            moment = datetime.fromisoformat(spelling)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
    finer = re.search(r"[.,]\d{6}(\d+)", spelling)
    decimals = f"{moment.microsecond:06}{finer[1] if finer else ''}"
    return moment.replace(microsecond=0), bool(leaps), decimals.rstrip("0")
