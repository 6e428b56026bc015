"""What each shard is to the soul's traits: evidence for one, a lapse from it, or nothing yet."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_core import clock, storage
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_souls._entities.shards.shard import Stance
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup
from ghostpaw_souls._entities.themes.vectors import (
    SubjectEmbedder,
    centroid,
    shard_vectors,
    text_vectors,
)
from ghostpaw_souls._entities.traits.trait import Trait, list_traits
from ghostpaw_souls._views.report.findings import Role
from ghostpaw_souls._views.report.polarity import goes_against

_EVIDENCE_COMPARED = 20


class CitedShard(NamedTuple):
    """A shard that a trait cites, however old."""

    id: int
    created_at: int
    content: str
    stance: Stance | None


class TraitInForce(NamedTuple):
    """A trait in force, whether listed or promoted. `worded_at` is when it got its wording."""

    trait: Trait
    worded_at: int
    cited_shards: Sequence[CitedShard]


class TraitLink(NamedTuple):
    role: Role | None = None
    trait_id: int | None = None


class TraitIndex:
    """A soul's rules, and which of them a group of shards is about."""

    def __init__(self, db: sqlite3.Connection, embedder: SubjectEmbedder, soul_id: int) -> None:
        traits = list_traits(db, soul_id, status=None)
        self.by_id = _load_rules(db, [t for t in traits if t.status in ("active", "promoted")])
        self._merged_into = {trait.id: trait.merged_into for trait in traits}
        self._related = embedder.calibration.same_subject
        principles = tuple(rule.trait.principle for rule in self.by_id.values())
        self._subjects = text_vectors(embedder, principles).copy()
        for subject, rule in zip(self._subjects, self.by_id.values(), strict=True):
            if ids := [each.id for each in rule.cited_shards[-_EVIDENCE_COMPARED:]]:
                evidence = centroid(shard_vectors(db, embedder, ids))
                subject[:] = centroid(np.stack([subject, evidence]))

    def links_for(self, group: ShardGroup, centre: Floats) -> list[TraitLink]:
        """One for each member. Those that name no trait themselves are about the group's."""
        named = [self.by_id.get(shard.cited_by or 0) or self._stated(shard) for shard in group]
        votes = Counter(rule.trait.id for rule in named if rule)
        common = self.by_id[votes.most_common(1)[0][0]] if votes else self._nearest(centre)
        return [
            TraitLink(self._role(shard, rule), rule.trait.id)
            if (rule := own or common)
            else TraitLink()
            for shard, own in zip(group, named, strict=True)
        ]

    def _role(self, shard: PendingShard, rule: TraitInForce) -> Role:
        if shard.cited_by == rule.trait.id or shard.created_at < rule.worded_at:
            return "evidence"
        if self._stated(shard) is rule:
            return "lapse" if shard.stance == "contradicts" else "followed"
        # Wording shows some lapses, but can't show that a trait was followed.
        return "lapse" if goes_against(shard.content, rule.trait.principle) else "unclear"

    def _stated(self, shard: PendingShard) -> TraitInForce | None:
        trait_id = shard.trait_id
        for _ in self._merged_into:
            if trait_id is None or trait_id in self.by_id:
                break
            trait_id = self._merged_into.get(trait_id)
        return self.by_id.get(trait_id or 0)

    def _nearest(self, centre: Floats) -> TraitInForce | None:
        cosines = self._subjects @ centre
        is_near = cosines.max(initial=0) >= self._related
        return list(self.by_id.values())[cosines.argmax()] if is_near else None


def _load_rules(db: sqlite3.Connection, traits: Sequence[Trait]) -> dict[int, TraitInForce]:
    cited = defaultdict(list)
    sql = f"""SELECT c.trait_id, s.id, s.created_at, s.content, s.stance FROM souls_citations AS c
        JOIN souls_shards AS s ON s.id = shard_id
        WHERE c.trait_id {storage.among()} ORDER BY s.id"""
    for trait_id, *shard in storage.rows(db, sql, (storage.json_list(t.id for t in traits),)):
        cited[trait_id].append(CitedShard(*shard))
    return {
        trait.id: TraitInForce(trait, _worded_at(db, trait), cited[trait.id]) for trait in traits
    }


def _worded_at(db: sqlite3.Connection, trait: Trait) -> int:
    """A new provenance leaves the rule as it was."""
    sql = """SELECT principle, created_at FROM souls_versions AS v
        JOIN souls_version_traits ON version_id = v.id
        WHERE soul_id = ? AND trait_id = ? ORDER BY number"""
    since, held = clock.to_ms(trait.created_at), None
    for principle, created_at in storage.rows(db, sql, (trait.soul_id, trait.id)):
        since, held = since if held in (None, principle) else created_at, principle
    return since
