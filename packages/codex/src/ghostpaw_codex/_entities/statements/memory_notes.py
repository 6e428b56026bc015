"""A note of Claude Code's auto-memory, whose rule, reason and use make sense only together."""

import re
from collections.abc import Mapping

from ghostpaw_core.text import one_line

_NOTE_TYPES = ("user", "feedback", "project", "reference")
_SENTENCE_ENDS = tuple(".!?:;。！？：")
# The stars of `**Why:**`, but not those of `src/**/*.ts` or in a code span.
_BOLD = re.compile(r"(`[^`]*`)|(?<![\w/*])\*\*(?=\w)([^*]+)\*\*")
_HEADING = re.compile(r"^#{1,6} +(.*?):?$", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BLOCK_SCALAR_MARK = re.compile(r"^[|>][+-]? ")


def is_memory_note(fields: Mapping[str, str]) -> bool:
    """`fields` are the front matter's."""
    return "name" in fields and "description" in fields and fields.get("type") in _NOTE_TYPES


def join_note(description: str, body: str) -> str:
    """The whole note on one line, after its description unless it repeats that."""
    body = _HEADING.sub(r"\1:", _COMMENT.sub("", body))
    text = one_line(_BOLD.sub(lambda match: match[1] or match[2], body))
    description = _BLOCK_SCALAR_MARK.sub("", description)
    if description.rstrip(".").casefold() in text.casefold():
        return text
    if text and not description.endswith(_SENTENCE_ENDS):
        description += "."
    return f"{description} {text}".strip()
