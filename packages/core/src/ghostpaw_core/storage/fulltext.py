"""Full-text search on stock FTS5, so that any SQLite tool can read and write the file.

FTS5 indexes the raw columns, which gives stemming and snippets. What its tokenizer can't see (the
parts of `getUserById`, single Chinese characters, Russian stems) goes into a `terms` column.
So does each tail of a compound, behind a mark: a word is inside the compound if a tail starts so.
"""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from ghostpaw_core.storage.queries import execute, execute_many, rows
from ghostpaw_core.text.words import (
    STOP_WORDS,
    character_pairs,
    compounds,
    is_unspaced,
    split_identifiers,
    stem,
    words,
)

# With + and # as letters, C, C++ and C# are three words.
TOKENIZER = "porter unicode61 remove_diacritics 2 tokenchars '+#' categories 'L* N* Co M*'"

_HIDES_WORDS = re.compile(r"[^\0-\x7f]|[+#]|[a-z0-9][A-Z]|[A-Z][A-Z][a-z]")
_TAIL_MARK = "++"
_SHORTEST_PART = 4
# What would stand before a part this near the start is a prefix, such as "un" or "dis".
_SHORTEST_HEAD = 4


@dataclass(frozen=True)
class FullText:
    """The index `<table>_fts` over `columns` and then `terms`. The table has an integer `id`."""

    table: str
    columns: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.table}_fts"

    @property
    def ddl(self) -> str:
        """The index and the triggers that keep it, for a migration."""
        indexed = (*self.columns, "terms")
        names = ", ".join(indexed)
        new, old = (", ".join(f"{side}.{name}" for name in indexed) for side in ("new", "old"))
        add = f"INSERT INTO {self.name} (rowid, {names}) VALUES (new.id, {new});"
        remove = (
            f"INSERT INTO {self.name} ({self.name}, rowid, {names}) "
            f"VALUES ('delete', old.id, {old});"
        )
        return f"""
            CREATE VIRTUAL TABLE {self.name} USING fts5(
                {names}, content='{self.table}', content_rowid='id', tokenize="{TOKENIZER}");
            CREATE TRIGGER {self.name}_insert AFTER INSERT ON {self.table} BEGIN {add} END;
            CREATE TRIGGER {self.name}_delete AFTER DELETE ON {self.table} BEGIN {remove} END;
            CREATE TRIGGER {self.name}_update AFTER UPDATE OF {names} ON {self.table}
                BEGIN {remove} {add} END;
        """

    def rebuild(self, db: sqlite3.Connection) -> None:
        execute(db, f"INSERT INTO {self.name} ({self.name}) VALUES ('rebuild')")

    def stale_terms(self, db: sqlite3.Connection) -> list[tuple[str, int]]:
        """The right `terms` and the id of each row that was written without them."""
        stored = rows(db, f"SELECT id, terms, {', '.join(self.columns)} FROM {self.table}")
        fresh = ((extra_terms(*found[2:]), found) for found in stored)
        return [(terms, found["id"]) for terms, found in fresh if terms != found["terms"]]

    def refresh_terms(self, db: sqlite3.Connection) -> None:
        execute_many(db, f"UPDATE {self.table} SET terms = ? WHERE id = ?", self.stale_terms(db))


def extra_terms(*texts: str | None) -> str:
    """The value of a row's `terms` column. For plain English it is empty."""
    terms: list[str] = []
    for text in texts:
        if text and _HIDES_WORDS.search(text):
            for chunk in filter(_HIDES_WORDS.search, text.split()):
                whole, parts = words(chunk), words(split_identifiers(chunk))
                terms += _tokens(parts) + _tokens(word for word in whole if word not in parts)
        for word in compounds(text or ""):
            starts = (0, *range(_SHORTEST_HEAD, len(word) - _SHORTEST_PART + 1))
            terms += (_TAIL_MARK + word[start:] for start in starts)
    return " ".join(terms)


def match_all(query: str) -> str | None:
    """An FTS5 query for rows that have every word of `query`; None if it has no words.

    Stop words count only if there is nothing else. `auth.py` must stand together as it does there.
    """
    chunks = [chunk for chunk in query.split() if words(chunk)]
    telling = [chunk for chunk in chunks if not STOP_WORDS.issuperset(words(chunk))]
    clauses = (clause for chunk in telling or chunks for clause in _clauses(chunk))
    return " AND ".join(dict.fromkeys(clauses)) or None


def match_any(query: str) -> str | None:
    """An FTS5 query for rows that have any word of `query`; None if it has no words."""
    found = [*words(query), *words(split_identifiers(query))]
    telling = [word for word in found if word not in STOP_WORDS] or found
    pieces = (
        piece
        for word in telling
        for piece in (character_pairs(word) if is_unspaced(word) else [word])
    )
    spellings = (each for piece in pieces for each in (_phrase(_tokens([piece])), *_inside(piece)))
    return " OR ".join(dict.fromkeys(spellings)) or None


def _inside(word: str) -> list[str]:
    """The query for the word as a part of a compound, if it can be one."""
    can_be = len(word) >= _SHORTEST_PART and word.isascii() and word.isalpha()
    return [f'"{_TAIL_MARK}{word}"*'] if can_be and word not in STOP_WORDS else []


def _clauses(chunk: str) -> list[str]:
    whole, parts = words(chunk), words(split_identifiers(chunk))
    if not chunk.isascii() and any(map(is_unspaced, whole)):
        return [_phrase(_tokens([word])) for word in whole]
    if len(whole) > 1 and whole[-1] == "s":
        whole, parts = whole[:-1], parts[:-1] or parts
    # The unstemmed spelling matches in the raw column, which lets FTS5 highlight it.
    spellings = dict.fromkeys(map(_phrase, (whole, _tokens(whole), _tokens(parts))))
    inside = _inside(whole[0]) if len(whole) == 1 else []
    return [f"({' OR '.join([*spellings, *inside])})"]


def _tokens(found: Iterable[str]) -> list[str]:
    tokens: list[str] = []
    for word in found:
        if word.isascii():
            tokens.append(word)
        else:
            # As single characters, any stretch of an unspaced script can be found as a phrase.
            tokens += word if is_unspaced(word) else [stem(word)]
    return tokens


def _phrase(tokens: list[str]) -> str:
    return f'"{" ".join(tokens)}"'
