"""The tool registry. A tool is declared once; its validation, schema and flags follow from that."""

from ghostpaw_core.tools.envelope import (
    Envelope,
    erasure_warnings,
    failure,
    listing,
    no_op,
    ref,
    success,
    suggest,
    to_json,
    warning,
)
from ghostpaw_core.tools.fields import UNLISTED, Between, Parsed
from ghostpaw_core.tools.reply import Reply
from ghostpaw_core.tools.tool import Tool
from ghostpaw_core.tools.types import (
    PAGE_SIZE,
    Cursor,
    Id,
    IdOrName,
    Limit,
    LongText,
    Moment,
    Scope,
    Sentence,
    Title,
    When,
)

__all__ = [
    "PAGE_SIZE",
    "UNLISTED",
    "Between",
    "Cursor",
    "Envelope",
    "Id",
    "IdOrName",
    "Limit",
    "LongText",
    "Moment",
    "Parsed",
    "Reply",
    "Scope",
    "Sentence",
    "Title",
    "Tool",
    "When",
    "erasure_warnings",
    "failure",
    "listing",
    "no_op",
    "ref",
    "success",
    "suggest",
    "to_json",
    "warning",
]
