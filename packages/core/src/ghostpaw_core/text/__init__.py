"""Small helpers for showing text."""

import re

# Control characters and bidirectional overrides, which can rewrite a terminal's screen.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Before a capital that follows a small letter or a digit, and at an underscore.
_WORD_BOUNDARY = "(?<=[a-z0-9])(?=[A-Z])|_"


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"


def printable(text: str) -> str:
    """`text` with what a terminal would obey replaced by U+FFFD. Tabs and line ends stay."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def printable_json(text: str) -> str:
    """The same JSON, with what a terminal would obey spelled as an escape."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """`format_count(2, "quest")` is "2 quests"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def kebab_case(name: str) -> str:
    return re.sub(_WORD_BOUNDARY, "-", name).lower()
