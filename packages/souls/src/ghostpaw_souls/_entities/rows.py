"""Making a record of a row, so that a plain field needs no code to be loaded."""

import sqlite3
from typing import Any, TypeVar

from ghostpaw_core import clock

T = TypeVar("T")


def record_from_row(record_type: type[T], row: sqlite3.Row, **values: Any) -> T:
    """Fields that `values` lacks come from the column of the same name. `*_at` become datetimes."""
    for name in record_type.__annotations__:
        if name in values:
            continue
        if name.endswith("_at"):
            values[name] = clock.from_ms(row[name])
        else:
            values[name] = row[name]
    return record_type(**values)
