"""What souls adds to `ghostpaw search` and `ghostpaw week`."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.product.findings import (
    GivenRecords,
    Group,
    Item,
    Sections,
    WeekRequest,
    local_day,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.shards.shard import search_shards
from ghostpaw_souls._entities.themes.readiness import crystallization_readiness
from ghostpaw_souls._views.search import SearchHit, search_souls

# A soul has no project, but one that only other projects use is of no concern to this one.
_OTHERS_SOULS_SQL = f"""SELECT soul_id FROM souls_choices c
    WHERE soul_id NOT NULL AND id = (SELECT id FROM souls_choices WHERE scope IS c.scope
        ORDER BY created_at DESC, id DESC LIMIT 1)
    GROUP BY soul_id HAVING NOT max({scopes.visible_sql()})"""
_NEW_TRAITS_SQL = f"""souls_traits t JOIN souls_souls s ON s.id = soul_id
    WHERE status = 'active' AND t.created_at BETWEEN :start AND :now
    AND soul_id NOT IN ({_OTHERS_SOULS_SQL})"""


def search_identity(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> list[Group]:
    hits = search_souls(db, query, now=now)
    others = _list_souls_of_other_projects(db)
    souls = [hit for hit in hits if hit.kind == "soul" and hit.id not in others]
    traits = [hit for hit in hits if hit.kind == "trait" and hit.soul_id not in others]
    return [
        _group_hits("soul", "Souls", souls, limit),
        _group_hits("trait", "Traits", traits, limit),
        _search_observations(db, query, limit, now),
    ]


def _group_hits(kind: str, title: str, hits: Sequence[SearchHit], limit: int) -> Group:
    items = [Item(id=hit.id, text=hit.text, notes=[hit.status]) for hit in hits[:limit]]
    return Group(kind=kind, title=title, total=len(hits), items=items)


def _search_observations(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> Group:
    shards = search_shards(db, query, include_spent=True, limit=limit, now=now)
    items = [
        Item(
            id=shard.id,
            text=shard.content,
            notes=[f"from {shard.source}"],
            day=local_day(shard.created_at),
            project=shard.scope,
        )
        for shard in shards
    ]
    return Group(kind="observation", title="Observations", total=shards.total, items=items)


def gather_week(
    db: sqlite3.Connection, request: WeekRequest, given: GivenRecords | None
) -> Sections:
    return Sections(
        learned=[_group_new_traits(db, request)], waiting=[_group_ready_souls(db, request)]
    )


def _group_new_traits(db: sqlite3.Connection, request: WeekRequest) -> Group:
    params = {
        "start": clock.to_ms(request.start),
        "now": clock.to_ms(request.now),
        "scope": scopes.resolve_for_reading(db, None),
    }
    rows = storage.fetch_page(
        db,
        "t.id, principle, name, t.created_at",
        _NEW_TRAITS_SQL,
        params,
        order_by="t.created_at DESC, t.id DESC",
        limit=request.limit,
        offset=0,
    )
    items = [
        Item(id=trait_id, text=principle, notes=[name], day=local_day(clock.from_ms(created_ms)))
        for trait_id, principle, name, created_ms in rows
    ]
    return Group(kind="trait", title="Traits", total=rows.total, items=items)


def _group_ready_souls(db: sqlite3.Connection, request: WeekRequest) -> Group:
    others = _list_souls_of_other_projects(db)
    ready = crystallization_readiness(db, now=request.now)
    items = [Item(id=soul.soul_id, text=soul.name) for soul in ready if soul.soul_id not in others]
    title = "Souls with enough evidence for a change"
    return Group(kind="soul", title=title, total=len(items), items=items[: request.limit])


def _list_souls_of_other_projects(db: sqlite3.Connection) -> list[int]:
    params = {"scope": scopes.resolve_for_reading(db, None)}
    return storage.fetch_column(db, _OTHERS_SOULS_SQL, params)
