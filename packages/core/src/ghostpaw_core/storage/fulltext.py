"""Full-text search on stock FTS5, so that any SQLite tool can read and write the file.

FTS5 indexes the raw columns, which gives stemming and snippets. What its tokenizer can't see (the
parts of `getUserById`, single Chinese characters, Russian stems) goes into a `terms` column.
So does each tail of a compound: `Kühlschrank` adds `++schrank`, among others. A word is then found
inside a compound by a prefix search for `++word`.
"""

import re
import sqlite3
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ghostpaw_core.storage.queries import execute, execute_many, fetch_rows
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

# Text in which the tokenizer may miss words: non-ASCII, `C++`, `getUser` or `HTTPConfig`.
_NEEDS_TERMS = re.compile(r"[^\0-\x7f]|[+#]|[a-z0-9][A-Z]|[A-Z][A-Z][a-z]")
_TAIL_MARK = "++"
_SHORTEST_PART = 4
# A shorter first part is a prefix, such as "un" or "dis", and the word is no compound.
_SHORTEST_HEAD = 4
_LONGEST_CACHED_CHUNK = 100


class FullText(NamedTuple):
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
        new = ", ".join(f"new.{name}" for name in indexed)
        old = ", ".join(f"old.{name}" for name in indexed)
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
        sql = f"SELECT id, terms, {', '.join(self.columns)} FROM {self.table}"
        stale = []
        for record_id, stored_terms, *texts in fetch_rows(db, sql):
            terms = extra_terms(*texts)
            if terms != stored_terms:
                stale.append((terms, record_id))
        return stale

    def refresh_terms(self, db: sqlite3.Connection) -> None:
        execute_many(db, f"UPDATE {self.table} SET terms = ? WHERE id = ?", self.stale_terms(db))


def extra_terms(*texts: str | None) -> str:
    """The value of a row's `terms` column. For plain English it is empty."""
    terms: list[str] = []
    for text in texts:
        if not text:
            continue
        for chunk in text.split():
            # Most are a word in small letters, which this tells faster than the pattern.
            if chunk.isascii() and chunk.isalpha() and chunk.islower():
                continue
            if len(chunk) <= _LONGEST_CACHED_CHUNK:
                terms.extend(_cached_chunk_terms(chunk))
            else:
                terms.extend(_chunk_terms(chunk))
        for compound in compounds(text):
            terms.extend(_compound_tails(compound))
    return " ".join(terms)


def _chunk_terms(chunk: str) -> list[str]:
    """The tokens of a run of text without spaces: its identifiers' parts, then the whole ones."""
    if not _NEEDS_TERMS.search(chunk):
        return []
    parts = words(split_identifiers(chunk))
    identifiers = [word for word in words(chunk) if word not in parts]
    return _to_tokens(parts + identifiers)


_cached_chunk_terms = lru_cache(maxsize=10_000)(_chunk_terms)


def _compound_tails(compound: str) -> list[str]:
    last_start = len(compound) - _SHORTEST_PART
    starts = [0, *range(_SHORTEST_HEAD, last_start + 1)]
    return [_TAIL_MARK + compound[start:] for start in starts]


def match_all(query: str) -> str | None:
    """An FTS5 query for rows that have every word of `query`; None if it has no words.

    Stop words count only if there is nothing else. `auth.py` matches as a phrase of two words.
    """
    chunks = [chunk for chunk in query.split() if words(chunk)]
    content_chunks = [chunk for chunk in chunks if not STOP_WORDS.issuperset(words(chunk))]
    clauses: list[str] = []
    for chunk in content_chunks or chunks:
        clauses.extend(_chunk_clauses(chunk))
    return _join_distinct(" AND ", clauses) or None


def match_any(query: str) -> str | None:
    """An FTS5 query for rows that have any word of `query`; None if it has no words."""
    return " OR ".join(match_each(query)) or None


def match_each(query: str) -> list[str]:
    """An FTS5 query for each word of `query`."""
    clauses: list[str] = []
    for word in list_query_words(query):
        if is_unspaced(word):
            clauses.extend(_phrase(_to_tokens([pair])) for pair in character_pairs(word))
            continue
        clause = _phrase(_to_tokens([word]))
        if _can_be_compound_part(word):
            clause += f" OR {_compound_part_clause(word)}"
        clauses.append(clause)
    return list(dict.fromkeys(clauses))


def list_query_words(query: str) -> list[str]:
    """With the parts of identifiers. Stop words count only if there is nothing else."""
    query_words = words(query) + words(split_identifiers(query))
    content_words = [word for word in query_words if word not in STOP_WORDS]
    return content_words or query_words


def _chunk_clauses(chunk: str) -> list[str]:
    """The clauses that a row must all match to contain this run of text without spaces."""
    whole_words = words(chunk)
    parts = words(split_identifiers(chunk))
    if not chunk.isascii() and any(is_unspaced(word) for word in whole_words):
        return [_phrase(_to_tokens([word])) for word in whole_words]
    # Drop the "s" of "rent's".
    if len(whole_words) > 1 and whole_words[-1] == "s":
        whole_words = whole_words[:-1]
        parts = parts[:-1] or parts
    alternatives = [
        # The unstemmed spelling matches in the raw column, which lets FTS5 highlight it.
        _phrase(whole_words),
        _phrase(_to_tokens(whole_words)),
        _phrase(_to_tokens(parts)),
    ]
    if len(whole_words) == 1 and _can_be_compound_part(whole_words[0]):
        alternatives.append(_compound_part_clause(whole_words[0]))
    return [f"({_join_distinct(' OR ', alternatives)})"]


def _can_be_compound_part(word: str) -> bool:
    is_long_enough = len(word) >= _SHORTEST_PART
    return is_long_enough and word.isascii() and word.isalpha() and word not in STOP_WORDS


def _compound_part_clause(word: str) -> str:
    return f'"{_TAIL_MARK}{word}"*'


def _to_tokens(folded_words: Iterable[str]) -> list[str]:
    """The words as `terms` spells them. FTS5 stems ASCII words by itself."""
    tokens: list[str] = []
    for word in folded_words:
        if word.isascii():
            tokens.append(word)
        elif is_unspaced(word):
            # As single characters, any stretch of an unspaced script can be found as a phrase.
            tokens.extend(word)
        else:
            tokens.append(stem(word))
    return tokens


def _phrase(tokens: list[str]) -> str:
    return f'"{" ".join(tokens)}"'


def _join_distinct(operator: str, clauses: list[str]) -> str:
    return operator.join(dict.fromkeys(clauses))
