"""Time. Stored times are UTC with microseconds, all of one width, so they sort as text."""

import re
from datetime import UTC, date, datetime, time

from camayoc._base.errors import UsageError


def now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse(text: str) -> datetime:
    """An ISO 8601 time. A bare date is the end of that day, and no offset means UTC."""
    spelling = text.strip().upper()
    try:
        if re.fullmatch(r"\d{4}-?\d\d-?\d\d", spelling):
            return datetime.combine(date.fromisoformat(spelling), time.max, UTC)
        moment = datetime.fromisoformat(spelling)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time. Use 2026-03-01, 2026-03-01T09:30:00Z or tx:12.") from None
