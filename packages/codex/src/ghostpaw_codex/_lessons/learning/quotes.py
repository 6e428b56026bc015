"""Checking a proposal's quote against its turn."""

import sqlite3
import unicodedata

from ghostpaw_codex._lessons.learning.repeats import split_words
from ghostpaw_core import limits
from ghostpaw_core.hooks.prompts import read_prompt

# One word, such as "yes", is in too many turns to show anything.
_FEWEST_WORDS = 2
_QUOTABLE_FIELDS = ("typed", "subject", "pasted", "reply")


def check_quote(value: object, turn: sqlite3.Row) -> str:
    """The quote on one line. Only its spacing may differ from the turn's."""
    quote = " ".join(limits.text(value, "quote", limits.SENTENCE).split())
    if len(split_words(quote)) < _FEWEST_WORDS:
        raise limits.invalid_field("quote", f"must have at least {_FEWEST_WORDS} words")
    if not any(_contains(turn[field], quote) for field in _QUOTABLE_FIELDS):
        raise limits.invalid_field("quote", f"is not in turn {turn['id']}, word for word")
    return quote


def was_typed(quote: str, turn: sqlite3.Row) -> bool:
    # An answer may be an option that the agent offered, and transcripts don't say.
    if turn["kind"] == "answer":
        return False
    # This leaves out the pastes that no client marked: code, quotations and a program's output.
    return _contains(" ".join(read_prompt(turn["typed"]).sentences), quote)


def _contains(text: str, quote: str) -> bool:
    return _drop_spacing(quote) in _drop_spacing(text)


def _drop_spacing(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())
