"""The tool registry. A tool is declared once; its validation, schema and flags follow from that."""

from ghostpaw_core.tools.envelope import (
    Envelope,
    failure,
    list_reply,
    no_op,
    ref,
    success,
    suggest,
    to_json,
    warning,
)
from ghostpaw_core.tools.fields import UNLISTED, Between, Parser
from ghostpaw_core.tools.reply import WriteReply
from ghostpaw_core.tools.tool import Tool
from ghostpaw_core.tools.types import (
    PAGE_SIZE,
    Cursor,
    Id,
    IdOrName,
    Instant,
    Limit,
    LongText,
    Scope,
    Sentence,
    Title,
    When,
)
from ghostpaw_core.tools.warnings import erasure_warnings

__all__ = [
    "PAGE_SIZE",
    "UNLISTED",
    "Between",
    "Cursor",
    "Envelope",
    "Id",
    "IdOrName",
    "Instant",
    "Limit",
    "LongText",
    "Parser",
    "Scope",
    "Sentence",
    "Title",
    "Tool",
    "When",
    "WriteReply",
    "erasure_warnings",
    "failure",
    "list_reply",
    "no_op",
    "ref",
    "success",
    "suggest",
    "to_json",
    "warning",
]
