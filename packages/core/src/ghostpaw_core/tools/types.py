"""The field types that tools share."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated

from ghostpaw_core import clock, limits
from ghostpaw_core.tools.fields import Between, Parser

PAGE_SIZE = 20
_MAX_CURSOR_DIGITS = 12


def _text_parser(limit: int) -> Callable[[object, str], str]:
    return lambda value, field: limits.text(value, field, limit)


def _parse_instant(value: object, field: str) -> datetime:
    return clock.start_of(clock.parse(value, field))


def _parse_id_or_name(value: object, field: str) -> int | str:
    if isinstance(value, int):
        return limits.integer(value, field, 1)
    return limits.text(value, field, limits.TITLE)


def _parse_cursor(value: object, field: str) -> int:
    digits = str(value) or "0"
    if not (digits.isascii() and digits.isdigit() and len(digits) <= _MAX_CURSOR_DIGITS):
        raise limits.invalid_field(field, "must be the nextCursor of an earlier page")
    return int(digits)


Title = Annotated[str, Parser(_text_parser(limits.TITLE), is_text=True)]
Sentence = Annotated[str, Parser(_text_parser(limits.SENTENCE), is_text=True)]
LongText = Annotated[str, Parser(_text_parser(limits.LONG_TEXT), is_text=True)]
Id = Annotated[int, Between(1, limits.MAX_INTEGER)]
# A string of digits stays a string: only the product can tell whether it is a name.
IdOrName = Annotated[int | str, Parser(_parse_id_or_name, is_text=True)]
# A day alone stays a `date`, for the action to take as its start or its end.
When = Annotated[datetime | date, Parser(clock.parse)]
# A day alone is its first instant.
Instant = Annotated[datetime, Parser(_parse_instant)]
Limit = Annotated[int, Between(1, 100)]
Cursor = Annotated[int, Parser(_parse_cursor), "nextCursor of the previous page"]
Scope = Annotated[Sentence, 'A project, "global", or to read "all". Default: the current one']
