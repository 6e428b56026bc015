"""Crystallization: whether a soul's evidence agrees well enough to change it."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, overload

from ghostpaw_core import clock, storage
from ghostpaw_core.messages import Message, term
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.text import format_count
from ghostpaw_souls._entities.shards.counts import shard_counts_per_soul
from ghostpaw_souls._entities.shards.shard import list_shards
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul
from ghostpaw_souls._entities.themes import group_cache
from ghostpaw_souls._entities.themes.pending_shards import (
    ShardGroup,
    list_pending_shards,
    missing_corroboration,
)

MIN_PENDING = 3


@dataclass(frozen=True, slots=True)
class Readiness:
    """`missing` says in words what a soul still lacks. `new_shards` came since its attunement."""

    soul_id: int
    name: str
    pending_shards: int
    new_shards: int
    sources: int
    missing: tuple[str, ...]

    @property
    def ready(self) -> bool:
        return not self.missing


class Assessment(NamedTuple):
    """`groups` are all pending shards by theme. A change may rest on one of the `open_themes`."""

    readiness: Readiness
    groups: Sequence[ShardGroup]
    open_themes: Sequence[ShardGroup]


@overload
def crystallization_readiness(
    db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None
) -> Readiness: ...
@overload
def crystallization_readiness(
    db: sqlite3.Connection, soul_id: None = None, *, now: datetime | None = None
) -> list[Readiness]: ...
def crystallization_readiness(
    db: sqlite3.Connection, soul_id: int | str | None = None, *, now: datetime | None = None
) -> Readiness | list[Readiness]:
    """One soul's readiness; without a soul, the ready ones, most pending shards first.

    A soul is ready with three unspent shards, and a theme or a tag that has grown since its last
    attunement. Two sources must have reported that over at least a day, or the source `user` on
    three days. A shard is spent once a trait cites it and the soul was attuned.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    now = clock.now(now)
    if soul_id is not None:
        return assess_soul(db, get_soul(db, soul_id), now).readiness
    return _list_ready_souls(db, now)


def _list_ready_souls(db: sqlite3.Connection, now: datetime) -> list[Readiness]:
    """A soul is assessed again only if its cached result is stale, and it could be ready."""
    ready_souls = []
    for counts in group_cache.count_pending_by_soul(db, now):
        if counts.ready:
            readiness = Readiness(
                counts.soul_id, counts.name, counts.pending, counts.new, counts.sources, missing=()
            )
            ready_souls.append(readiness)
        elif counts.ready is None and counts.pending >= MIN_PENDING and counts.new:
            readiness = assess_soul(db, get_soul(db, counts.soul_id), now).readiness
            if readiness.ready:
                ready_souls.append(readiness)
    return ready_souls


def list_souls_by_readiness(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Soul]:
    """The active souls: the ready ones first, then by pending shards, then oldest first."""
    now = clock.now(now)
    ready_ids = {readiness.soul_id for readiness in _list_ready_souls(db, now)}
    pending_counts = shard_counts_per_soul(db, now=now)

    def sort_key(soul_id: int) -> tuple[bool, int, int]:
        return soul_id not in ready_ids, -pending_counts.get(soul_id, 0), soul_id

    soul_ids = storage.fetch_column(db, "SELECT id FROM souls_souls WHERE retired_at IS NULL")
    soul_ids.sort(key=sort_key)
    return page_of(soul_ids, limit, offset).map(lambda soul_id: get_soul(db, soul_id))


def is_being_founded(db: sqlite3.Connection, soul: Soul) -> bool:
    """A soul at level 1 that nobody has observed yet may be shaped freely."""
    if soul.level > 1:
        return False
    return not list_shards(db, soul.id, include_spent=True, scope=scopes.ALL, limit=0).total


def assess_soul(db: sqlite3.Connection, soul: Soul, now: datetime) -> Assessment:
    """Judge a soul, and keep the result. This may cluster, so hold no lock."""
    pending = list_pending_shards(db, soul.id, now)
    assessment = assess_groups(db, soul, group_cache.current_groups(db, soul.id, pending))
    if not soul.dormant:
        group_cache.save_groups(db, soul.id, assessment.groups, assessment.readiness.ready)
    return assessment


