"""One search over souls, their traits and their shards."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import uids
from ghostpaw_core.text.words import words
from ghostpaw_souls._entities.rows import record_from_row
from ghostpaw_souls._entities.shards.query_sql import matching_shards_sql
from ghostpaw_souls._entities.shards.shard import STATUS_SQL, build_shard_filter
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.traits.trait import get_trait

# Hits are sorted by `part`: 0 for souls, 1 for active traits, 2 for other traits and 3 for shards.
# Within a part, a lower `score` is better. A match in a soul's name counts most.
_SOUL_HITS_SQL = """SELECT 0 AS part, bm25(souls_souls_fts, 8, 3) AS score, 'soul' AS kind,
    s.id, s.name AS text, iif(retired_at IS NULL, 'active', 'dormant') AS status,
    NULL AS soul_id, NULL AS source, NULL AS scope, 0 AS private
    FROM souls_souls_fts(:match) AS f CROSS JOIN souls_souls AS s ON s.id = f.rowid
    WHERE s.id = coalesce(:soul, s.id)"""
_SOUL_PREFIX_HITS_SQL = f"""SELECT 0, 0, 'soul', id, name,
    iif(retired_at IS NULL, 'active', 'dormant'), NULL, NULL, NULL, 0 FROM souls_souls
    WHERE id {storage.in_json_list(":prefix_ids")} AND id = coalesce(:soul, id)
    AND id NOT IN (SELECT rowid FROM souls_souls_fts(:match))"""
_TRAIT_HITS_SQL = """SELECT 1 + (status != 'active'), f.rank, 'trait', t.id, t.principle, status,
    soul_id, NULL, NULL, 0
    FROM souls_traits_fts(:match) AS f CROSS JOIN souls_traits AS t ON t.id = f.rowid
    WHERE soul_id = coalesce(:soul, soul_id)"""


@dataclass(frozen=True, slots=True)
class SearchHit:
    """`text` is a soul's name, a trait's principle or a shard's content.

    Only a shard has a `source` and a `scope`, or is `private`.
    """

    kind: Literal["soul", "trait", "shard"]
    id: int
    text: str
    status: str
    soul_id: int | None
    source: str | None
    scope: str | None = None
    private: bool = False


def search_souls(
    db: sqlite3.Connection,
    query: str | None = None,
    *,
    soul_id: int | str | None = None,
    tags: Iterable[str] | None = None,
    shard_ids: Iterable[int] | None = None,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[SearchHit]:
    """Souls, then traits, then unsealed shards that have every word of `query`, best first.

    A word also matches a shard's tag or source, and the start of a word in a soul's name.
    With `tags` or `shard_ids` it finds only shards. So it does without a query, newest first.

    With a `scope`, or `GHOSTPAW_SCOPE`, the shards are that project's and the global ones. One that
    is named by its key is found in any project.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    if query and uids.is_key(query):
        record = uids.find_by_key(db, query)
        if record:
            kind, record_id = record
            return page_of(_hits_for_record(db, kind, record_id, now), limit, offset)

    wanted_ids = [limits.integer(shard_id, "shard_ids") for shard_id in shard_ids or ()]
    where, params = build_shard_filter(db, soul_id, now, scope=scope, tags=tags, include_spent=True)
    if wanted_ids:
        where += f" AND s.id {storage.in_json_list(':ids')}"
        params["ids"] = storage.json_list(wanted_ids)

    selects = []
    if query is None:
        selects.append(_shard_hits_sql("souls_shards AS s", where, score="-s.created_at"))
    else:
        matches_sql, match_params = matching_shards_sql(db, query)
        params |= match_params
        if not wanted_ids and "tags" not in params:
            params.setdefault("soul", None)
            params["prefix_ids"] = storage.json_list(_find_souls_by_prefix(db, query))
            selects += [_SOUL_HITS_SQL, _SOUL_PREFIX_HITS_SQL, _TRAIT_HITS_SQL]
        tables = f"{matches_sql} AS f CROSS JOIN souls_shards AS s ON s.id = f.id"
        selects.append(_shard_hits_sql(tables, where, score="f.rank"))

    page = storage.fetch_page(
        db,
        "kind, id, text, status, soul_id, source, scope, private",
        f"({' UNION ALL '.join(selects)})",
        params,
        order_by="part, score, id DESC",
        limit=limit,
        offset=offset,
    )
    return page.map(_hit_from_row)


def _hit_from_row(row: sqlite3.Row) -> SearchHit:
    return record_from_row(SearchHit, row, private=bool(row["private"]))


def _shard_hits_sql(tables: str, where: str, *, score: str) -> str:
    return f"""SELECT 3 AS part, {score} AS score, 'shard' AS kind, s.id, s.content AS text,
        {STATUS_SQL} AS status, NULL AS soul_id, s.source, s.scope, s.private
        FROM {tables} WHERE {where}"""


def _hits_for_record(
    db: sqlite3.Connection, kind: str, record_id: int, now: datetime | None
) -> list[SearchHit]:
    if kind == "soul":
        soul = get_soul(db, record_id)
        status = "dormant" if soul.dormant else "active"
        return [SearchHit("soul", soul.id, soul.name, status, soul_id=None, source=None)]
    if kind == "trait":
        trait = get_trait(db, record_id)
        return [SearchHit("trait", trait.id, trait.principle, trait.status, trait.soul_id, None)]
    if kind == "shard":
        return search_souls(db, shard_ids=[record_id], scope=scopes.ALL, now=now)
    return []


def _find_souls_by_prefix(db: sqlite3.Connection, query: str) -> list[int]:
    """The souls in whose name each of the query's words starts a word."""
    prefixes = words(query)
    if not prefixes:
        return []
    soul_ids = []
    for soul_id, name in storage.fetch_rows(db, "SELECT id, name FROM souls_souls"):
        name_words = words(name)
        if all(any(word.startswith(prefix) for word in name_words) for prefix in prefixes):
            soul_ids.append(soul_id)
    return soul_ids
