"""Searching every kind of record at once."""

import re
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from functools import cache

from ghostpaw_core import limits, storage
from ghostpaw_core import scope as scopes
from ghostpaw_core.paging import Page
from ghostpaw_core.text import clip
from ghostpaw_questlog._records import days, derived
from ghostpaw_questlog._records.results import Kind, SearchHit
from ghostpaw_questlog._records.tables import TABLES, instant
from ghostpaw_questlog._recurrence.series import load_repeatables

_STATE_AND_MARKER = {
    "quest": ("q.state", derived.QUEST_MARKER),
    "questline": (derived.ARCHIVE_STATE, "NULL"),
    "repeatable_quest": (derived.ARCHIVE_STATE, "NULL"),
    "rumor": (derived.RUMOR_STATE, derived.RUMOR_MARKER),
}
_SNIPPET_WORDS = 12
_SNIPPET_CHARS = 200
_LONG_TEXT = 2_000
_TITLE_WEIGHT = 4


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
    now: datetime | None = None,
) -> Page[SearchHit]:
    """Every record that has all the words of `query`, best first. Punctuation is only text.

    A quest's outcome, notes and tags count as its text. `highlight` surrounds a snippet's matches.
    """
    wanted = [limits.choice(kind, "kind", TABLES) for kind in limits.batch(kinds or (), "kinds")]
    match = storage.match_all(limits.text(query, "query", limits.SENTENCE))
    if match is None:
        return Page()
    days.add_functions(db)
    params = {
        "match": match,
        "before": highlight[0],
        "after": highlight[1],
        "hidden": include_deleted,
        "scope": scopes.for_reading(db, scope),
        "now": (at := instant(now)),
    }
    select = "kind, id, title, state, marker_id, snippet, deleted, plain"
    source = _source(tuple(dict.fromkeys(wanted or TABLES)))
    found = storage.page(
        db, select, source, params, order_by="score, id, kind", limit=limit, offset=offset
    )
    hits = []
    for kind, record_id, title, state, marker_id, snippet, deleted, plain in found:
        if plain is not None:
            snippet = _excerpt(plain, query, highlight)
        elif len(snippet) > _SNIPPET_CHARS:
            snippet = _around(snippet, snippet.find(highlight[0]))
        if kind == "repeatable_quest":
            marker_id = load_repeatables(db, [record_id], at)[0].marker_id
        hits.append(SearchHit(kind, record_id, title, state, marker_id, snippet, deleted == 1))
    return Page(hits, found.total, offset)


@cache
def _source(kinds: tuple[Kind, ...]) -> str:
    return f"({' UNION ALL '.join(map(_matches, kinds))})"


def _matches(kind: Kind) -> str:
    """`plain` is the record's text where the engine's snippet won't do.

    That is when the match lies in `terms`, which isn't for reading, and for a long text, as a
    snippet takes the square of its matches in time.
    """
    index = TABLES[kind].index
    state, marker = _STATE_AND_MARKER[kind]
    text = " || ' ' || ".join(f"coalesce(q.{column}, '')" for column in index.columns)
    size = " + ".join(f"coalesce(length(q.{column}), 0)" for column in index.columns)
    bare_snippet = f"snippet({index.name}, -1, '', '', '', {_SNIPPET_WORDS})"
    return f"""
        SELECT '{kind}' AS kind, q.id, q.title, {state} AS state, {marker} AS marker_id,
            CASE WHEN {size} <= {_LONG_TEXT}
                THEN snippet({index.name}, -1, :before, :after, '…', {_SNIPPET_WORDS})
            END AS snippet,
            q.deleted_at IS NOT NULL AS deleted,
            CASE WHEN {size} > {_LONG_TEXT} OR q.terms != '' AND instr(q.terms, {bare_snippet})
                THEN {text} END AS plain,
            bm25({index.name}, {_TITLE_WEIGHT}) AS score
        FROM {index.name} CROSS JOIN {index.table} q ON q.id = {index.name}.rowid
        WHERE {index.name} MATCH :match AND (q.deleted_at IS NULL OR :hidden)
            AND {scopes.visible("q.scope")}"""


def _excerpt(text: str, query: str, highlight: tuple[str, str]) -> str:
    words = sorted(re.findall(r"\w[\w+#]*", query), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    text = " ".join(text.split())
    first = pattern.search(text)
    excerpt = _around(text, first.start() if first else 0)
    return pattern.sub(lambda found: found[0].join(highlight), excerpt)


def _around(text: str, position: int) -> str:
    start = max(0, position - _SNIPPET_CHARS // 5)
    return "…" * (start > 0) + clip(text[start:], _SNIPPET_CHARS // 2)
