"""Half-lives, timeouts, intervals and ages: ISO 8601 (`P1M`, `PT90S`) or shorthand (`3d`, `1h30m`)."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from camayoc._base.errors import UsageError
from camayoc._base.times import SECOND

_MINUTE = 60 * SECOND
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR

_MOST_MONTHS = 2**32 - 1
_MOST_NANOSECONDS = 9_223_372_036_854_775 * SECOND

# The Gregorian calendar repeats every 400 years.
_CYCLE_YEARS, _CYCLE_DAYS = 400, 146_097

_CALENDAR_WORDS = {"Y": "year", "M": "month", "D": "day"}
_CLOCK_WORDS = {"H": "hour", "M": "minute", "S": "second"}


class Duration(NamedTuple):
    """Whole calendar months and an exact time. `str()` gives the ISO form that is saved."""

    months: int
    nanoseconds: int

    def __str__(self) -> str:
        years, months = divmod(self.months, 12)
        days, rest = divmod(self.nanoseconds, _DAY)
        hours, rest = divmod(rest, _HOUR)
        minutes, rest = divmod(rest, _MINUTE)
        seconds = f"{rest // SECOND}.{rest % SECOND:09}".rstrip("0").rstrip(".")
        calendar = "".join(f"{n}{unit}" for n, unit in ((years, "Y"), (months, "M"), (days, "D")) if n)
        clock = "".join(
            f"{n}{unit}" for n, unit in ((hours, "H"), (minutes, "M"), (rest and seconds, "S")) if n
        )
        return f"P{calendar}T{clock}" if clock else f"P{calendar}"

    def in_words(self) -> str:
        """Such as "3 days" or "1 hour 30 minutes"."""
        date_part, _, clock = str(self)[1:].partition("T")
        parts = [(n, _CALENDAR_WORDS[unit]) for n, unit in re.findall(r"(\d+)(.)", date_part)]
        parts += [(n, _CLOCK_WORDS[unit]) for n, unit in re.findall(r"([\d.]+)(.)", clock)]
        return " ".join(f"{n} {unit}{'s' * (n != '1')}" for n, unit in parts)

    def after(self, anchor: datetime) -> datetime | None:
        """The time this long after the anchor, in UTC, or `None` if that is beyond the year 9999."""
        try:
            span = timedelta(self._days_in_months(anchor), microseconds=self.nanoseconds // 1000)
            return anchor.astimezone(UTC) + span
        except OverflowError:
            return None

    def seconds_from(self, anchor: datetime) -> float:
        """The length in seconds, which for months depends on where they start. Always positive."""
        return (self._days_in_months(anchor) * _DAY + self.nanoseconds) / SECOND

    def _days_in_months(self, anchor: datetime) -> int:
        """All the months are added at once, and then the day is clamped to that month's end."""
        if not self.months:
            return 0
        start = anchor.astimezone(UTC).date()
        start = start.replace(year=2000 + start.year % _CYCLE_YEARS)
        cycles, months = divmod(self.months, 12 * _CYCLE_YEARS)
        month = 12 * start.year + start.month - 1 + months
        first, following = (date(m // 12, m % 12 + 1, 1) for m in (month, month + 1))
        end = first.replace(day=min(start.day, (following - first).days))
        return cycles * _CYCLE_DAYS + (end - start).days


_UNITS = {
    name: size
    for names, size in {
        "y yr yrs year years": Duration(12, 0),
        "mo mos month months": Duration(1, 0),
        "w wk wks week weeks": Duration(0, 7 * _DAY),
        "d day days": Duration(0, _DAY),
        "h hr hrs hour hours": Duration(0, _HOUR),
        "m min mins minute minutes": Duration(0, _MINUTE),
        "s sec secs second seconds": Duration(0, SECOND),
        "ms millisecond milliseconds": Duration(0, 10**6),
        "us µs μs microsecond microseconds": Duration(0, 1000),
        "ns nanosecond nanoseconds": Duration(0, 1),
    }.items()
    for name in names.split()
}

# Digits are bounded, so that no text makes a huge number. Only the last ISO component has a fraction.
_WHOLE = "[0-9]{1,64}"
_FRACTION = "[.,][0-9]{1,9}"
_CLOCK = rf"{_WHOLE}(?:{_FRACTION}(?=.\Z))?"
_ISO = (
    rf"p(?=.)(?:(?P<y>{_WHOLE})y)?(?:(?P<mo>{_WHOLE})m)?(?:(?P<w>{_WHOLE})w)?(?:(?P<d>{_WHOLE})d)?"
    rf"(?:t(?=.)(?:(?P<h>{_CLOCK})h)?(?:(?P<m>{_CLOCK})m)?(?:(?P<s>{_CLOCK})s)?)?"
)
_NUMBER = f"{_WHOLE}(?:{_FRACTION})?|{_FRACTION}"
_PAIR = f"({_NUMBER})([a-zµμ]+)(?:,(?=[0-9.]))?"
_AGE = r"P(?:\d{1,12}W|(?:\d{1,12}D)?(?:T(?:\d{1,12}H)?(?:\d{1,12}M)?)?)"


def parse_half_life(text: str) -> Duration | None:
    """A positive duration, or `None` for `never`."""
    if text.strip().lower() == "never":
        return None
    return _parse(text, "Write it as 3d, 1h30m, 6mo, P1M or never")


def parse_seconds(text: str) -> float:
    """The seconds in a timeout or interval, which must have a fixed length."""
    duration = _parse(text, "Write it as 30s, 5m, 1h30m or PT1M")
    if duration.months:
        raise UsageError(f"{text!r} has no fixed length, as months and years vary. Use weeks or days.")
    return duration.nanoseconds / SECOND


def age_nanoseconds(text: str) -> int | None:
    """A work record's age: whole ISO weeks, or days, hours and minutes. It may be zero. `None` otherwise."""
    pairs = _pairs(text.lower()) if re.fullmatch(_AGE, text, re.A) else []
    return sum(int(number) * _UNITS[unit].nanoseconds for number, unit in pairs) if pairs else None


def _parse(text: str, advice: str) -> Duration:
    def refusal(cause: str) -> UsageError:
        return UsageError(f"{text[:80]!r} is not a duration{cause}. {advice}.")

    pairs = _pairs(text.lower())
    if not pairs:
        raise refusal(": it cannot hold spaces" if re.search(r"\s", text) else "")
    months = nanoseconds = 0
    for number, unit in pairs:
        if unit not in _UNITS:
            raise refusal(f": {unit[:20]!r} is not a unit")
        whole, _, fraction = number.replace(",", ".").partition(".")
        size = _UNITS[unit]
        exact, remainder = divmod(int(whole + fraction) * size.nanoseconds, 10 ** len(fraction))
        if remainder or (fraction and size.months):
            raise refusal(": months, years and nanoseconds must be whole")
        months += int(whole or 0) * size.months
        nanoseconds += exact
    if not (months or nanoseconds):
        raise refusal(": it must be more than zero")
    if months > _MOST_MONTHS or nanoseconds > _MOST_NANOSECONDS:
        raise refusal(": it is too long")
    return Duration(months, nanoseconds)


def _pairs(text: str) -> list[tuple[str, str]]:
    """The numbers with their units, or nothing if the text is in neither form."""
    if iso := re.fullmatch(_ISO, text.strip().removeprefix("+")):
        return [(number, unit) for unit, number in iso.groupdict().items() if number]
    text = text.removeprefix("+")
    if re.fullmatch(_NUMBER, text):
        return [(text, "s")]
    pairs, position, pattern = [], 0, re.compile(_PAIR)
    while pair := pattern.match(text, position):
        pairs.append((pair[1], pair[2]))
        position = pair.end()
    return pairs if position == len(text) else []
