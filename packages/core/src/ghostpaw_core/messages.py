"""Sentences that remember their code and values, so that each adapter can word them itself.

The library says `due_at`, a tool `dueAt` and a page “Due”. A sentence that suits all three is a
plain string.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

FOR_PROGRAMS = "for_programs"


class Message(str):
    """The text `template.format(**values)`, which keeps the parts that it was made of.

    A value may be a `FieldName` or another message. Any other value is shown as it is.
    """

    code: str
    template: str
    values: dict[str, Any]

    def __new__(cls, code: str, template: str, /, **values: object) -> "Message":
        return _new_message(template.format(**values), code, template, values)

    def with_text(self, text: str) -> "Message":
        """The same code and values under another text, such as a shortened one."""
        return _new_message(text, self.code, self.template, self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return _new_message, (str(self), self.code, self.template, self.values)


class FieldName(str):
    """A value that names a field of the caller's input, such as `due_at` or `quests[2].title`."""


def term(word: str) -> Message:
    """A word for which the pages may have another. It is its own code."""
    return Message(word, word)


def for_programs(advice: str) -> Message:
    """Advice that only a program can follow. Pages leave it out."""
    return Message(FOR_PROGRAMS, "{advice}", advice=advice)


def join(parts: Iterable[str], separator: str = " ") -> Message:
    """Like `str.join`, which would make plain text of the parts. It skips empty ones."""
    values = {f"part{index}": part for index, part in enumerate(parts) if part}
    template = separator.join("{" + name + "}" for name in values)
    return Message("joined", template, **values)


def reword(
    text: str, name_field: Callable[[str], str], templates: Mapping[str, str] | None = None
) -> str:
    """`text` with each field named by `name_field`, and with the `templates` given by code."""
    if isinstance(text, FieldName):
        return FieldName(name_field(text))
    if not isinstance(text, Message):
        return text
    template = (templates or {}).get(text.code, text.template)
    values = {name: reword(value, name_field, templates) for name, value in text.values.items()}
    return Message(text.code, template, **values)


def fields_in(text: str) -> Iterator[FieldName]:
    """The fields that `text` and the messages inside it name."""
    if isinstance(text, FieldName):
        yield text
    elif isinstance(text, Message):
        for value in text.values.values():
            yield from fields_in(value)


def _new_message(text: str, code: str, template: str, values: dict[str, Any]) -> Message:
    message = str.__new__(Message, text)
    message.code = code
    message.template = template
    message.values = values
    return message
