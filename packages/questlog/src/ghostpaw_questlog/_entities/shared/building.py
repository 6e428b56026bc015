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
    arguments = map(values.__getitem__, positional)
    return record(*arguments, **{name: values[name] for name in keywords})


def times_in_ms(record: object, *names: str) -> dict[str, int | None]:
    """The named times of a record, in epoch milliseconds as columns hold them."""
    return {name: to_ms(getattr(record, name)) for name in names}


def extend_record(record: type[R], base: Any, /, **more: Any) -> R:
    """A detail record: all the fields of `base`, and more."""
    return record(**{field.name: getattr(base, field.name) for field in fields(base)}, **more)


def row_to_dict(row: sqlite3.Row | Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(row, sqlite3.Row):
        return row
    # Faster than `dict(row)`, which looks each name up by scanning the columns.
    return dict(zip(row.keys(), row, strict=True))


def fetch_rows_by_id(
    db: sqlite3.Connection, sql: str, ids: Iterable[int], now: int
) -> Iterable[Mapping[str, Any]]:
    """Run a query that takes `:ids` and `:now`. Of two columns of one name, the later counts.

    To get the rows in the order of `ids`, the query must CROSS JOIN from `json_each(:ids)`.
    """
    days.add_sql_functions(db)
    rows = storage.fetch_rows(db, sql, {"ids": storage.json_list(ids), "now": now})
    if not rows:
        return []
    names = rows[0].keys()
    return [dict(zip(names, row, strict=True)) for row in rows]


@cache
def _layout_of(record: Any) -> _Layout:
    declarations = plain_fields(record).items()
    return _Layout(
        positional=[field.name for field in fields(record) if not field.kw_only],
        keywords=[field.name for field in fields(record) if field.kw_only],
        times=[field.name for field in fields(record) if field.name.endswith("_at")],
        loaders=[(name, declared["load"]) for name, declared in declarations if declared["load"]],
    )