def assess_from_cache(db: sqlite3.Connection, soul: Soul, now: datetime) -> Assessment:
    """Judge a soul on its themes as they were last found. This needs no model, and only reads."""
    pending = list_pending_shards(db, soul.id, now)
    return assess_groups(db, soul, group_cache.cached_groups(db, soul.id, pending))


def assess_all_souls(db: sqlite3.Connection) -> None:
    """Refresh the cached groups after an import or a sync, since briefs read only those."""
    now = clock.now()
    for counts in group_cache.count_pending_by_soul(db, now):
        assess_soul(db, get_soul(db, counts.soul_id), now)


def assess_groups(db: sqlite3.Connection, soul: Soul, groups: Sequence[ShardGroup]) -> Assessment:
    """Judge a soul by its pending shards, which are already grouped by theme."""
    pending = [shard for group in groups for shard in group]
    unspent = [shard for shard in pending if not shard.is_spent]
    new_count = sum(not shard.weighed for shard in pending)
    themes = _growing_themes(db, groups, unspent)
    needs_by_theme = [missing_corroboration(theme) for theme in themes]

    missing = []
    if soul.dormant:
        missing.append("to be awakened")
    if len(unspent) < MIN_PENDING:
        if len(unspent) == len(pending):
            missing.append(_too_few_shards_message(len(unspent), "pending"))
        elif new_count:
            missing.append(_too_few_shards_message(len(unspent), "unspent"))
    if soul.last_attuned_at and not new_count:
        missing.append("an observation newer than its last attunement")
    else:
        missing += _missing_agreement(unspent, needs_by_theme, all_new=new_count == len(pending))

    open_themes = []
    if not missing:
        open_themes = [
            theme for theme, needs in zip(themes, needs_by_theme, strict=True) if not needs
        ]
    source_count = len({shard.source for shard in pending})
    readiness = Readiness(soul.id, soul.name, len(pending), new_count, source_count, tuple(missing))
    return Assessment(readiness, groups, sorted(open_themes, key=len, reverse=True))


def _growing_themes(
    db: sqlite3.Connection, groups: Sequence[ShardGroup], unspent: ShardGroup
) -> list[ShardGroup]:
    """The clusters and labelled groups that have several unspent shards, one of them new."""
    themes: list[ShardGroup] = [
        [shard for shard in group if not shard.is_spent] for group in groups
    ]
    themes += _group_by_label(db, unspent)
    return [
        theme for theme in themes if len(theme) > 1 and any(not shard.weighed for shard in theme)
    ]


def _too_few_shards_message(count: int, kind: str) -> str:
    return Message(
        "too_few_shards",
        "{more} (it has {count} of {needed} {kind} {shards})",
        more=format_count(MIN_PENDING - count, "more observation"),
        count=count,
        needed=MIN_PENDING,
        kind=kind,
        shards=term("shards"),
    )


def _missing_agreement(
    unspent: ShardGroup, needs_by_theme: list[list[str]], *, all_new: bool
) -> list[str]:
    """What the shards lack as a whole, or else what the theme that is closest to ready lacks."""
    overall_needs = missing_corroboration(unspent)
    if overall_needs:
        return overall_needs
    if needs_by_theme:
        return [f"{need} within one theme or tag" for need in min(needs_by_theme, key=len)]
    if all_new:
        return ["observations that agree: no two share a theme or a tag"]
    return ["observations that agree: no new one shares a theme or a tag"]


def _group_by_label(db: sqlite3.Connection, pending: ShardGroup) -> list[ShardGroup]:
    """The shards that an observer put together: under one tag, or as lapses from one trait."""
    shards = {shard.id: shard for shard in pending}
    sql = f"SELECT tag, shard_id FROM souls_shard_tags WHERE shard_id {storage.in_json_list()}"
    groups = defaultdict(list)
    for tag, shard_id in storage.fetch_rows(db, sql, (storage.json_list(shards),)):
        groups[tag].append(shards[shard_id])
    for shard in pending:
        if shard.stance == "contradicts":
            groups[shard.trait_id].append(shard)
    return list(groups.values())
