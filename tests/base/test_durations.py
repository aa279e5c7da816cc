from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camayoc._base.durations import Duration, parse_half_life, parse_seconds
from camayoc._base.errors import UsageError

SAVED = {
    "P3W1D": "P22D",
    "+pt1h30m": "PT1H30M",
    "PT100H100M100S": "P4DT5H41M40S",
    "P0001D": "P1D",
    "PT1,5H": "PT1H30M",
    "1.5d": "P1DT12H",
    "1,5d": "P1DT12H",
    ".5w": "P3DT12H",
    "0.1ms": "PT0.0001S",
    "1m": "PT1M",
    "1M": "PT1M",
    "60": "PT1M",
    "1h,30m": "PT1H30M",
    "30m1h": "PT1H30M",
    "1h1h": "PT2H",
    "24h": "P1D",
    "2w": "P14D",
    "25mo": "P2Y1M",
    "10Seconds": "PT10S",
    "1µs1μs1us1ns": "PT0.000003001S",
    " P1D ": "P1D",
    "P4294967295M": "P357913941Y3M",
    "9223372036854775s": "P106751991167DT7H12M55S",
}
REJECTED = [
    *["P", "PT", "P1DT", "P1H", "P1D1W", "PT1S1M", "P1D1D", "P2024-01-01", "P١D", "１s"],
    *["P1.5D", "PT.5S", "PT1.S", "PT1.5H1M", "1.5months", "0.1ns", "PT1.1234567890S"],
    *["1h30", "1h,", "1h,,5m", "1,2,3s", "1e3s", "days", "NaN", "inf", "3fortnights"],
    *["P1 D", "1h 30m", " 1h", "1h\n"],
    *["", "0", "PT0S", "-P1D", "−P1D", "++1s", "1h-30m", "P4294967296M", "9223372036854776s"],
]

durations = st.builds(Duration, st.integers(0, 2**32 - 1), st.integers(0, 10**24)).filter(any)
anchors = st.datetimes(timezones=st.just(UTC))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(("text", "saved"), SAVED.items())
def test_a_duration_is_saved_in_one_form(text, saved):
    assert str(parse_half_life(text)) == saved


@pytest.mark.parametrize("text", [*REJECTED, pytest.param("9" * 5000 + "s", id="huge")])
def test_anything_else_is_refused_with_an_example(text):
    with pytest.raises(UsageError, match="Write it as 3d"):
        parse_half_life(text)


def test_never_is_a_half_life():
    assert parse_half_life(" NEVER ") is None


def test_a_timeout_has_a_fixed_length():
    assert [parse_seconds(text) for text in ("P1W", "PT0.5S", "P0M1D")] == [604_800, 0.5, 86_400]
    for text in ("never", "P1M", "1y"):
        with pytest.raises(UsageError):
            parse_seconds(text)


@pytest.mark.parametrize(
    ("anchor", "text", "result"),
    [
        ("2024-01-31", "P1M", "2024-02-29"),
        ("2023-01-31", "P1M", "2023-02-28"),
        ("2024-02-29", "P1Y", "2025-02-28"),
        ("2024-02-29", "P1Y1M", "2025-03-29"),
        ("2023-12-31T23:00", "P2M1DT2H", "2024-03-02T01:00"),
        ("2096-02-29", "P404Y", "2500-02-28"),
    ],
)
def test_months_follow_the_calendar(anchor, text, result):
    duration = parse_half_life(text)
    assert duration.after(utc(anchor)) == utc(result)
    assert duration.seconds_from(utc(anchor)) == (utc(result) - utc(anchor)).total_seconds()


def test_the_calendar_is_that_of_utc():
    anchor = datetime(2024, 2, 1, 1, tzinfo=timezone(timedelta(hours=2)))
    assert parse_half_life("P1M").after(anchor) == utc("2024-02-29T23:00")


def test_beyond_the_date_range_there_is_a_length_but_no_date():
    duration = parse_half_life("8000y")
    assert duration.after(utc("2024-01-01")) is None
    assert duration.seconds_from(utc("2024-01-01")) == 20 * 146_097 * 86_400


@given(durations, anchors)
def test_the_saved_form_reads_back_and_has_a_length(duration, anchor):
    assert parse_half_life(str(duration)) == duration
    assert duration.seconds_from(anchor) > 0
    assert (duration.after(anchor) or anchor) >= anchor


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"PTYMWDHSptmshd0159.,+- µ", "mo", "ns", "12"]), max_size=8).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        duration = parse_half_life(text)
    except UsageError:
        return
    assert parse_half_life(str(duration)) == duration


@pytest.mark.parametrize(
    ("text", "words"), [("P3D", "3 days"), ("P1MT1M", "1 month 1 minute"), ("1h1.5s", "1 hour 1.5 seconds")]
)
def test_a_duration_is_put_in_words(text, words):
    assert parse_half_life(text).in_words() == words
