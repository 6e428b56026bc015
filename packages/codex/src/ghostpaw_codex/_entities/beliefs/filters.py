"""Narrowing a list or a search to some of the beliefs."""

import sqlite3
from collections.abc import Mapping
from datetime import date

from ghostpaw_codex._entities.beliefs.belief import CATEGORIES, SOURCES
from ghostpaw_core import clock, limits
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import fetch_page

Filters = Mapping[str, str | int | None]

# An import of JSON makes no ties. Its provenance is "memory.jsonl > Alice", or the bare name.
_IS_UNTIED = "id NOT IN (SELECT belief_id FROM codex_ties WHERE line IS NOT NULL)"
_NAME_IN_PROVENANCE = "substr(provenance, 1, instr(provenance || ' > ', ' > ') - 1)"
_CONDITIONS = {
    "category": "category = :category",
    "source": "source = :source",
    "since": "created_at >= :since",
    "until": "created_at <= :until",
    "pinned": "(pinned_at IS NOT NULL AND ended_at IS NULL) = :pinned",
    "without_global": "scope IS NOT NULL",
    "file": f"""(id IN (SELECT belief_id FROM codex_ties WHERE path = :file)
        OR {_NAME_IN_PROVENANCE} IS :file AND {_IS_UNTIED})""",
}


def check_filters(
    db: sqlite3.Connection,
    *,
    category: object,
    source: object,
    since: date | None,
    until: date | None,
    file: object,
    pinned: object,
    include_global: bool,
    scope: str | None,
) -> Filters:
    """The parameters for `filters_sql`. Each is None if it leaves nothing out."""
    filters: dict[str, str | int | None] = dict.fromkeys(_CONDITIONS)
    if category is not None:
        filters["category"] = limits.choice(category, "category", CATEGORIES)
    if source is not None:
        filters["source"] = limits.choice(source, "source", SOURCES)
    if not isinstance(pinned, bool | None):
        raise limits.invalid_field("pinned", "must be true or false")
    filters["pinned"] = pinned
    if not include_global:
        filters["without_global"] = True
    filters["file"] = limits.optional_text(file, "file", limits.SENTENCE)
    filters["scope"] = scopes.resolve_for_reading(db, scope)
    return filters | check_period(since, until)


def filters_sql(filters: Filters) -> str:
    """The condition on `codex_beliefs` for those that the reader sees, and that pass."""
    # Unused ones are left out, because only a plain `category = ?` lets SQLite use the index.
    conditions = [sql for name, sql in _CONDITIONS.items() if filters[name] is not None]
    return " AND ".join([scopes.visible_sql(), *conditions])


def check_period(since: date | None, until: date | None) -> dict[str, int | None]:
    for field, value in (("since", since), ("until", until)):
        if not isinstance(value, date | None):
            raise limits.invalid_field(field, "must be a date or a datetime")
    first = None
    if since:
        first = clock.to_ms(clock.start_of(since), "since")
    last = None
    if until:
        last = clock.to_ms(clock.end_of(until), "until")
    if first is not None and last is not None and first > last:
        problem = Message("period_reversed", "must not be after {other}", other=FieldName("until"))
        raise limits.invalid_field("since", problem)
    return {"since": first, "until": last}


def list_belief_files(
    db: sqlite3.Connection, *, scope: str | None = None, limit: int | None = None, offset: int = 0
) -> Page[str]:
    """The files that active beliefs were imported from or are tied to, those of most first.

    Each is a value for `file` in `list_beliefs` and `recall`.
    """
    is_seen = f"ended_at IS NULL AND {scopes.visible_sql()}"
    source = f"""(SELECT file, count(*) AS beliefs FROM (
        SELECT path AS file FROM codex_ties JOIN codex_beliefs ON id = belief_id WHERE {is_seen}
        UNION ALL
        SELECT {_NAME_IN_PROVENANCE} AS file FROM codex_beliefs
        WHERE provenance GLOB '*.* > *' AND file GLOB '*.*' AND NOT instr(file, '; ')
            AND {is_seen} AND {_IS_UNTIED}
    ) GROUP BY file)"""
    params = {"scope": scopes.resolve_for_reading(db, scope)}
    order = "beliefs DESC, file"
    rows = fetch_page(db, "file", source, params, order_by=order, limit=limit, offset=offset)
    return rows.map(lambda row: row["file"])
