"""Shards: observations of how a soul behaves. This module reads them; none shows a sealed one."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.messages import Message, term
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_souls._entities.labels import fold_label, fold_tag
from ghostpaw_souls._entities.rows import record_from_row
from ghostpaw_souls._entities.shards.query_sql import matching_shards_sql
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.terms import unsealed_shard_not_found

Stance = Literal["supports", "contradicts"]
ShardStatus = Literal["pending", "faded", "expired"]

EXPIRY_DAYS = 120
CITATIONS_TO_FADE = 2

# A merged trait's inherited citation is the same use of the evidence, so it doesn't count again.
EXHAUSTED_SQL = f"""s.id IN (SELECT shard_id FROM souls_citations WHERE NOT inherited
    GROUP BY shard_id HAVING count(*) >= {CITATIONS_TO_FADE})"""
STATUS_SQL = f"""CASE WHEN s.faded_at IS NOT NULL OR {EXHAUSTED_SQL} THEN 'faded'
    WHEN s.created_at < :now - {EXPIRY_DAYS * clock.DAY_MS} THEN 'expired' ELSE 'pending' END"""

_COLUMNS = f"""s.*, {STATUS_SQL} AS status,
    (SELECT json_group_array(soul_id) FROM souls_shard_souls WHERE shard_id = s.id) AS soul_ids,
    (SELECT json_group_array(tag) FROM souls_shard_tags WHERE shard_id = s.id) AS tags,
    (SELECT json_group_array(trait_id) FROM souls_citations WHERE shard_id = s.id) AS cited_by"""


@dataclass(frozen=True, slots=True)
class Shard:
    """An observation. It is `faded` once two traits cite it, and `expired` after 120 days.

    `scope` is its project, or None. It goes only to that project's team, and if `private`, to none.
    """

    id: int
    content: str
    source: str
    soul_ids: tuple[int, ...]
    tags: tuple[str, ...]
    sealed: bool
    status: ShardStatus
    stance: Stance | None
    trait_id: int | None
    cited_by: tuple[int, ...]
    created_at: datetime
    scope: str | None = None
    private: bool = False


class ShardFilter(NamedTuple):
    """A condition on `souls_shards AS s`, with its parameters."""

    where: str
    params: dict[str, Any]


def build_shard_filter(
    db: sqlite3.Connection,
    soul_id: int | str | None,
    now: datetime | None,
    *,
    scope: str | None,
    tags: Iterable[str] | None = None,
    query: str | None = None,
    include_spent: bool = False,
) -> ShardFilter:
    """The unsealed shards that `scope` sees: of one soul or all, narrowed by `tags` and `query`."""
    clauses = ["NOT s.sealed"]
    if not include_spent:
        clauses.append(f"{STATUS_SQL} = 'pending'")
    params: dict[str, Any] = {"now": clock.to_ms(clock.now(now))}
    reader_scope = scopes.resolve_for_reading(db, scope)
    if reader_scope is not None:
        clauses.append(scopes.visible_sql("s.scope"))
        params["scope"] = reader_scope
    if soul_id is not None:
        clauses.append("s.id IN (SELECT shard_id FROM souls_shard_souls WHERE soul_id = :soul)")
        params["soul"] = get_soul(db, soul_id).id
    wanted_tags = check_tags(tags)
    if wanted_tags:
        tagged_sql = (
            f"SELECT shard_id FROM souls_shard_tags WHERE tag {storage.in_json_list(':tags')}"
        )
        clauses.append(f"s.id IN ({tagged_sql})")
        params["tags"] = storage.json_list(wanted_tags)
    if query is not None:
        matches_sql, match_params = matching_shards_sql(db, query)
        clauses.append(f"s.id IN (SELECT id FROM {matches_sql})")
        params |= match_params
    return ShardFilter(" AND ".join(clauses), params)


def check_tags(tags: Iterable[str] | None) -> list[str]:
    if tags is None:
        return []
    texts = [limits.text(tag, "tags", limits.TITLE) for tag in limits.batch(tags, "tags")]
    return sorted({fold_tag(text) for text in texts})


def get_shard(db: sqlite3.Connection, shard_id: int, *, now: datetime | None = None) -> Shard:
    """The shard with this id.

    Raises:
        NotFoundError: No shard has that id, or it is sealed.
    """
    shards = load_shards(db, [limits.integer(shard_id, "shard_id", -limits.MAX_INTEGER)], now)
    if not shards or shards[0].sealed:
        raise unsealed_shard_not_found(shard_id)
    return shards[0]


def list_shards(
    db: sqlite3.Connection,
    soul_id: int | str | None = None,
    *,
    tags: Iterable[str] | None = None,
    source: str | None = None,
    cited_by: int | None = None,
    include_spent: bool = False,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Shard]:
    """Pending shards, newest first; with `include_spent`, faded and expired ones too.

    They can be narrowed to any of `tags`, to one `source`, or to those that a trait cites.
    With a `scope`, or `GHOSTPAW_SCOPE`, they are that project's and the global ones.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    where, params = build_shard_filter(
        db, soul_id, now, scope=scope, tags=tags, include_spent=include_spent
    )
    if source is not None:
        where += " AND s.source = :source"
        params["source"] = fold_label(limits.text(source, "source", limits.TITLE))
    if cited_by is not None:
        where += " AND s.id IN (SELECT shard_id FROM souls_citations WHERE trait_id = :trait)"
        params["trait"] = limits.integer(cited_by, "cited_by")
    tables = f"souls_shards AS s WHERE {where}"
    order = "s.created_at DESC, s.id DESC"
    page = storage.fetch_page(
        db, _COLUMNS, tables, params, order_by=order, limit=limit, offset=offset
    )
    return page.map(_shard_from_row)


