"""Checks on single values. Each returns the value to store, or raises an error naming the field."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.messages import FieldName, Message, join
from ghostpaw_core.text import clip

TITLE = 500
SENTENCE = 4_000
LONG_TEXT = 200_000
BATCH = 1_000
IMPORT_BYTES = 256 * 1024 * 1024
# The largest integer that every JSON reader keeps exactly.
MAX_INTEGER = 2**53 - 1
# How much of a refused value an error repeats.
QUOTED_CHARS = 60

T = TypeVar("T")
S = TypeVar("S", bound=str)

# NUL, at which SQLite's functions end a text, and lone surrogates, which UTF-8 can't encode.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Anything but white space and zero-width characters.
_VISIBLE = re.compile(r"[^\s\u200b-\u200f\u2060\ufeff]")


def text(value: object, field: str, limit: int) -> str:
    """Non-blank text of at most `limit` characters, without its outer white space."""
    if not isinstance(value, str):
        raise _wrong_type(field, "text", value)
    if len(value) > limit:
        template = "has {length:,} characters; the limit is {limit:,}"
        raise invalid_field(field, Message("too_long", template, length=len(value), limit=limit))
    if not _VISIBLE.search(value):
        raise invalid_field(field, Message("blank", "must not be blank"))
    if match := _UNSTORABLE.search(value):
        character = "a NUL character" if match[0] == "\0" else "a lone surrogate"
        template = "contains {character} at position {position}"
        problem = Message("unstorable", template, character=character, position=match.start())
        raise invalid_field(field, problem)
    return value.strip()


def optional_text(value: object, field: str, limit: int) -> str | None:
    if value is None:
        return None
    return text(value, field, limit)


def integer(value: object, field: str, low: int = 0, high: int = MAX_INTEGER) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise _wrong_type(field, "a whole number", value)
    _check_range(value, field, low, high)
    return value


def number(
    value: object, field: str, low: float = -MAX_INTEGER, high: float = MAX_INTEGER
) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _wrong_type(field, "a number", value)
    if isinstance(value, float) and not math.isfinite(value):
        raise invalid_field(field, Message("not_finite", "must be a finite number"))
    _check_range(value, field, low, high)
    return float(value)


def choice(value: object, field: str, options: Collection[S]) -> S:
    for option in options:
        if option == value:
            return option
    raise unknown_name(field, value, options)


def batch(values: Iterable[T], field: str) -> list[T]:
    """At most `BATCH` values, as a list. A string is refused: it would be read letter by letter."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise _wrong_type(field, "a list", values)
    items = list(islice(values, BATCH + 1))
    if len(items) > BATCH:
        template = "has more than {limit:,} entries; send them in several calls"
        raise invalid_field(field, Message("too_many", template, limit=BATCH))
    return items


def invalid_field(field: str, problem: str) -> InvalidInputError:
    """The error "<field> <problem>." If `problem` is a message, it gives the code and values."""
    if not isinstance(problem, Message):
        problem = Message("invalid_value", "{problem}", problem=problem)
    template = "{field} " + problem.template + "."
    message = Message(problem.code, template, field=FieldName(field), **problem.values)
    return InvalidInputError(message, details={"field": field})


def unknown_name(what: str, value: object, options: Collection[str]) -> InvalidInputError:
    """The error for a name that isn't among `options`. It offers the nearest one."""
    from difflib import get_close_matches

    name = clip(str(value), QUOTED_CHARS)
    template = "Unknown {what} {name!r}."
    values = {"what": FieldName(what), "name": name}
    if not options:
        return InvalidInputError(
            Message("unknown_name", template, **values), recovery="Leave it out."
        )

    comparable = name.lower() if name.isupper() else name
    [nearest] = get_close_matches(comparable, options, 1, cutoff=0)
    return InvalidInputError(
        Message("unknown_name", template + " Did you mean {nearest!r}?", nearest=nearest, **values),
        recovery=Message("use_one_of", "Use one of: {options}.", options=", ".join(options)),
    )


def missing_fields(fields: Sequence[str]) -> ClarificationError:
    """The question for required fields that were left out."""
    names = join(map(FieldName, fields), " and ")
    question = Message("missing_fields", "What should {fields} be?", fields=names)
    return ClarificationError(question, missing=fields)


def _wrong_type(field: str, expected: str, value: object) -> InvalidInputError:
    template = "must be {expected}, not {actual}"
    problem = Message("wrong_type", template, expected=expected, actual=type(value).__name__)
    return invalid_field(field, problem)


def _check_range(value: float, field: str, low: float, high: float) -> None:
    if not low <= value <= high:
        template = "must be between {low:,} and {high:,}"
        raise invalid_field(field, Message("out_of_range", template, low=low, high=high))
