"""The pages about all souls: the roster, search and maintenance."""

from typing import Any

from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.shards.counts import shard_counts_by_stage
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._entities.themes.readiness import list_souls_by_readiness
from ghostpaw_souls._views.search import SearchHit
from ghostpaw_souls._web.sheet_pages import project_labels, tag_filter
from ghostpaw_souls._web.site import site

_OWNERS_SHOWN = 3


@site.page("/", "roster.html")
def roster(visit: Visit) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    soul_in_use = None
    if scope.current_scope(db):
        soul_in_use = read.get_soul_in_use(db)
    dormant = visit.param("show") == "dormant"
    if dormant:
        souls = read.list_dormant_souls(db, **visit.window())
    else:
        souls = list_souls_by_readiness(db, now=now, **visit.window())
    return {
        "profiles": souls.map(lambda soul: read.get_soul_profile(db, soul.id, now=now)),
        "places": {soul.id: project_labels(visit, soul.id) for soul in souls},
        "in_use": soul_in_use,
        "dormant": dormant,
        "active_count": read.list_souls(db, limit=0).total,
        "dormant_count": read.list_dormant_souls(db, limit=0).total,
    }


@site.page("/search", "search.html")
def search(visit: Visit) -> dict[str, Any]:
    hits = read.search_souls(
        visit.db, visit.param("q"), tags=tag_filter(visit), now=visit.now, **visit.window()
    )
    return {"hits": hits.map(lambda hit: (hit, _souls_of_hit(visit, hit)))}


@site.page("/maintenance", "maintenance.html")
def maintenance(visit: Visit) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    return {
        "ready": page_of(read.crystallization_readiness(db, now=now), **visit.window()),
        "active_count": read.list_souls(db, limit=0).total,
        "counts": shard_counts_by_stage(db, now)
        | {"sealed": read.count_sealed_shards(db, scope=scope.ALL)},
        "sources": read.shard_counts_by_source(db, now=now),
        "tags": read.shard_counts_by_tag(db, now=now),
    }


def _souls_of_hit(visit: Visit, hit: SearchHit) -> list[Soul]:
    if hit.kind == "shard":
        soul_ids = read.get_shard(visit.db, hit.id).soul_ids[:_OWNERS_SHOWN]
    else:
        soul_ids = (hit.soul_id or hit.id,)
    return [read.get_soul(visit.db, soul_id) for soul_id in soul_ids]
