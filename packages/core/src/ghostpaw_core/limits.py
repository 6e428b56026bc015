"""Checks on single values. Each returns the value to store, or raises an error naming the field."""

import math
import re
from collections.abc import Collection, Iterable
from itertools import islice
from typing import TypeVar

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip

TITLE = 500
SENTENCE = 4_000
LONG_TEXT = 200_000
BATCH = 1_000
IMPORT_BYTES = 256 * 1024 * 1024
# The largest integer that every JSON reader keeps exactly.
MAX_INTEGER = 2**53 - 1

T = TypeVar("T")
S = TypeVar("S", bound=str)

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")


def text(value: object, field: str, limit: int) -> str:
    """Non-blank text of at most `limit` characters, without its outer white space."""
    if not isinstance(value, str):
        raise invalid(field, f"must be text, not {type(value).__name__}")
    if len(value) > limit:
        raise invalid(field, f"has {len(value):,} characters; the limit is {limit:,}")
    if not _VISIBLE.search(value):
        raise invalid(field, "must not be blank")
    if found := _UNSTORABLE.search(value):
        what = "a NUL character" if found[0] == "\0" else "a lone surrogate"
        raise invalid(field, f"contains {what} at position {found.start()}")
    return value.strip()


def optional_text(value: object, field: str, limit: int) -> str | None:
    return None if value is None else text(value, field, limit)


def integer(value: object, field: str, low: int = 0, high: int = MAX_INTEGER) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise invalid(field, f"must be a whole number, not {type(value).__name__}")
    if not low <= value <= high:
        raise invalid(field, f"must be between {low:,} and {high:,}")
    return value


def number(
    value: object, field: str, low: float = -MAX_INTEGER, high: float = MAX_INTEGER
) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise invalid(field, f"must be a number, not {type(value).__name__}")
    if isinstance(value, float) and not math.isfinite(value):
        raise invalid(field, "must be a finite number")
    if not low <= value <= high:
        raise invalid(field, f"must be between {low:,} and {high:,}")
    return float(value)


def choice(value: object, field: str, options: Collection[S]) -> S:
    for option in options:
        if option == value:
            return option
    raise unknown(field, value, options)


def batch(values: Iterable[T], field: str) -> list[T]:
    """At most `BATCH` values, as a list. A string is refused: it would be read letter by letter."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise invalid(field, f"must be a list, not {type(values).__name__}")
    items = list(islice(values, BATCH + 1))
    if len(items) > BATCH:
        raise invalid(field, f"has more than {BATCH:,} entries; send them in several calls")
    return items


def invalid(field: str, problem: str) -> InvalidInputError:
    return InvalidInputError(f"{field} {problem}.", details={"field": field})


def unknown(what: str, value: object, options: Collection[str]) -> InvalidInputError:
    """The error for a name that isn't among `options`. It offers the nearest one."""
    from difflib import get_close_matches

    shown = clip(str(value), 60)
    nearest = get_close_matches(shown.lower() if shown.isupper() else shown, options, 1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InvalidInputError(
        f"Unknown {what} {shown!r}.{hint}",
        recovery=f"Use one of: {', '.join(options)}." if options else "Leave it out.",
    )
