"""Crystallization: whether a soul's evidence agrees well enough to change it."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, overload

from ghostpaw_core import clock, storage
from ghostpaw_core.messages import Message, term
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
    assessments = (
        Readiness(*counts[:-1], ())
        if counts.ready
        else crystallization_readiness(db, counts[0], now=now)
        for counts in group_cache.count_pending_by_soul(db, now)
        if counts.ready or (counts.ready is None and counts.pending >= MIN_PENDING and counts.new)
    )
    return [assessment for assessment in assessments if assessment.ready]


def list_souls_by_readiness(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Soul]:
    """The active souls: the ready ones first, then by pending shards, then oldest first."""
    now = clock.now(now)
    ready = {assessment.soul_id for assessment in crystallization_readiness(db, now=now)}
    pending = shard_counts_per_soul(db, now=now)
    ids = storage.column(db, "SELECT id FROM souls_souls WHERE retired_at IS NULL")
    ids.sort(key=lambda each: (each not in ready, -pending.get(each, 0), each))
    return page_of(ids, limit, offset).map(lambda each: get_soul(db, each))


def is_being_founded(db: sqlite3.Connection, soul: Soul) -> bool:
    """A soul at level 1 that nobody has observed yet may be shaped freely."""
    return soul.level == 1 and not list_shards(db, soul.id, include_spent=True, limit=0).total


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
    """For after records came from elsewhere, so that briefs know of them."""
    now = clock.now()
    for counts in group_cache.count_pending_by_soul(db, now):
        assess_soul(db, get_soul(db, counts.soul_id), now)


def assess_groups(db: sqlite3.Connection, soul: Soul, groups: Sequence[ShardGroup]) -> Assessment:
    pending = [shard for group in groups for shard in group]
    unspent = [shard for shard in pending if not shard.spent]
    new = sum(not shard.weighed for shard in pending)
    themes = [[shard for shard in group if not shard.spent] for group in groups]
    growing = [
        theme
        for theme in (*themes, *_labelled_alike(db, unspent))
        if len(theme) > 1 and not all(shard.weighed for shard in theme)
    ]
    lacks = [missing_corroboration(theme) for theme in growing]

    missing = ["to be awakened"] if soul.dormant else []
    if len(unspent) < MIN_PENDING and (new or len(unspent) == len(pending)):
        more = format_count(MIN_PENDING - len(unspent), "more observation")
        kind = "pending" if len(unspent) == len(pending) else "unspent"
        missing.append(
            Message(
                "too_few_shards",
                "{more} (it has {count} of {needed} {kind} {shards})",
                more=more,
                count=len(unspent),
                needed=MIN_PENDING,
                kind=kind,
                shards=term("shards"),
            )
        )
    if soul.last_attuned_at and not new:
        missing.append("an observation newer than its last attunement")
    elif overall := missing_corroboration(unspent):
        missing += overall
    elif lacks:
        missing += [f"{lack} within one theme or tag" for lack in min(lacks, key=len)]
    else:
        which = "no new one shares" if new < len(pending) else "no two share"
        missing.append(f"observations that agree: {which} a theme or a tag")

    sources = len({shard.source for shard in pending})
    readiness = Readiness(soul.id, soul.name, len(pending), new, sources, tuple(missing))
    opened = [theme for theme, lack in zip(growing, lacks, strict=True) if not (lack or missing)]
    return Assessment(readiness, groups, sorted(opened, key=len, reverse=True))


def _labelled_alike(db: sqlite3.Connection, pending: ShardGroup) -> list[ShardGroup]:
    """Those that an observer put together: under one tag, or as lapses from one trait."""
    shards = {shard.id: shard for shard in pending}
    sql = f"SELECT tag, shard_id FROM souls_shard_tags WHERE shard_id {storage.among()}"
    groups = defaultdict(list)
    for tag, shard_id in storage.rows(db, sql, (storage.json_list(shards),)):
        groups[tag].append(shards[shard_id])
    for shard in pending:
        if shard.stance == "contradicts":
            groups[shard.trait_id].append(shard)
    return list(groups.values())
