"""Checks of single values. Each takes a value and its field's name, and returns what is stored."""

from datetime import timedelta

from ghostpaw_core import limits

Seconds = int | timedelta

DEFAULT_PRIORITY = 2
_LOWEST_PRIORITY = 4
_MAX_SECONDS = 100 * 366 * 86_400


def check_short_text(value: object, field: str) -> str:
    return limits.text(value, field, limits.TITLE)


def check_long_text(value: object, field: str) -> str:
    return limits.text(value, field, limits.LONG_TEXT)


def check_optional_name(value: object, field: str) -> str | None:
    """An assignee or an author."""
    return limits.optional_text(value, field, limits.TITLE)


def check_external_id(value: object, field: str) -> str:
    return limits.text(value, field, limits.SENTENCE)


def check_priority(value: object, field: str) -> int:
    return limits.integer(value, field, 0, _LOWEST_PRIORITY)


def check_flag(value: object, field: str) -> int:
    if not isinstance(value, bool):
        raise limits.invalid_field(field, f"must be true or false, not {type(value).__name__}")
    return int(value)


def check_seconds(value: Seconds, field: str, low: int = 0) -> int:
    if isinstance(value, timedelta):
        value = round(value.total_seconds())
    return limits.integer(value, field, low, _MAX_SECONDS)


def check_offset(value: Seconds, field: str) -> int:
    """Seconds that may be negative."""
    return check_seconds(value, field, -_MAX_SECONDS)


def optional_length_ms(value: Seconds | None, field: str) -> int | None:
    if value is None:
        return None
    return check_seconds(value, field) * 1000
