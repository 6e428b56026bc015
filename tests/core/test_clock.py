from datetime import UTC, date, datetime, timedelta

import pytest

from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError

NINE_IN_BERLIN = datetime(2027, 3, 29, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        "2027-03-29T09:00",
        "2027-03-29 09:00:00",
        "2027-03-29t07:00z",
        1806303600000,
        "1806303600000",
    ],
)
def test_every_spelling_is_the_same_instant(value):
    assert clock.parse(value, "dueAt") == NINE_IN_BERLIN


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (1806303600, "seconds"),
        ("1806303600", "seconds"),
        (1806303600 * 10**9, "nanoseconds"),
        (10**400, "nanoseconds"),
        (-(10**400), "not a time"),
        (float("nan"), "not a time"),
        ("2027-02-30", "not an ISO 8601"),
        ("2027-03-29+02:00", "not an ISO 8601"),
        ("0001-01-01T00:00+09:00", "years"),
        (True, "must be ISO 8601"),
    ],
)
def test_a_wrong_time_is_refused_with_the_cause(value, cause):
    with pytest.raises(InvalidInputError, match=f"dueAt .*{cause}"):
        clock.parse(value, "dueAt")


def test_days_are_local_days():
    day = clock.parse("2027-03-28", "dayAt")
    assert day == date(2027, 3, 28)
    assert clock.end_of(day) - clock.start_of(day) == timedelta(hours=23, milliseconds=-1)
    assert clock.iso(clock.end_of(day)) == "2027-03-28T23:59:59+02:00"


def test_a_naive_datetime_and_an_unknown_zone_are_refused(monkeypatch):
    with pytest.raises(InvalidInputError, match="time zone"):
        clock.now(NINE_IN_BERLIN.replace(tzinfo=None))
    monkeypatch.setenv("GHOSTPAW_TZ", "Europe")
    with pytest.raises(InvalidInputError, match="GHOSTPAW_TZ"):
        clock.zone()


@pytest.mark.parametrize(
    ("span", "name"),
    [
        (timedelta(days=-1), "under a minute"),
        (timedelta(seconds=60), "1 minute"),
        (timedelta(minutes=119), "119 minutes"),
        (timedelta(hours=2), "2 hours"),
        (timedelta(hours=47, minutes=59), "47 hours"),
        (timedelta(hours=71), "2 days"),
    ],
)
def test_a_span_is_rounded_down(span, name):
    assert clock.span_name(span) == name


def test_the_local_date_follows_the_users_zone(monkeypatch):
    monkeypatch.setenv("GHOSTPAW_TZ", "Pacific/Honolulu")
    assert clock.to_local_date(NINE_IN_BERLIN) == date(2027, 3, 28)
