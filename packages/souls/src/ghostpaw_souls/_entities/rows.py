"""Making a record of a row, so that a plain field needs no code to be loaded."""

import sqlite3
from typing import Any, TypeVar

from ghostpaw_core import clock

T = TypeVar("T")


def record_from_row(record_type: type[T], row: sqlite3.Row, **values: Any) -> T:
    """Each field that `values` doesn't give is the column of its name. `*_at` is a time."""
    for name in record_type.__annotations__:
        if name in values:
            continue
        if name.endswith("_at"):
            values[name] = clock.from_ms(row[name])
        else:
            values[name] = row[name]
    return record_type(**values)
