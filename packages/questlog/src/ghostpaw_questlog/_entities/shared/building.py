"""Building records from rows."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ghostpaw_core import storage
from ghostpaw_core.clock import from_ms, to_ms
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.plain_fields import plain_fields

R = TypeVar("R")


class _Layout(NamedTuple):
    """The names of a record's fields, by how each is given or converted."""

    positional: list[str]
    keywords: list[str]
    times: list[str]
    loaders: list[tuple[str, Callable[[Any], Any]]]


def build_record(record: type[R], row: sqlite3.Row | Mapping[str, Any], /, **computed: Any) -> R:
    """A record from the columns named like its fields. Those named `*_at` become datetimes."""
    values = {**row_to_dict(row), **computed}
    positional, keywords, times, loaders = _layout_of(record)  # type: ignore[arg-type]
    for name in times:
        if values[name] is not None:
            values[name] = from_ms(values[name])
    for name, load in loaders:
        values[name] = load(values[name])
    return record(*map(values.__getitem__, positional), **{name: values[name] for name in keywords})


def times_in_ms(record: object, *names: str) -> dict[str, int | None]:
    """A record's times as this zone has them, in the form of columns."""
    return {name: to_ms(getattr(record, name)) for name in names}


def extend_record(record: type[R], base: Any, /, **more: Any) -> R:
    """A detail record: all the fields of `base`, and more."""
    return record(**{field.name: getattr(base, field.name) for field in fields(base)}, **more)


def row_to_dict(row: sqlite3.Row | Mapping[str, Any]) -> Mapping[str, Any]:
    # `dict(row)` looks each name up by scanning the columns.
    return dict(zip(row.keys(), row, strict=True)) if isinstance(row, sqlite3.Row) else row


def fetch_rows_by_id(
    db: sqlite3.Connection, sql: str, ids: Iterable[int], now: int
) -> Iterable[Mapping[str, Any]]:
    days.add_sql_functions(db)
    # CROSS JOIN fixes the loop order, so rows come back in the order of `ids`.
    found = storage.rows(db, sql, {"ids": storage.json_list(ids), "now": now})
    names = found[0].keys() if found else []
    # Of two columns of one name, the later counts.
    return [dict(zip(names, row, strict=True)) for row in found]


@cache
def _layout_of(record: Any) -> _Layout:
    declarations = plain_fields(record).items()
    return _Layout(
        positional=[field.name for field in fields(record) if not field.kw_only],
        keywords=[field.name for field in fields(record) if field.kw_only],
        times=[field.name for field in fields(record) if field.name.endswith("_at")],
        loaders=[(name, declared["load"]) for name, declared in declarations if declared["load"]],
    )
