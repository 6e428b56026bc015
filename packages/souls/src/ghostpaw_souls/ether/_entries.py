"""Entries: the prompts in the ether. They are strangers' text, to be read before they are used."""

import sqlite3
from dataclasses import dataclass

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls.ether._sources import get_source

_COLUMNS = "e.id, e.source_id, e.name, e.category, e.description, e.prompt"
_FILTER = """source_id = coalesce(:source, source_id)
    AND (:category IS NULL OR category = :category)"""
_MATCHING_ENTRIES = "ether_prompts_fts(:match) AS f CROSS JOIN ether_prompts AS e ON e.id = f.rowid"
# A word counts most in the name, then in the description.
_RANK = "bm25(ether_prompts_fts, 10, 3), e.id"
_SUMMARY_CHARS = 160


@dataclass(frozen=True, slots=True)
class Entry:
    """One prompt. Its id stays the same through refreshes."""

    id: int
    source_id: str
    name: str
    category: str | None
    description: str | None
    prompt: str

    @property
    def summary(self) -> str:
        """The description, or else the start of the prompt."""
        return self.description or clip(one_line(self.prompt[: limits.SENTENCE]), _SUMMARY_CHARS)


def search(
    db: sqlite3.Connection,
    query: str | None = None,
    *,
    source_id: str | None = None,
    category: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Page[Entry]:
    """Entries with every word of `query`, or failing that with any, ranked by BM25.

    Without a query, all entries by name.

    Raises:
        NotFoundError: No source has that id.
    """
    params = _filter_params(db, source_id, category)

    def select_page(from_sql: str, order_by: str) -> Page[Entry]:
        rows = storage.fetch_page(
            db, _COLUMNS, from_sql, params, order_by=order_by, limit=limit, offset=offset
        )
        return rows.map(lambda row: Entry(*row))

    if query is None:
        return select_page(f"ether_prompts AS e WHERE {_FILTER}", "e.name COLLATE NOCASE, e.id")
    query = limits.text(query, "query", limits.SENTENCE)
    for match in (storage.match_all(query), storage.match_any(query)):
        if not match:
            continue
        params["match"] = match
        entries = select_page(f"{_MATCHING_ENTRIES} WHERE {_FILTER}", _RANK)
        if entries.total:
            return entries
    return Page()


def get_entry(db: sqlite3.Connection, entry_id: int) -> Entry:
    """The entry with this id.

    Raises:
        NotFoundError: No entry has that id.
    """
    limits.integer(entry_id, "entry_id", -limits.MAX_INTEGER)
    row = storage.fetch_row(
        db, f"SELECT {_COLUMNS} FROM ether_prompts AS e WHERE id = ?", (entry_id,)
    )
    if row is None:
        raise NotFoundError(
            f"The ether has no entry {entry_id}.", recovery="Search the ether to find its id."
        )
    return Entry(*row)


def count_entries(
    db: sqlite3.Connection, source_id: str | None = None, *, category: str | None = None
) -> int:
    """How many entries there are, in all or in one source or category.

    Raises:
        NotFoundError: No source has that id.
    """
    sql = f"SELECT count(*) FROM ether_prompts WHERE {_FILTER}"
    return int(storage.fetch_value(db, sql, _filter_params(db, source_id, category)))


def _filter_params(
    db: sqlite3.Connection, source_id: str | None, category: str | None
) -> dict[str, str | None]:
    category = limits.optional_text(category, "category", limits.TITLE)
    if category:
        category = fold_label(category)
    if source_id is not None:
        source_id = get_source(db, source_id).id
    return {"source": source_id, "category": category}