def search_shards(
    db: sqlite3.Connection,
    query: str,
    *,
    soul_id: int | str | None = None,
    tags: Iterable[str] | None = None,
    include_spent: bool = False,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Shard]:
    """Pending shards with every word of `query` in their text, tags or source, best match first.

    With `include_spent`, faded and expired ones too. `tags` keeps those that have any of them.
    With a `scope`, or `GHOSTPAW_SCOPE`, they are that project's and the global ones.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    where, params = build_shard_filter(
        db, soul_id, now, scope=scope, tags=tags, include_spent=include_spent
    )
    matches_sql, match_params = matching_shards_sql(db, query)
    params |= match_params
    tables = f"{matches_sql} AS f CROSS JOIN souls_shards AS s ON s.id = f.id AND {where}"
    order = "f.rank, s.id"
    page = storage.fetch_page(
        db, _COLUMNS, tables, params, order_by=order, limit=limit, offset=offset
    )
    return page.map(_shard_from_row)


def load_shards(db: sqlite3.Connection, ids: Iterable[int], now: datetime | None) -> list[Shard]:
    """Shards by id, sealed or not: for answering the write that named them."""
    sql = f"""SELECT {_COLUMNS} FROM souls_shards AS s
        WHERE id {storage.in_json_list(":ids")} ORDER BY id"""
    params = {"ids": storage.json_list(ids), "now": clock.to_ms(clock.now(now))}
    return [_shard_from_row(row) for row in storage.fetch_rows(db, sql, params)]


def load_visible_shards(db: sqlite3.Connection, ids: Iterable[int], now: datetime) -> list[Shard]:
    """Those of the shards that are unsealed and that the current scope sees, newest first."""
    where, params = build_shard_filter(db, None, now, scope=None, include_spent=True)
    sql = f"""SELECT {_COLUMNS} FROM souls_shards AS s
        WHERE {where} AND id {storage.in_json_list(":ids")} ORDER BY created_at DESC, id DESC"""
    rows = storage.fetch_rows(db, sql, params | {"ids": storage.json_list(ids)})
    return [_shard_from_row(row) for row in rows]


def _shard_from_row(row: sqlite3.Row) -> Shard:
    return record_from_row(
        Shard,
        row,
        soul_ids=tuple(json.loads(row["soul_ids"])),
        tags=tuple(sorted(json.loads(row["tags"]))),
        sealed=bool(row["sealed"]),
        private=bool(row["private"]),
        cited_by=tuple(json.loads(row["cited_by"])),
    )


def check_shards_exist(db: sqlite3.Connection, shard_ids: Iterable[int]) -> list[int]:
    ids = {
        limits.integer(shard_id, "shard_ids") for shard_id in limits.batch(shard_ids, "shard_ids")
    }
    sql = f"SELECT id FROM souls_shards WHERE id {storage.in_json_list()}"
    unknown_ids = ids.difference(storage.fetch_column(db, sql, (storage.json_list(ids),)))
    if unknown_ids:
        template = "No {shard} has the id {id}."
        raise NotFoundError(Message("no_shard", template, shard=term("shard"), id=min(unknown_ids)))
    return sorted(ids)
