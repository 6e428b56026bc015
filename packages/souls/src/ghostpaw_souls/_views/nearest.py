"""The traits and themes nearest to a shard, for its observer to judge."""

import sqlite3
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_souls._entities.shards.shard import Shard
from ghostpaw_souls._entities.themes.label_groups import group_by_tag
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, list_pending_shards
from ghostpaw_souls._entities.themes.quoting import list_quotable_shards
from ghostpaw_souls._entities.themes.vectors import get_subject_embedder, shard_vectors
from ghostpaw_souls._entities.themes.verdicts import Verdicts
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.report.shard_roles import TraitIndex

_MAX_TRAITS = 3
_MAX_THEMES = 3


class Nearest(NamedTuple):
    """The nearest first. A theme is given by its nearest shard, which may be quoted."""

    traits: list[Trait]
    themes: list[PendingShard]


def find_nearest(db: sqlite3.Connection, shard: Shard, scope: str | None, now: datetime) -> Nearest:
    embedder = get_subject_embedder()
    vector = shard_vectors(db, embedder, [shard.id])[0]
    ranked_traits = []
    for soul_id in shard.soul_ids:
        ranked_traits += TraitIndex(db, embedder, soul_id).rank_traits(vector)
    ranked_traits.sort(key=lambda pair: -pair[1])
    traits = [trait for trait, _ in ranked_traits[:_MAX_TRAITS]]
    return Nearest(traits, _find_nearest_themes(db, shard, vector, scope, now))


def list_shards_linked_by_tag(
    db: sqlite3.Connection, shard: Shard, scope: str | None, now: datetime
) -> list[PendingShard]:
    """For each theme that only a tag puts the shard in, its latest other shard."""
    if not shard.tags:
        return []
    verdicts = Verdicts(db)
    linked = set()
    for soul_id in shard.soul_ids:
        unspent = [other for other in list_pending_shards(db, soul_id, now) if not other.is_spent]
        for group in group_by_tag(db, verdicts, unspent):
            others = [other for other in group if other.id != shard.id]
            if len(others) < len(group):
                others = [other for other in others if not verdicts.are_parted(shard.id, other.id)]
                linked.update(sorted(list_quotable_shards(db, others, scope))[-1:])
    return sorted(linked)[-_MAX_THEMES:]


def _find_nearest_themes(
    db: sqlite3.Connection, shard: Shard, vector: Floats, scope: str | None, now: datetime
) -> list[PendingShard]:
    """A theme that has its trait already is left out, since the trait stands for it."""
    verdicts = Verdicts(db)
    candidates = []
    for soul_id in shard.soul_ids:
        for other in list_pending_shards(db, soul_id, now):
            if not (other.cited_by or other.stance or verdicts.are_parted(shard.id, other.id)):
                candidates.append(other)
    candidates = list_quotable_shards(db, candidates, scope)
    cosines = shard_vectors(db, get_subject_embedder(), [other.id for other in candidates]) @ vector
    nearest: list[PendingShard] = []
    covered_ids = set(verdicts.theme_of(shard.id))
    for position in (-cosines).argsort(kind="stable").tolist():
        other = candidates[position]
        if other.id not in covered_ids and len(nearest) < _MAX_THEMES:
            nearest.append(other)
            covered_ids |= verdicts.theme_of(other.id)
    return nearest
