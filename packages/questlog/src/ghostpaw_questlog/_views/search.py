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

_STATE_AND_MARKER_SQL = {
    "quest": ("q.state", quest_sql.QUEST_MARKER),
    "questline": (ARCHIVE_STATE, "NULL"),
    "repeatable_quest": (ARCHIVE_STATE, "NULL"),
    "rumor": (RUMOR_STATE, RUMOR_MARKER),
}
_SNIPPET_WORDS = 12
_SNIPPET_CHARS = 200
_LONG_TEXT_CHARS = 2_000
_TITLE_WEIGHT = 4
_EXCERPT_CHARS = 100
_CHARS_BEFORE_MATCH = 40
# A word of a query, such as "deploy", "C++" or "C#".
_QUERY_WORD = r"\w[\w+#]*"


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
    private: bool = False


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
    kinds = _check_kinds(kinds)
    query = limits.text(query, "query", limits.SENTENCE)
    check_window(limit, offset)
    days.add_sql_functions(db)
    params = {
        "query": query,
        "match": storage.match_all(query),
        "before": highlight[0],
        "after": highlight[1],
        "hidden": include_deleted,
        "scope": scopes.resolve_for_reading(db, scope),
        "now": now_ms(now),
    }
    if params["match"] is None:
        return Page()
    with storage.snapshot(db):
        id_matches = find_by_id(db, query, kinds, params)
        if id_matches:
            return page_of(_list_id_hits_first(db, id_matches, kinds, params), limit, offset)

        hits = _search_index(db, kinds, params, limit, offset)
        needs_near_matches = word_starts or (partial and hits.total == 0)
        if not needs_near_matches:
            return hits
        missing_words = find_by_words(db, query, kinds, params, word_starts=word_starts)
        near_keys = [key for key, missing in missing_words.items() if partial or not missing]

        # The near matches follow the exact ones, and fill what is left of the window.
        room = None
        if limit is not None:
            room = limit - len(hits)
        near_hits = [
            replace(_load_hit(db, key, params), missing_words=missing_words[key])
            for key in page_of(near_keys, room, max(offset - hits.total, 0))
        ]
        return Page([*hits, *near_hits], hits.total + len(near_keys), offset)


def _check_kinds(kinds: Iterable[Kind] | None) -> tuple[Kind, ...]:
    """The kinds to search, each once. None means all."""
    valid_kinds = [
        limits.choice(kind, "kind", TABLES_BY_KIND) for kind in limits.batch(kinds or (), "kinds")
    ]
    return tuple(dict.fromkeys(valid_kinds or TABLES_BY_KIND))


def _list_id_hits_first(
    db: sqlite3.Connection,
    id_matches: list[RecordKey],
    kinds: tuple[Kind, ...],
    params: dict[str, Any],
) -> list[SearchHit]:
    hits = [_load_hit(db, key, params) for key in id_matches]
    for hit in _search_index(db, kinds, params, limit=None, offset=0):
        if (hit.kind, hit.id) not in id_matches:
            hits.append(hit)
    return hits


def _search_index(
    db: sqlite3.Connection,
    kinds: tuple[Kind, ...],
    params: dict[str, Any],
    limit: int | None,
    offset: int,
) -> Page[SearchHit]:
    rows = storage.fetch_page(
        db,
        "kind, id, title, state, marker_id, snippet, deleted, plain, scope, private",
        _all_matches_sql(kinds),
        params,
        order_by="score, id, kind",
        limit=limit,
        offset=offset,
    )
    return rows.map(lambda row: _hit_from_row(db, row, params))


def _load_hit(db: sqlite3.Connection, key: RecordKey, params: dict[str, Any]) -> SearchHit:
    kind, record_id = key
    state, marker = _STATE_AND_MARKER_SQL[kind]
    sql = f"""SELECT '{kind}', q.id, q.title, {state}, {marker}, NULL, q.deleted_at IS NOT NULL,
        {text_sql(kind)}, q.scope, q.private
        FROM {TABLES_BY_KIND[kind].name} q WHERE q.id = :id"""
    row = storage.fetch_rows(db, sql, params | {"id": record_id})[0]
    return _hit_from_row(db, row, params)


def _hit_from_row(db: sqlite3.Connection, row: sqlite3.Row, params: dict[str, Any]) -> SearchHit:
    kind, record_id, title, state, marker_id, snippet, deleted, text, scope, private = row
    if text is not None:
        # An objective is often the title again.
        if text.startswith(f"{title} {title}"):
            text = text.removeprefix(f"{title} ")
        snippet = _make_snippet(text, params["query"], params["before"], params["after"])
    elif len(snippet) > _SNIPPET_CHARS:
        snippet = _excerpt_around(snippet, snippet.find(params["before"]))
    if kind == "repeatable_quest":
        marker_id = load_repeatables(db, [record_id], params["now"])[0].marker_id
    return SearchHit(
        kind, record_id, title, state, marker_id, snippet, deleted == 1, (), scope, private > 0
    )


@cache
def _all_matches_sql(kinds: tuple[Kind, ...]) -> str:
    return f"({' UNION ALL '.join(map(_matches_sql, kinds))})"


def _matches_sql(kind: Kind) -> str:
    """Selects the matches of one kind. Where `plain` has the record's text, we make the snippet.

    SQLite's own won't do if the match lies in `terms`, which isn't meant for reading, or if the
    text is long, as its time grows with the square of the number of matches.
    """
    index = TABLES_BY_KIND[kind].index
    state, marker = _STATE_AND_MARKER_SQL[kind]
    size = " + ".join(f"coalesce(length(q.{column}), 0)" for column in index.columns)
    bare_snippet = f"snippet({index.name}, -1, '', '', '', {_SNIPPET_WORDS})"
    return f"""
        SELECT '{kind}' AS kind, q.id, q.title, {state} AS state, {marker} AS marker_id,
            CASE WHEN {size} <= {_LONG_TEXT_CHARS}
                THEN snippet({index.name}, -1, :before, :after, '…', {_SNIPPET_WORDS})
            END AS snippet,
            q.deleted_at IS NOT NULL AS deleted,
            CASE WHEN {size} > {_LONG_TEXT_CHARS}
                OR q.terms != '' AND instr(q.terms, {bare_snippet})
                THEN {text_sql(kind)} END AS plain, q.scope, q.private,
            bm25({index.name}, {_TITLE_WEIGHT}) AS score
        {from_matches_sql(kind)}"""


def _make_snippet(text: str, query: str, before: str, after: str) -> str:
    """The text around the first match, with each match between `before` and `after`."""
    # Longest first, so that "C++" is marked whole and not as "C".
    all_words = sorted(re.findall(_QUERY_WORD, query), key=len, reverse=True)
    keywords = [word for word in all_words if word.lower() not in STOP_WORDS] or all_words
    any_keyword = re.compile("|".join(map(re.escape, keywords)), re.IGNORECASE)
    text = " ".join(text.split())
    first_match = any_keyword.search(text)
    position = first_match.start() if first_match else 0
    excerpt = _excerpt_around(text, position)
    return any_keyword.sub(lambda match: before + match[0] + after, excerpt)


def _excerpt_around(text: str, position: int) -> str:
    start = position - _CHARS_BEFORE_MATCH
    if start <= 0:
        return clip(text, _EXCERPT_CHARS)
    return "…" + clip(text[start:], _EXCERPT_CHARS)
