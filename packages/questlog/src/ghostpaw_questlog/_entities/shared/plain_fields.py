"""A plain field is one that callers set, and that is stored in the column of its name.

It is declared once, as its record's attribute:

    estimate_seconds: int | None = field(metadata=plain(check_seconds))

Writes and imports check it by that declaration, and `inspect` shows it. A repeatable gives its
quests the fields that both declare. Exports and sync carry every column anyway.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from typing import Any

from ghostpaw_questlog._entities.shared import days

Check = Callable[[Any, str], Any]


def plain(
    check: Check, *, required: bool = False, load: Callable[[Any], Any] | None = None
) -> dict[str, Any]:
    """The metadata of a plain field. None clears the field, unless it is `required`.

    `check` turns a caller's value into the column's, or refuses it. `load` turns the column's
    value into the attribute's, where the two differ.
    """
    return {"check": check, "required": required, "load": load}


@cache
def plain_fields(record: Any) -> dict[str, Mapping[str, Any]]:
    """The declarations of a record class, by the field's name."""
    return {field.name: field.metadata for field in fields(record) if field.metadata}


def to_column(record: Any, name: str, value: Any) -> Any:
    """Check a caller's value for one plain field of the class `record`."""
    declaration = plain_fields(record)[name]
    if value is None and not declaration["required"]:
        return None
    return declaration["check"](value, name)


def to_columns(record: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Check a caller's values for plain fields of the class `record`."""
    columns = {name: to_column(record, name, value) for name, value in values.items()}
    return columns | days.zone_columns_of_moments(values)


def check_columns(record: Any, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Check the columns that an importer has filled in itself.

    Times and fields with a `load` are left out, as their checks take another form of the value.
    """
    return {
        name: to_column(record, name, columns[name])
        for name, declaration in plain_fields(record).items()
        if name in columns and not declaration["load"] and not name.endswith("_at")
    }
