"""Searching every kind of record at once."""

import re
import sqlite3
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.frozen import record
from ghostpaw_core.records.paging import Page, check_window, page_of
from ghostpaw_core.text import clip
from ghostpaw_core.text.words import STOP_WORDS
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.rumors.rumor_reads import RUMOR_MARKER, RUMOR_STATE
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.record_table import ARCHIVE_STATE, TABLES_BY_KIND, Kind
from ghostpaw_questlog._entities.shared.times import now_ms
from ghostpaw_questlog._views.lookup import (
    RecordKey,
    find_by_id,
    find_by_words,
    from_matches_sql,
    text_sql,
)
from ghostpaw_questlog.markers import MarkerId

_STATE_AND_MARKER = {
    "quest": ("q.state", quest_sql.QUEST_MARKER),
    "questline": (ARCHIVE_STATE, "NULL"),
    "repeatable_quest": (ARCHIVE_STATE, "NULL"),
    "rumor": (RUMOR_STATE, RUMOR_MARKER),
}
_SNIPPET_WORDS = 12
_SNIPPET_CHARS = 200
_LONG_TEXT = 2_000
_TITLE_WEIGHT = 4


@record
class SearchHit:
    """`missing_words` are those of the query that a partial match lacks."""

    kind: Kind
    id: int
    title: str
    state: str
    marker_id: MarkerId | None
    snippet: str
    deleted: bool
    missing_words: tuple[str, ...] = ()
    scope: str | None = None


def search_questlog(
    db: sqlite3.Connection,
    query: str,
    *,
    kinds: Iterable[Kind] | None = None,
    highlight: tuple[str, str] = ("[", "]"),
    include_deleted: bool = False,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    partial: bool = False,
    word_starts: bool = False,
    now: datetime | None = None,
) -> Page[SearchHit]:
    """Every record that has all the words of `query`, best first. Punctuation is only text.

    A quest's outcome, notes and tags count as its text. `highlight` surrounds a snippet's matches.
    `#12` also finds quest 12, and an `external_id`, such as one from beads, its record.
    With `word_starts`, "cert" also finds "certificate". With `partial`, if no record has all the
    words, those that have most are returned, each with its `missing_words`.
    """
    wanted = [
        limits.choice(kind, "kind", TABLES_BY_KIND) for kind in limits.batch(kinds or (), "kinds")
    ]
    query, every = (
        limits.text(query, "query", limits.SENTENCE),
        tuple(dict.fromkeys(wanted or TABLES_BY_KIND)),
    )
    check_window(limit, offset)
    days.add_sql_functions(db)
    params = {
        "query": query,
        "match": storage.match_all(query),
        "before": highlight[0],
        "after": highlight[1],
        "hidden": include_deleted,
        "scope": scopes.for_reading(db, scope),
        "now": now_ms(now),
    }
    if params["match"] is None:
        return Page()
    with storage.snapshot(db):
        if by_id := find_by_id(db, query, every, params):
            by_text = _search(db, every, params, None, 0)
            rest = [hit for hit in by_text if (hit.kind, hit.id) not in by_id]
            return page_of([*(_hit_for(db, key, params) for key in by_id), *rest], limit, offset)
        hits = _search(db, every, params, limit, offset)
        if not (word_starts or (partial and not hits.total)):
            return hits
        near = find_by_words(db, query, every, params, word_starts=word_starts)
        keys = [key for key, missing in near.items() if partial or not missing]
        shown = page_of(keys, limit and limit - len(hits), max(offset - hits.total, 0))
        more = (replace(_hit_for(db, key, params), missing_words=near[key]) for key in shown)
        return Page([*hits, *more], hits.total + len(keys), offset)


def _search(
    db: sqlite3.Connection,
    kinds: tuple[Kind, ...],
    params: dict[str, Any],
    limit: int | None,
    offset: int,
) -> Page[SearchHit]:
    select = "kind, id, title, state, marker_id, snippet, deleted, plain, scope"
    found = storage.page(
        db, select, _source(kinds), params, order_by="score, id, kind", limit=limit, offset=offset
    )
    return found.map(lambda row: _hit(db, row, params))


def _hit_for(db: sqlite3.Connection, key: RecordKey, params: dict[str, Any]) -> SearchHit:
    kind, (state, marker) = key[0], _STATE_AND_MARKER[key[0]]
    sql = f"""SELECT '{kind}', q.id, q.title, {state}, {marker}, NULL, q.deleted_at IS NOT NULL,
        {text_sql(kind)}, q.scope FROM {TABLES_BY_KIND[kind].name} q WHERE q.id = :id"""
    return _hit(db, storage.rows(db, sql, params | {"id": key[1]})[0], params)


def _hit(db: sqlite3.Connection, row: sqlite3.Row, params: dict[str, Any]) -> SearchHit:
    kind, record_id, title, state, marker_id, snippet, deleted, plain, scope = row
    if plain is not None:
        # An objective is often the title again.
        text = plain.removeprefix(f"{title} ") if plain.startswith(f"{title} {title}") else plain
        snippet = _excerpt(text, params["query"], (params["before"], params["after"]))
    elif len(snippet) > _SNIPPET_CHARS:
        snippet = _around(snippet, snippet.find(params["before"]))
    if kind == "repeatable_quest":
        marker_id = load_repeatables(db, [record_id], params["now"])[0].marker_id
    return SearchHit(kind, record_id, title, state, marker_id, snippet, deleted == 1, (), scope)


@cache
def _source(kinds: tuple[Kind, ...]) -> str:
    return f"({' UNION ALL '.join(map(_matches, kinds))})"


def _matches(kind: Kind) -> str:
    """`plain` is the record's text where the engine's snippet won't do.

    That is when the match lies in `terms`, which isn't for reading, and for a long text, as a
    snippet takes the square of its matches in time.
    """
    index = TABLES_BY_KIND[kind].index
    state, marker = _STATE_AND_MARKER[kind]
    size = " + ".join(f"coalesce(length(q.{column}), 0)" for column in index.columns)
    bare_snippet = f"snippet({index.name}, -1, '', '', '', {_SNIPPET_WORDS})"
    return f"""
        SELECT '{kind}' AS kind, q.id, q.title, {state} AS state, {marker} AS marker_id,
            CASE WHEN {size} <= {_LONG_TEXT}
                THEN snippet({index.name}, -1, :before, :after, '…', {_SNIPPET_WORDS})
            END AS snippet,
            q.deleted_at IS NOT NULL AS deleted,
            CASE WHEN {size} > {_LONG_TEXT} OR q.terms != '' AND instr(q.terms, {bare_snippet})
                THEN {text_sql(kind)} END AS plain, q.scope,
            bm25({index.name}, {_TITLE_WEIGHT}) AS score
        {from_matches_sql(kind)}"""


def _excerpt(text: str, query: str, highlight: tuple[str, str]) -> str:
    words = sorted(re.findall(r"\w[\w+#]*", query), key=len, reverse=True)
    words = [word for word in words if word.lower() not in STOP_WORDS] or words
    pattern = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    text = " ".join(text.split())
    first = pattern.search(text)
    excerpt = _around(text, first.start() if first else 0)
    return pattern.sub(lambda found: found[0].join(highlight), excerpt)


def _around(text: str, position: int) -> str:
    start = max(0, position - _SNIPPET_CHARS // 5)
    return "…" * (start > 0) + clip(text[start:], _SNIPPET_CHARS // 2)
