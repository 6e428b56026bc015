"""Storing a day, so that it is the same calendar day in every zone.

It is stored as its first or last instant in the writer's zone, beside that zone's offset. Reading
moves it to the same day in the reader's zone.
"""

import sqlite3
from collections.abc import Mapping
from datetime import date, timedelta, tzinfo
from functools import lru_cache
from typing import Any

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import StorageError
from ghostpaw_questlog._entities.shared.times import is_day

_HOUR_MS = 3_600_000
# No two zones lie further apart, so reading moves no time by more.
WIDEST_SHIFT_MS = 27 * _HOUR_MS
# Every zone's days begin on a quarter of an hour.
_QUARTER_MS = 900_000
_FIRST_DAY = date(1970, 1, 1)
_STARTS = ("not_before_at", "starts_at", "scheduled_start_at")
_ENDS = ("due_at", "scheduled_end_at")


def zone_column(time_column: str) -> str:
    return time_column.removesuffix("_at") + "_zone"


def zone_columns_for(values: Mapping[str, Any]) -> dict[str, int | None]:
    """The offset to store beside each of the times among `values`."""
    offsets: dict[str, int | None] = {}
    for name, instant in values.items():
        if name not in _STARTS and name not in _ENDS:
            continue
        if instant is None:
            offsets[zone_column(name)] = None
        elif name in _ENDS:
            # A day's last instant is one millisecond before midnight.
            offsets[zone_column(name)] = _offset_at_edge(instant + 1)
        else:
            offsets[zone_column(name)] = _offset_at_edge(instant)
    return offsets


def zone_columns_of_moments(values: Mapping[str, Any]) -> dict[str, None]:
    """A start that was given as a moment gets no offset, so it stays that moment in any zone."""
    return {
        zone_column(name): None
        for name in ("not_before_at", "starts_at")
        if name in values and not is_day(values[name])
    }


def start_sql(column: str) -> str:
    """SQL for a time from which something may begin, as the reader has it."""
    zone = zone_column(column)
    return f"iif({zone} IS NULL, {column}, questlog_day_edge({column}, {zone}))"


def end_sql(column: str) -> str:
    """SQL for a time by which something is due, as the reader has it."""
    moved = f"questlog_day_edge({column} + 1, {zone_column(column)}) - 1"
    return f"iif(({column} + 1) % {_QUARTER_MS} = 0, {moved}, {column})"


def slot_sql(column: str) -> str:
    """SQL for the start or the end of the slot of the quest `q`, as the reader has it."""
    to_midnight_ms = 0
    if column == "q.scheduled_end_at":
        to_midnight_ms = 1
    zone = zone_column(column)
    moved = f"questlog_day_edge({column} + {to_midnight_ms}, {zone}) - {to_midnight_ms}"
    return f"iif(q.all_day AND (q.scheduled_end_at + 1) % {_QUARTER_MS} = 0, {moved}, {column})"


def add_sql_functions(db: sqlite3.Connection) -> None:
    """Give a connection the functions that such SQL calls, unless it has them."""
    try:
        storage.execute(db, "SELECT questlog_rezoned(NULL, NULL)")
    except StorageError:
        db.create_function("questlog_day_edge", 2, _day_edge_for_reader)
        db.create_function("questlog_rezoned", 2, _move_to_readers_zone)


def move_to_zone(instant: int, source: tzinfo, target: tzinfo) -> int:
    """The instant at which the clocks of `target` show what those of `source` show at `instant`."""
    if source is target:
        return instant
    wall = clock.from_ms(instant).astimezone(source)
    # Where a clock change skips midnight, the day begins at one.
    if clock.start_of(wall.date(), source).timestamp() == wall.timestamp():
        return _first_instant(wall.date(), target)
    return round(wall.replace(tzinfo=target).timestamp() * 1000)


def _offset_at_edge(edge: int) -> int | None:
    """The local offset in seconds just before `edge`, or None if that is no zone's midnight."""
    if edge % _QUARTER_MS:
        return None
    offset = clock.to_local(clock.from_ms(edge - 1)).utcoffset() or timedelta()
    return offset // timedelta(seconds=1)


def _day_edge_for_reader(edge: int, offset: int | None) -> int:
    return _day_edge(edge, offset, clock.zone())


def _move_to_readers_zone(instant: int | None, zone_name: str | None) -> int | None:
    if instant is None:
        return None
    return move_to_zone(instant, clock.zone(zone_name), clock.zone())


@lru_cache(maxsize=4096)
def _day_edge(edge: int, offset: int | None, zone: tzinfo) -> int:
    """Where `edge` was a midnight at `offset`, that midnight in `zone`. Else it stays."""
    if offset is None or abs(offset) * 1000 >= clock.DAY_MS:
        return edge
    days, past_midnight = divmod(edge + offset * 1000, clock.DAY_MS)
    if past_midnight:
        return edge
    return _first_instant(_FIRST_DAY + timedelta(days), zone)


def _first_instant(day: date, zone: tzinfo) -> int:
    return round(clock.start_of(day, zone).timestamp() * 1000)
