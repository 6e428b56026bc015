from datetime import UTC, date, datetime, timedelta

import pytest

from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import scope

NINE_IN_BERLIN = datetime(2027, 3, 29, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelled",
    [
        "2027-03-29T09:00",
        "2027-03-29 09:00:00",
        "2027-03-29t07:00z",
        1806303600000,
        "1806303600000",
    ],
)
def test_every_spelling_is_the_same_instant(spelled):
    assert clock.parse(spelled, "dueAt") == NINE_IN_BERLIN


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


def test_the_current_scope_is_the_default_for_reads_and_writes(db, monkeypatch):
    assert (scope.for_writing(db, None), scope.for_reading(db, None)) == (None, None)
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    assert (scope.for_writing(db, None), scope.for_reading(db, None)) == ("shop", "shop")
    assert (scope.for_writing(db, "Global"), scope.for_reading(db, "all")) == (None, None)
    with pytest.raises(InvalidInputError, match="for reading"):
        scope.for_writing(db, "all")


def test_folders_with_one_name_are_different_scopes(db, tmp_path, monkeypatch):
    first, second = (scope.for_writing(db, str(tmp_path / parent / "app")) for parent in "ab")
    assert first != second
    assert first.startswith("app-")
    assert scope.for_writing(db, first) == first
    (tmp_path / "a" / "app").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a" / "app")
    assert scope.for_reading(db, ".") == first
