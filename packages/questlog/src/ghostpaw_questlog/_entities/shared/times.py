"""Times as callers give them, and as the epoch milliseconds that are stored."""

import sqlite3
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from ghostpaw_core import clock, limits
from ghostpaw_core.messages import FieldName, Message

# Processes' clocks may differ by this much. A stamp further ahead was made by a wrong clock.
CLOCK_SKEW_MS = 300_000

When = datetime | date


def now_ms(now: datetime | None) -> int:
    """`now`, or the present, in epoch milliseconds."""
    return clock.to_ms(clock.now() if now is None else now, "now")


def keep_first_time(stamp: int | None, now: int) -> int:
    """Keep the time at which something first happened, so that doing it again changes nothing."""
    return now if stamp is None else stamp


def first_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its first local instant."""
    return clock.to_ms(clock.start_of(check_time(when, field)), field)


def last_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its last local instant."""
    return clock.to_ms(clock.end_of(check_time(when, field)), field)


def check_time(when: object, field: str) -> When:
    if not isinstance(when, date):
        raise limits.invalid(field, f"must be a date or a datetime, not {type(when).__name__}")
    return when


def is_day(when: object) -> bool:
    return isinstance(when, date) and not isinstance(when, datetime)


def check_order(values: Mapping[str, Any], earlier: str, later: str) -> None:
    first, second = values.get(earlier), values.get(later)
    if first is not None and second is not None and second < first:
        raise limits.invalid(
            later, Message("out_of_order", "must not come before {other}", other=FieldName(earlier))
        )


def check_span(values: Mapping[str, Any], start: str, end: str) -> None:
    if values.get(end) is not None and values.get(start) is None:
        raise limits.invalid(end, Message("needs_start", "needs {other}", other=FieldName(start)))
    check_order(values, start, end)


def day_of(instant: int, zone: tzinfo | None = None) -> date:
    return clock.from_ms(instant).astimezone(zone or clock.zone()).date()


def whole_day_range(
    start: int, end: int | None = None, zone: tzinfo | None = None
) -> tuple[int, int]:
    """The first and last instants of the local days that a span touches. Midnight ends a day."""
    first, last = day_of(start, zone), day_of(max(start, (end or start) - 1), zone)
    return clock.to_ms(clock.start_of(first, zone)), clock.to_ms(clock.end_of(last, zone))


def range_ms(start: When | None, end: When | None) -> tuple[int, int]:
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


def zone_name(zone: tzinfo) -> str | None:
    """The zone's IANA name. None stands for a system zone that has no name."""
    return zone.key if isinstance(zone, ZoneInfo) and zone.key != "local" else None
