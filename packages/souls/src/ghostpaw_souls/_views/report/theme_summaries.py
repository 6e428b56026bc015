"""Clusters of shards as themes: their weight, their links to traits, and who shares them."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ghostpaw_core import clock, storage
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_souls._entities.shards.shard import build_shard_filter
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup, is_corroborated
from ghostpaw_souls._entities.themes.vectors import SubjectEmbedder, centroid, shard_vectors
from ghostpaw_souls._views.report.findings import Relation, Theme
from ghostpaw_souls._views.report.shard_roles import TraitIndex, TraitLink

HALF_LIFE_DAYS = 60
_EXAMPLES = 3
_OTHER_SOULS_SHARDS = 1_000


class ThemePart(NamedTuple):
    """Shards of one theme that bear on the traits in one way, the most typical first."""

    trait_link: TraitLink
    members: ShardGroup
    mean: Floats


def split_by_role(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    rules: TraitIndex,
    groups: Sequence[ShardGroup],
) -> list[ThemePart]:
    """A trait's evidence and the lapses from it are alike, and must not be told as one."""
    ids = [shard.id for group in groups for shard in group]
    vectors, row_of = shard_vectors(db, embedder, ids), {each: at for at, each in enumerate(ids)}

    def vectors_of(group: ShardGroup) -> Floats:
        return vectors[[row_of[shard.id] for shard in group]]

    members = defaultdict[tuple[int, TraitLink], list[PendingShard]](list)
    for at, group in enumerate(groups):
        citing = {shard.cited_by for shard in group}
        trait_links = rules.links_for(group, centroid(vectors_of(group)))
        for shard, trait_link in zip(group, trait_links, strict=True):
            # What a trait cites is one theme, wherever clustering put it.
            is_cited = trait_link.role == "evidence" and trait_link.trait_id in citing
            members[-1 if is_cited else at, trait_link].append(shard)
    parts = []
    for (_, trait_link), shards in members.items():
        mean = (own := vectors_of(shards)).mean(axis=0)
        typical_first = np.argsort(-np.vecdot(own, mean), kind="stable").tolist()
        parts.append(ThemePart(trait_link, [shards[at] for at in typical_first], mean))
    return parts


def summarize_themes(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    soul_id: int,
    parts: Sequence[ThemePart],
    now: datetime,
) -> list[Theme]:
    """A theme for each part, heaviest first."""
    sharers = _sharers(db, embedder, soul_id, parts, now) if parts else []
    themes = [_theme(*pair, clock.to_ms(now)) for pair in zip(parts, sharers, strict=True)]
    return sorted(themes, key=lambda theme: (-theme.weight, theme.shard_ids[0]))


def _theme(part: ThemePart, sharers: set[int], now_ms: int) -> Theme:
    (role, trait_id), members = part.trait_link, part.members
    sources = tuple(sorted({shard.source for shard in members}))
    freshness = sum(_freshness(shard, now_ms) for shard in members) / len(members)
    relation: Relation = "contradicting" if role == "lapse" else "reinforcing" if role else "novel"
    return Theme(
        shard_ids=tuple(sorted(shard.id for shard in members)),
        examples=tuple(dict.fromkeys(shard.content for shard in members))[:_EXAMPLES],
        sources=sources,
        freshness=freshness,
        weight=len(members) * len(sources) * freshness,
        corroborated=is_corroborated(members),
        relation=relation,
        trait_id=trait_id,
        stated=role is not None and any(shard.stance for shard in members),
        shared_with_soul_ids=tuple(sorted(sharers)),
        role=role,
        uncited_shard_ids=tuple(sorted(shard.id for shard in members if not shard.cited_by)),
    )


def _freshness(shard: PendingShard, now_ms: int) -> float:
    age_days = max(0, now_ms - shard.created_at) / clock.DAY_MS
    return float(0.5 ** (age_days / HALF_LIFE_DAYS))


def _sharers(
    db: sqlite3.Connection,
    embedder: SubjectEmbedder,
    soul_id: int,
    parts: Sequence[ThemePart],
    now: datetime,
) -> list[set[int]]:
    """For each group, the other active souls that have one of its shards, or a recent like one."""
    group_of = {shard.id: at for at, part in enumerate(parts) for shard in part.members}
    means = np.stack([part.mean for part in parts])
    where, params = build_shard_filter(db, None, now)
    params |= {"soul": soul_id, "ours": storage.json_list(group_of)}
    links = f"""SELECT s.id, other.id FROM souls_shards AS s
        CROSS JOIN souls_shard_souls ON shard_id = s.id
        CROSS JOIN souls_souls AS other ON other.id = soul_id
        WHERE other.id != :soul AND retired_at IS NULL AND {where} AND s.id"""
    ours = storage.among(":ours")
    sharers: list[set[int]] = [set() for _ in parts]
    for shard_id, other in storage.rows(db, f"{links} {ours}", params):
        sharers[group_of[shard_id]].add(other)
    latest = f"{links} NOT {ours} ORDER BY s.id DESC LIMIT {_OTHER_SOULS_SHARDS}"
    if theirs := storage.rows(db, latest, params):
        cosines = means @ shard_vectors(db, embedder, [link[0] for link in theirs]).T
        for group, at in np.argwhere(cosines >= embedder.calibration.same_subject).tolist():
            sharers[group].add(theirs[at][1])
    return sharers
