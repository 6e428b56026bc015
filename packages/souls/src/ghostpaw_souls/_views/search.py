"""One search over souls, their traits and their shards."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import uids
from ghostpaw_core.text.words import words
from ghostpaw_souls._entities.shards.query_sql import matching_shards_sql
from ghostpaw_souls._entities.shards.shard import STATUS_SQL, build_shard_filter
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.traits.trait import get_trait

_SOULS = """SELECT 0 AS part, bm25(souls_souls_fts, 8, 3) AS score, 'soul' AS kind, s.id,
    s.name AS text, iif(retired_at IS NULL, 'active', 'dormant') AS status,
    NULL AS soul_id, NULL AS source
    FROM souls_souls_fts(:match) AS f CROSS JOIN souls_souls AS s ON s.id = f.rowid
    WHERE s.id = coalesce(:soul, s.id)"""
_SOULS_BY_START = f"""SELECT 0, 0, 'soul', id, name, iif(retired_at IS NULL, 'active', 'dormant'),
    NULL, NULL FROM souls_souls WHERE id {storage.among(":started")} AND id = coalesce(:soul, id)
    AND id NOT IN (SELECT rowid FROM souls_souls_fts(:match))"""
_TRAITS = """SELECT 1 + (status != 'active'), f.rank, 'trait', t.id, t.principle, status,
    soul_id, NULL
    FROM souls_traits_fts(:match) AS f CROSS JOIN souls_traits AS t ON t.id = f.rowid
    WHERE soul_id = coalesce(:soul, soul_id)"""


@dataclass(frozen=True, slots=True)
class SearchHit:
    """`text` is a soul's name, a trait's principle or a shard's content."""

    kind: Literal["soul", "trait", "shard"]
    id: int
    text: str
    status: str
    soul_id: int | None
    source: str | None


def search_souls(
    db: sqlite3.Connection,
    query: str | None = None,
    *,
    soul_id: int | str | None = None,
    tags: Iterable[str] | None = None,
    shard_ids: Iterable[int] | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[SearchHit]:
    """Souls, then traits, then unsealed shards that have every word of `query`, best first.

    A word also matches a shard's tag or source, and the start of a word in a soul's name.
    With `tags` or `shard_ids` it finds only shards. So it does without a query, newest first.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    if query and uids.is_key(query) and (keyed := uids.find_by_key(db, query)):
        return page_of(_named_by_key(db, *keyed, now), limit, offset)
    where, params = build_shard_filter(db, soul_id, now, tags=tags, include_spent=True)
    if ids := [limits.integer(each, "shard_ids") for each in shard_ids or ()]:
        where += f" AND s.id {storage.among(':ids')}"
        params["ids"] = storage.json_list(ids)
    if query is None:
        score, shards = "-s.created_at", "souls_shards AS s"
    else:
        matches, bound = matching_shards_sql(db, query)
        started = storage.json_list(_find_souls_by_prefix(db, query))
        params |= bound | {"soul": params.get("soul"), "started": started}
        score, shards = "f.rank", f"{matches} AS f CROSS JOIN souls_shards AS s ON s.id = f.id"
    parts = [] if query is None or ids or "tags" in params else [_SOULS, _SOULS_BY_START, _TRAITS]
    parts.append(
        f"""SELECT 3 AS part, {score} AS score, 'shard' AS kind, s.id, s.content AS text,
        {STATUS_SQL} AS status, NULL AS soul_id, s.source FROM {shards} WHERE {where}"""
    )
    found = storage.page(
        db,
        "kind, id, text, status, soul_id, source",
        f"({' UNION ALL '.join(parts)})",
        params,
        order_by="part, score, id DESC",
        limit=limit,
        offset=offset,
    )
    return found.map(lambda row: SearchHit(*row))


def _named_by_key(
    db: sqlite3.Connection, kind: str, record_id: int, now: datetime | None
) -> list[SearchHit]:
    if kind == "soul":
        soul = get_soul(db, record_id)
        return [
            SearchHit(
                "soul", soul.id, soul.name, "dormant" if soul.dormant else "active", None, None
            )
        ]
    if kind == "trait":
        trait = get_trait(db, record_id)
        return [SearchHit("trait", trait.id, trait.principle, trait.status, trait.soul_id, None)]
    return search_souls(db, shard_ids=[record_id], now=now) if kind == "shard" else []


def _find_souls_by_prefix(db: sqlite3.Connection, query: str) -> list[int]:
    """The souls in whose name each of the query's words starts a word."""
    starts = words(query)
    return [
        soul_id
        for soul_id, name in storage.rows(db, "SELECT id, name FROM souls_souls")
        if starts and all(any(word.startswith(start) for word in words(name)) for start in starts)
    ]
