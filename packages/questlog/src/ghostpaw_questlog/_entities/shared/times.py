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
    if now is None:
        now = clock.now()
    return clock.to_ms(now, "now")


def keep_first_time(stamp: int | None, now: int) -> int:
    """Keep the time at which something first happened, so that doing it again changes nothing."""
    if stamp is None:
        return now
    return stamp


def first_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its first local instant."""
    return clock.to_ms(clock.start_of(check_time(when, field)), field)


def last_ms(when: When, field: str) -> int:
    """A datetime as it is, and a date as its last local instant."""
    return clock.to_ms(clock.end_of(check_time(when, field)), field)


def check_time(when: object, field: str) -> When:
    if not isinstance(when, date):
        raise limits.invalid_field(
            field, f"must be a date or a datetime, not {type(when).__name__}"
        )
    return when


def is_day(when: object) -> bool:
    return isinstance(when, date) and not isinstance(when, datetime)


def check_order(values: Mapping[str, Any], earlier: str, later: str) -> None:
    if _is_reversed(values.get(earlier), values.get(later)):
        problem = Message("out_of_order", "must not come before {other}", other=FieldName(earlier))
        raise limits.invalid_field(later, problem)


def _is_reversed(earlier: int | None, later: int | None) -> bool:
    return earlier is not None and later is not None and later < earlier


def check_span(values: Mapping[str, Any], start: str, end: str) -> None:
    if values.get(end) is not None and values.get(start) is None:
        raise limits.invalid_field(
            end, Message("needs_start", "needs {other}", other=FieldName(start))
        )
    check_order(values, start, end)


def day_of(instant: int, zone: tzinfo | None = None) -> date:
    return clock.from_ms(instant).astimezone(zone or clock.zone()).date()


def whole_day_range(
    start: int, end: int | None = None, zone: tzinfo | None = None
) -> tuple[int, int]:
    """The first and last instants of the local days that a span touches. Midnight ends a day."""
    last_instant = max(start, (end or start) - 1)
    day_start = clock.start_of(day_of(start, zone), zone)
    day_end = clock.end_of(day_of(last_instant, zone), zone)
    return clock.to_ms(day_start), clock.to_ms(day_end)


def range_ms(start: When | None, end: When | None) -> tuple[int, int]:
    """A range of time, open where an end is missing. A date covers its whole local day."""
    first = -limits.MAX_INTEGER
    if start is not None:
        first = first_ms(start, "start")
    last = limits.MAX_INTEGER
    if end is not None:
        last = last_ms(end, "end")
    if last < first:
        raise limits.invalid_field("The end of the range", "must not come before its start")
    return first, last


def keep_stored_order(
    values: dict[str, Any],
    row: sqlite3.Row,
    local_times: Mapping[str, Any],
    earlier: str,
    later: str,
) -> None:
    """Check that two times are still in order once `values` are written to `row`.

    `local_times` are the row's times as read in this zone. Days set in two zones can be in order
    while their stored instants aren't. Then both are added to `values`, to be stored in this zone.
    """
    if earlier not in values and later not in values:
        return
    check_order({**local_times, **values}, earlier, later)
    if _is_reversed(values.get(earlier, row[earlier]), values.get(later, row[later])):
        values.setdefault(earlier, local_times[earlier])
        values.setdefault(later, local_times[later])


def zone_name(zone: tzinfo) -> str | None:
    """The zone's IANA name. None stands for a system zone that has no name."""
    if isinstance(zone, ZoneInfo) and zone.key != "local":
        return zone.key
    return None
