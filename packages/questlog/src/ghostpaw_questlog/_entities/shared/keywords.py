"""Keyword arguments and nested inputs, as the library takes them."""

from collections.abc import Collection, Mapping
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.records.keep import KEEP


def without_kept(**values: Any) -> dict[str, Any]:
    """The arguments that were not left at KEEP."""
    return {name: value for name, value in values.items() if value is not KEEP}


def without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def check_field_names(fields: object, known: Collection[str], what: str) -> Mapping[str, Any]:
    """A nested input, once it is sure that no key of it would be ignored."""
    if not isinstance(fields, Mapping):
        raise limits.invalid_field(what, f"must be a mapping, not {type(fields).__name__}")
    for name in fields:
        if name not in known:
            raise limits.unknown_name(f"{what} field", name, known)
    return fields
