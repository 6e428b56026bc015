"""The limits on the length of the texts that arrive from another copy.

A file may hold longer texts than a tool takes, as those adopted from an npm package. So an export
or an `--all` file lists their digests in its header, and they pass. A team's file gets no such
exception.
"""

import sqlite3
from collections.abc import Iterable, Set
from hashlib import blake2b
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tables import TableLayout
from ghostpaw_core.storage import fetch_value
from ghostpaw_core.text.secrets import MASK
from ghostpaw_core.tools.envelope import Json

HEADER_KEY = "longTexts"
# A file of an earlier format doesn't list its long texts, so any of them may have been stored.
_FIRST_FORMAT_WITH_LIST = 3
_DIGEST_BYTES = 8
# Beyond this, a joined text counts as one text.
_MOST_JOINED_CHARS = 5 * limits.LONG_TEXT


class LongTextAllowance(NamedTuple):
    """Which of a file's texts may be over their limit. By default, none."""

    digests: Set[str] = frozenset()
    covers_all: bool = False

    def covers(self, text: str) -> bool:
        return self.covers_all or _digest(text) in self.digests


NO_ALLOWANCE = LongTextAllowance()


def read_allowance(header: Json) -> LongTextAllowance:
    """From the checked header of an export or an `--all` file."""
    if header["version"] < _FIRST_FORMAT_WITH_LIST:
        return LongTextAllowance(covers_all=True)
    digests = header.get(HEADER_KEY, [])
    if not isinstance(digests, list) or not all(isinstance(digest, str) for digest in digests):
        raise limits.invalid_field(HEADER_KEY, "must be a list of texts")
    return LongTextAllowance(frozenset(digests))


def digest_long_texts(entries: Iterable[Entry]) -> set[str]:
    """What a header must list for these entries."""
    return {_digest(text) for entry in entries for _, text in find_long_texts(entry)}


def find_long_texts(entry: Entry) -> set[tuple[str, str]]:
    """The column and the text of each of the entry's texts that is over its column's limit."""
    layout = entry.layout
    long_texts = set()
    for column, text in entry.list_texts():
        limit = layout.text_columns[column]
        if len(text) <= limit:
            continue
        for part in _split_joined_text(layout, column, text):
            # A mask may be longer than the secret that it replaced.
            if len(part.replace(MASK, "*")) > limit:
                long_texts.add((column, part))
    return long_texts


def is_stored(db: sqlite3.Connection, layout: TableLayout, column: str, text: str) -> bool:
    """Whether any row has the text in that column, as a soul's versions each repeat its traits."""
    sql = f"SELECT 1 FROM {layout.spec.name} WHERE instr({column}, ?) LIMIT 1"
    return bool(fetch_value(db, sql, (text,)))


def too_long_error(entry: Entry, column: str, text: str) -> InvalidInputError:
    layout = entry.layout
    problem = f"has {len(text):,} characters; the limit is {layout.text_columns[column]:,}"
    error = limits.invalid_field(layout.columns[column].json_name, problem)
    error.details["line"] = entry.line
    return error


def _split_joined_text(layout: TableLayout, column: str, text: str) -> list[str]:
    separator = layout.spec.joined_by.get(column)
    if separator is None or len(text) > _MOST_JOINED_CHARS:
        return [text]
    return text.split(separator)


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=_DIGEST_BYTES).hexdigest()
