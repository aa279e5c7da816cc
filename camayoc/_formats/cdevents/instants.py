"""RFC 3339 times, which may have a leap second and any number of decimals."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d):([0-5]\d|60)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)", re.A | re.I
)
_LEAP_MINUTES = ("06-30 23:59", "12-31 23:59")
_WIDEST_OFFSET = timedelta(hours=14)


class Instant(NamedTuple):
    """Instants compare in the order of time."""

    minute: datetime
    second: int = 0
    decimals: str = ""


EARLIEST = Instant(datetime.min.replace(tzinfo=UTC))


def instant(text: str) -> Instant | None:
    """`None` if the text is not RFC 3339, or names a time that cannot be."""
    if not (found := _RFC_3339.fullmatch(text)):
        return None
    minute, second, decimals, offset = found.groups("")
    try:
        local = datetime.fromisoformat((minute + offset).upper())
        moment = local.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    if abs(local.utcoffset() or timedelta()) > _WIDEST_OFFSET:
        return None
    if second == "60" and f"{moment:%m-%d %H:%M}" not in _LEAP_MINUTES:
        return None
    return Instant(moment, int(second), decimals.rstrip("0"))
