"""One search over souls, their traits and their shards."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.paging import Page
from ghostpaw_souls._evidence.shards import STATUS, match_for, select

_SOULS = """SELECT 0 AS part, bm25(souls_souls_fts, 8, 3) AS score, 'soul' AS kind, s.id,
    s.name AS text, iif(retired_at IS NULL, 'active', 'dormant') AS status,
    NULL AS soul_id, NULL AS source
    FROM souls_souls_fts(:match) AS f CROSS JOIN souls_souls AS s ON s.id = f.rowid
    WHERE s.id = coalesce(:soul, s.id)"""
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

    With `tags` or `shard_ids` it finds only shards. So it does without a query, newest first.
    """
    where, params = select(db, soul_id, now, tags=tags, include_spent=True)
    if ids := [limits.integer(each, "shard_ids") for each in shard_ids or ()]:
        where += f" AND s.id {storage.among(':ids')}"
        params["ids"] = storage.json_list(ids)
    if query is None:
        score, shards = "-s.created_at", "souls_shards AS s"
    else:
        params |= {"match": match_for(query), "soul": params.get("soul")}
        score = "f.rank"
        shards = "souls_shards_fts(:match) AS f CROSS JOIN souls_shards AS s ON s.id = f.rowid"
    parts = [] if query is None or ids or "tags" in params else [_SOULS, _TRAITS]
    parts.append(
        f"""SELECT 3 AS part, {score} AS score, 'shard' AS kind, s.id, s.content AS text,
        {STATUS} AS status, NULL AS soul_id, s.source FROM {shards} WHERE {where}"""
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
