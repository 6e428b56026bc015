"""Crystallization: whether a soul's evidence agrees well enough to change it."""

import sqlite3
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
from ghostpaw_souls._entities.themes.label_groups import group_by_label
from ghostpaw_souls._entities.themes.pending_shards import (
    PENDING_SQL,
    WEIGHED_SQL,
    ShardGroup,
    list_pending_shards,
    missing_corroboration,
)
from ghostpaw_souls._entities.themes.verdicts import Verdicts

MIN_PENDING = 3
NEEDS_VERDICT = Message(
    "needs_verdict",
    "somebody to say which observations are the same (sameAs, or join in observe_soul)",
)
_NEEDS_NEW_SHARD = "an observation newer than its last attunement"

# The souls that have enough shards, a new one, and anything that could state a theme.
_CANDIDATES_SQL = f"""SELECT soul.id FROM {PENDING_SQL} AND soul.retired_at IS NULL
    GROUP BY link.soul_id HAVING count(*) >= {MIN_PENDING} AND NOT min({WEIGHED_SQL})
        AND (count(DISTINCT s.content) < count(*) OR count(s.stance)
            OR max(s.id IN (SELECT shard_id FROM souls_shard_tags
                UNION SELECT shard_a FROM souls_verdicts UNION SELECT shard_b FROM souls_verdicts)))
    ORDER BY count(*) DESC, soul.id"""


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
    """A change may rest on one of the `open_themes`, which are all stated."""

    readiness: Readiness
    pending: ShardGroup
    open_themes: Sequence[ShardGroup]
    verdicts: Verdicts
    open_ids: frozenset[int]

    def is_stated_theme(self, shard_ids: Sequence[int]) -> bool:
        """Whether the shards, which are grouped by theme, are so on somebody's word."""
        return shard_ids[0] in self.open_ids or self.verdicts.is_joined(shard_ids[0])

    def is_open_by_tag_alone(self, shards: ShardGroup) -> bool:
        first = shards[0]
        if first.id not in self.open_ids or first.stance or self.verdicts.is_joined(first.id):
            return False
        return any(shard.content != first.content for shard in shards)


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

    A soul is ready with three unspent shards, and a stated theme that has grown since its last
    attunement: by `same_as`, a tag, the same text, or lapses from one trait. Two sources must have
    reported it over at least a day, or the source `user` on three days. A shard is spent once a
    trait cites it and the soul was attuned.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    now = clock.now(now)
    if soul_id is not None:
        return assess_soul(db, get_soul(db, soul_id), now).readiness
    return _list_ready_souls(db, now)


def _list_ready_souls(db: sqlite3.Connection, now: datetime) -> list[Readiness]:
    ready_souls = []
    verdicts = Verdicts(db)
    for soul_id in storage.fetch_column(db, _CANDIDATES_SQL, {"now": clock.to_ms(now)}):
        pending = list_pending_shards(db, soul_id, now)
        readiness = assess_shards(db, get_soul(db, soul_id), pending, verdicts).readiness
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
    return assess_shards(db, soul, list_pending_shards(db, soul.id, now))


def assess_shards(
    db: sqlite3.Connection, soul: Soul, pending: ShardGroup, verdicts: Verdicts | None = None
) -> Assessment:
    """Judge a soul by what was stated of these shards. It needs no model, and only reads."""
    verdicts = verdicts or Verdicts(db)
    unspent = [shard for shard in pending if not shard.is_spent]
    new_count = sum(not shard.weighed for shard in pending)
    themes = _growing_themes(db, verdicts, unspent)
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
        missing.append(_NEEDS_NEW_SHARD)
    else:
        missing += _missing_agreement(unspent, needs_by_theme)

    open_themes = []
    if not missing:
        open_themes = [
            theme for theme, needs in zip(themes, needs_by_theme, strict=True) if not needs
        ]
    source_count = len({shard.source for shard in pending})
    readiness = Readiness(soul.id, soul.name, len(pending), new_count, source_count, tuple(missing))
    open_themes.sort(key=len, reverse=True)
    open_ids = frozenset(shard.id for theme in open_themes for shard in theme)
    return Assessment(readiness, pending, open_themes, verdicts, open_ids)


def missing_for_change(assessment: Assessment, shards: ShardGroup) -> list[str]:
    """What these shards lack before a change may rest on them, given that they are one theme."""
    if any(shard.id in assessment.open_ids for shard in shards):
        return []
    unspent = [shard for shard in shards if not shard.is_spent]
    if not unspent:
        return ["observations that haven't earned a change already"]
    missing = missing_corroboration(unspent)
    if all(shard.weighed for shard in unspent):
        missing.append(_NEEDS_NEW_SHARD)
    unspent_count = sum(not shard.is_spent for shard in assessment.pending)
    if unspent_count < MIN_PENDING:
        missing.insert(0, _too_few_shards_message(unspent_count, "unspent"))
    return missing


def _growing_themes(
    db: sqlite3.Connection, verdicts: Verdicts, unspent: ShardGroup
) -> list[ShardGroup]:
    """The stated themes that have several unspent shards, one of them new."""
    themes: list[ShardGroup] = list(verdicts.group_shards(unspent))
    for group in group_by_label(db, verdicts, unspent):
        themes += verdicts.split_parted(group)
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


def _missing_agreement(unspent: ShardGroup, needs_by_theme: list[list[str]]) -> list[str]:
    """What the shards lack as a whole, or else what the theme that is closest to ready lacks."""
    overall_needs = missing_corroboration(unspent)
    if overall_needs:
        return overall_needs
    if needs_by_theme:
        return [f"{need} within one theme or tag" for need in min(needs_by_theme, key=len)]
    return [NEEDS_VERDICT]
