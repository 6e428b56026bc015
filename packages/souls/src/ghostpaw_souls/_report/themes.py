"""Clusters of shards as themes: their weight, their bearing on traits, and who shares them."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

import numpy as np

from ghostpaw_core import clock, storage
from ghostpaw_core.embeddings.builtin import unit
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_souls._evidence.meaning import Clusters, GistEmbedder, shard_vectors, text_vectors
from ghostpaw_souls._evidence.profile import SoulProfile
from ghostpaw_souls._evidence.readiness import is_corroborated
from ghostpaw_souls._evidence.shards import Sighting, select
from ghostpaw_souls._identity.traits import Trait
from ghostpaw_souls._report.polarity import goes_against
from ghostpaw_souls._report.records import Relation, Theme

HALF_LIFE_DAYS = 60

_EXAMPLES = 3
_VOTERS = 5
_OTHER_SOULS_SHARDS = 1_000


def themes_of(
    db: sqlite3.Connection,
    embedder: GistEmbedder,
    profile: SoulProfile,
    clusters: Clusters,
    now: datetime,
) -> list[Theme]:
    """A theme for each group, heaviest first."""
    if not clusters.groups:
        return []
    traits, now_ms = profile.traits, clock.to_ms(now)
    means = np.stack([clusters.vectors[group].mean(axis=0) for group in clusters.groups])
    to_traits = unit(means) @ text_vectors(embedder, tuple(t.principle for t in traits)).T
    sharers = _sharers(db, embedder, profile.soul.id, clusters, means, now)
    themes = []
    for group, mean, cosines, others in zip(
        clusters.groups, means, to_traits, sharers, strict=True
    ):
        typical_first = np.argsort(-np.vecdot(clusters.vectors[group], mean), kind="stable")
        members = [clusters.shards[group[at]] for at in typical_first.tolist()]
        is_near = len(traits) and cosines.max() >= embedder.calibration.related
        stated = _stated_bearing(members, traits)
        bearing = stated or _inferred_bearing(
            members, traits[cosines.argmax()] if is_near else None
        )
        sources = tuple(sorted({shard.source for shard in members}))
        freshness = sum(_freshness(shard, now_ms) for shard in members) / len(members)
        themes.append(
            Theme(
                shard_ids=tuple(sorted(shard.id for shard in members)),
                examples=tuple(dict.fromkeys(shard.content for shard in members))[:_EXAMPLES],
                sources=sources,
                freshness=freshness,
                weight=len(members) * len(sources) * freshness,
                corroborated=is_corroborated(members),
                relation=bearing[0],
                trait_id=bearing[1],
                stated=stated is not None,
                shared_with_soul_ids=tuple(sorted(others)),
            )
        )
    return sorted(themes, key=lambda theme: (-theme.weight, theme.shard_ids[0]))


def _freshness(shard: Sighting, now_ms: int) -> float:
    age_days = max(0, now_ms - shard.created_at) / clock.DAY_MS
    return float(0.5 ** (age_days / HALF_LIFE_DAYS))


def _stated_bearing(
    members: Sequence[Sighting], traits: Sequence[Trait]
) -> tuple[Relation, int | None] | None:
    active = {trait.id for trait in traits}
    stances = Counter((s.stance, s.trait_id) for s in members if s.trait_id in active)
    if not stances:
        return None
    stance, trait_id = max(stances, key=lambda key: (stances[key], key[0] == "contradicts"))
    return "contradicting" if stance == "contradicts" else "reinforcing", trait_id


def _inferred_bearing(
    members: Sequence[Sighting], nearest: Trait | None
) -> tuple[Relation, int | None]:
    if nearest is None:
        return "novel", None
    against = [goes_against(shard.content, nearest.principle) for shard in members[:_VOTERS]]
    return "contradicting" if 2 * sum(against) >= len(against) else "reinforcing", nearest.id


def _sharers(
    db: sqlite3.Connection,
    embedder: GistEmbedder,
    soul_id: int,
    clusters: Clusters,
    means: Floats,
    now: datetime,
) -> list[set[int]]:
    """For each group, the other active souls that have one of its shards, or a recent like one."""
    group_of = {
        clusters.shards[at].id: n for n, group in enumerate(clusters.groups) for at in group
    }
    where, params = select(db, None, now)
    params |= {"soul": soul_id, "ours": storage.json_list(group_of)}
    links = f"""SELECT s.id, other.id FROM souls_shards AS s
        CROSS JOIN souls_shard_souls ON shard_id = s.id
        CROSS JOIN souls_souls AS other ON other.id = soul_id
        WHERE other.id != :soul AND retired_at IS NULL AND {where} AND s.id"""
    ours = storage.among(":ours")
    sharers: list[set[int]] = [set() for _ in clusters.groups]
    for shard_id, other in storage.rows(db, f"{links} {ours}", params):
        sharers[group_of[shard_id]].add(other)
    latest = f"{links} NOT {ours} ORDER BY s.id DESC LIMIT {_OTHER_SOULS_SHARDS}"
    if theirs := storage.rows(db, latest, params):
        cosines = means @ shard_vectors(db, embedder, [link[0] for link in theirs]).T
        for group, at in np.argwhere(cosines >= embedder.calibration.related).tolist():
            sharers[group].add(theirs[at][1])
    return sharers
