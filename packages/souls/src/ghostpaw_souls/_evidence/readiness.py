"""Crystallization: whether a soul's evidence agrees well enough to change it."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import overload

from ghostpaw_core import clock, storage
from ghostpaw_core.paging import Page, page_of
from ghostpaw_core.text import counted
from ghostpaw_souls._evidence.shards import (
    Sighting,
    list_shards,
    select,
    shard_counts_per_soul,
    sightings,
)
from ghostpaw_souls._identity.roster import Soul, get_soul

MIN_PENDING = 3
MIN_SOURCES = 2

Groups = Sequence[Sequence[Sighting]]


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

    A soul is ready with three pending shards, one of them newer than its last attunement, and a
    theme or a tag that two sources have reported over at least a day.
    """
    now = clock.now(now)
    if soul_id is not None:
        soul = get_soul(db, soul_id)
        return assess(db, soul, sightings(db, select(db, soul.id, now)))
    counts = shard_counts_per_soul(db, now=now)
    hopeful = (each for each, count in counts.items() if count >= MIN_PENDING)
    verdicts = (crystallization_readiness(db, each, now=now) for each in hopeful)
    return [verdict for verdict in verdicts if verdict.ready]


def souls_by_readiness(
    db: sqlite3.Connection,
    *,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Soul]:
    """The active souls: the ready ones first, then by pending shards, then oldest first."""
    now = clock.now(now)
    ready = {verdict.soul_id for verdict in crystallization_readiness(db, now=now)}
    pending = shard_counts_per_soul(db, now=now)
    ids = storage.column(db, "SELECT id FROM souls_souls WHERE retired_at IS NULL")
    ids.sort(key=lambda each: (each not in ready, -pending.get(each, 0), each))
    return page_of(ids, limit, offset).map(lambda each: get_soul(db, each))


def is_founding(db: sqlite3.Connection, soul: Soul) -> bool:
    """A soul at level 1 that nobody has observed yet may be shaped freely."""
    return soul.level == 1 and not list_shards(db, soul.id, include_spent=True, limit=0).total


def assess(
    db: sqlite3.Connection, soul: Soul, pending: Sequence[Sighting], themes: Groups | None = None
) -> Readiness:
    """Judge a soul on `pending`. Unless `themes` are given, it clusters only if that matters."""
    attuned = clock.to_ms(soul.last_attuned_at)
    new = sum(attuned is None or shard.created_at > attuned for shard in pending)
    missing = []
    if soul.dormant:
        missing.append("to be awakened")
    if len(pending) < MIN_PENDING:
        more = counted(MIN_PENDING - len(pending), "more observation")
        missing.append(f"{more} (it has {len(pending)} of {MIN_PENDING} pending shards)")
    if attuned is not None and not new:
        missing.append("an observation newer than its last attunement")
    missing += _missing_agreement(db, pending, themes)
    sources = len({shard.source for shard in pending})
    return Readiness(soul.id, soul.name, len(pending), new, sources, tuple(missing))


def is_corroborated(group: Sequence[Sighting]) -> bool:
    return _has_sources(group) and _spans_a_day(group)


def _missing_agreement(
    db: sqlite3.Connection, pending: Sequence[Sighting], themes: Groups | None
) -> list[str]:
    if lacking := _lacks(pending):
        return lacking
    tagged = _by_tag(db, pending)
    if any(map(is_corroborated, tagged)):
        return []
    groups = [*tagged, *(_themes(db, pending) if themes is None else themes)]
    nearest = min((_lacks(group) for group in groups if len(group) > 1), key=len, default=None)
    if nearest is None:
        return ["observations that agree: no two share a theme or a tag"]
    return [f"{lack} within one theme or tag" for lack in nearest]


def _lacks(group: Sequence[Sighting]) -> list[str]:
    lacking = [] if _has_sources(group) else [f"observations from {MIN_SOURCES} different sources"]
    return lacking if _spans_a_day(group) else [*lacking, "observations at least a day apart"]


def _has_sources(group: Sequence[Sighting]) -> bool:
    return len({shard.source for shard in group}) >= MIN_SOURCES


def _spans_a_day(group: Sequence[Sighting]) -> bool:
    times = [shard.created_at for shard in group]
    return bool(times) and max(times) - min(times) >= clock.DAY_MS


def _by_tag(db: sqlite3.Connection, pending: Sequence[Sighting]) -> Groups:
    shards = {shard.id: shard for shard in pending}
    sql = f"SELECT tag, shard_id FROM souls_shard_tags WHERE shard_id {storage.among()}"
    groups = defaultdict(list)
    for tag, shard_id in storage.rows(db, sql, (storage.json_list(shards),)):
        groups[tag].append(shards[shard_id])
    return list(groups.values())


def _themes(db: sqlite3.Connection, pending: Sequence[Sighting]) -> Groups:
    from ghostpaw_souls._evidence.meaning import cluster_shards, gist_embedder

    return cluster_shards(db, gist_embedder(), pending).members
