import pytest

from camayoc import UsageError
from camayoc._base import times

LEAP = "2016-12-31T23:59:60.5Z"


def test_a_bare_date_ends_or_starts_its_day():
    assert times.stamp(times.parse("2026-03-01")) == "2026-03-01T23:59:59.999999Z"
    assert times.stamp(times.parse("2026-03-01", end_of_day=False)) == "2026-03-01T00:00:00.000000Z"
    assert times.nanoseconds("1970-01-02") == 86_400 * times.SECOND
    assert times.instant("2026-03-01") is None


def test_nanoseconds_survive():
    assert times.nanoseconds("1970-01-01 01:00:01,0000000019 +01") == times.SECOND + 1


def test_each_format_has_its_own_way_with_a_leap_second():
    around = ["2016-12-31T23:59:59.9Z", LEAP, "2016-12-31T23:59:60.5000000001Z", "2017-01-01T00:00:00Z"]
    assert sorted(around[2:] + around[:2], key=times.instant) == around
    assert times.instant("2016-12-30T23:59:60Z") is None
    assert times.nanoseconds(LEAP) == times.nanoseconds("2016-12-31T23:59:59.5Z")
    with pytest.raises(UsageError):
        times.parse(LEAP)
