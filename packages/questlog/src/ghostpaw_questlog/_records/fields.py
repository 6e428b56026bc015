"""Each input field's check, which gives the value of its column."""

import sqlite3
from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, get_args

from ghostpaw_core import clock, limits
from ghostpaw_questlog._records import days, reminders
from ghostpaw_questlog._records.results import CatchUp

When = datetime | date
Seconds = int | timedelta

DEFAULT_PRIORITY = 2
_MAX_SECONDS = 100 * 366 * 86_400

_Check = Callable[[Any, str], Any]


def first_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its first local instant."""
    return clock.to_ms(clock.start_of(checked_time(when, field)), field)


def last_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its last local instant."""
    return clock.to_ms(clock.end_of(checked_time(when, field)), field)


def checked_time(when: object, field: str) -> When:
    if not isinstance(when, date):
        raise limits.invalid(field, f"must be a date or a datetime, not {type(when).__name__}")
    return when


def is_day(when: object) -> bool:
    return isinstance(when, date) and not isinstance(when, datetime)


def seconds(value: Seconds, field: str, low: int = 0) -> int:
    whole = round(value.total_seconds()) if isinstance(value, timedelta) else value
    return limits.integer(whole, field, low, _MAX_SECONDS)


def optional_ms(value: Seconds | None, field: str) -> int | None:
    return None if value is None else seconds(value, field) * 1000


def _offset(value: Seconds, field: str) -> int:
    return seconds(value, field, -_MAX_SECONDS)


def _short(value: object, field: str) -> str:
    return limits.text(value, field, limits.TITLE)


def _long(value: object, field: str) -> str:
    return limits.text(value, field, limits.LONG_TEXT)


def _flag(value: object, field: str) -> int:
    if not isinstance(value, bool):
        raise limits.invalid(field, f"must be true or false, not {type(value).__name__}")
    return int(value)


_REQUIRED: dict[str, _Check] = {
    "title": _short,
    "objective": _long,
    "outcome": _long,
    "note": _long,
    "kind": _short,
    "name": _short,
    "priority": lambda value, field: limits.integer(value, field, 0, 4),
    "all_day": _flag,
    "after_completion": _flag,
    "catch_up": lambda value, field: limits.choice(value, field, get_args(CatchUp)),
}
_CLEARABLE: dict[str, _Check] = {
    "details": _long,
    "description": _long,
    "assignee": _short,
    "author": _short,
    "external_id": lambda value, field: limits.text(value, field, limits.SENTENCE),
    "quantity": lambda value, field: limits.number(value, field, 0),
    "questline_id": limits.integer,
    "starts_at": first_ms,
    "not_before_at": first_ms,
    "scheduled_start_at": first_ms,
    "due_at": last_ms,
    "scheduled_end_at": last_ms,
    "estimate_seconds": seconds,
    "reminders": reminders.to_column,
    "not_before_offset_seconds": _offset,
    "due_offset_seconds": _offset,
    "scheduled_start_offset_seconds": _offset,
    "scheduled_end_offset_seconds": _offset,
}


def checked(field: str, value: Any) -> Any:
    if field in _REQUIRED:
        return _REQUIRED[field](value, field)
    return None if value is None else _CLEARABLE[field](value, field)


def columns(values: Mapping[str, Any]) -> dict[str, Any]:
    stored = {field: checked(field, value) for field, value in values.items()}
    # A moment stays that moment in any zone, even if it is a midnight here.
    moments = (name for name in ("not_before_at", "starts_at") if name in values)
    return stored | {days.zone_column(name): None for name in moments if not is_day(values[name])}


def check_order(values: Mapping[str, Any], earlier: str, later: str) -> None:
    first, second = values.get(earlier), values.get(later)
    if first is not None and second is not None and second < first:
        raise limits.invalid(later, f"must not come before {earlier}")


def check_span(values: Mapping[str, Any], start: str, end: str) -> None:
    if values.get(end) is not None and values.get(start) is None:
        raise limits.invalid(end, f"needs {start}")
    check_order(values, start, end)


def day_of(instant: int, zone: tzinfo | None = None) -> date:
    return clock.from_ms(instant).astimezone(zone or clock.zone()).date()


def whole_days(start: int, end: int | None = None, zone: tzinfo | None = None) -> tuple[int, int]:
    """The first and last instants of the local days that a span touches. Midnight ends a day."""
    first, last = day_of(start, zone), day_of(max(start, (end or start) - 1), zone)
    return clock.to_ms(clock.start_of(first, zone)), clock.to_ms(clock.end_of(last, zone))


def span(start: When | None, end: When | None) -> tuple[int, int]:
    """A range of time, open where an end is missing. A date covers its whole local day."""
    first = -limits.MAX_INTEGER if start is None else first_ms(start, "start")
    last = limits.MAX_INTEGER if end is None else last_ms(end, "end")
    if last < first:
        raise limits.invalid("The end of the range", "must not come before its start")
    return first, last


def keep_stored_order(
    values: dict[str, Any], row: sqlite3.Row, seen: Mapping[str, Any], earlier: str, later: str
) -> None:
    """Check the order of two times after a change. `seen` has them as this zone did before it.

    Days from two zones can be in order while their instants aren't. Then both are stored anew.
    """
    if earlier in values or later in values:
        check_order({**seen, **values}, earlier, later)
        first, second = (values.get(name, row[name]) for name in (earlier, later))
        if first is not None and second is not None and second < first:
            values |= {name: values.get(name, seen[name]) for name in (earlier, later)}
