"""What each shard is to the soul's traits. Only a stance or a citation decides that."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup
from ghostpaw_souls._entities.themes.vectors import (
    SubjectEmbedder,
    centroid,
    shard_vectors,
    text_vectors,
)
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.report.findings import Role
from ghostpaw_souls._views.report.traits_in_force import TraitInForce, load_traits_in_force

_EVIDENCE_COMPARED = 20


class TraitLink(NamedTuple):
    """What a shard is to which trait. Both are None if it bears on no trait."""

    role: Role | None = None
    trait_id: int | None = None


class TraitIndex:
    """A soul's traits in force, and which of them a shard is about."""

    def __init__(self, db: sqlite3.Connection, embedder: SubjectEmbedder, soul_id: int) -> None:
        self.by_id = load_traits_in_force(db, soul_id)
        self._named_by_shard = {
            shard.id: trait for trait in self.by_id.values() for shard in trait.judged_shards
        }
        self._min_cosine = embedder.calibration.same_subject
        self._subjects = _subject_vectors(db, embedder, list(self.by_id.values()))

    def links_for(self, group: ShardGroup, centre: Floats) -> list[TraitLink]:
        """A link for each shard. One that nobody has judged is `unclear` if a trait is near."""
        unjudged_link = TraitLink()
        ranked = self.rank_traits(centre)
        if ranked and ranked[0][1] >= self._min_cosine:
            unjudged_link = TraitLink("unclear", ranked[0][0].id)
        return [self._stated_link(shard) or unjudged_link for shard in group]

    def rank_traits(self, vector: Floats) -> list[tuple[Trait, float]]:
        """Each trait and its cosine with the vector, the nearest first."""
        traits = [trait_in_force.trait for trait_in_force in self.by_id.values()]
        cosines = (self._subjects @ vector).tolist()
        return sorted(zip(traits, cosines, strict=True), key=lambda pair: -pair[1])

    def _stated_link(self, shard: PendingShard) -> TraitLink | None:
        named = self._named_by_shard.get(shard.id)
        if named:
            if named.is_worded_after(shard.id, shard.created_at):
                return TraitLink("evidence", named.trait.id)
            if shard.stance == "contradicts":
                return TraitLink("lapse", named.trait.id)
            return TraitLink("followed", named.trait.id)
        if shard.cited_by in self.by_id:
            return TraitLink("evidence", shard.cited_by)
        if shard.stance:
            # It was judged, for a reverted trait or another soul's.
            return TraitLink()
        return None


def _subject_vectors(
    db: sqlite3.Connection, embedder: SubjectEmbedder, traits: Sequence[TraitInForce]
) -> Floats:
    """A row for each trait: halfway between its principle and the latest shards that it cites."""
    principles = tuple(trait_in_force.trait.principle for trait_in_force in traits)
    subjects = text_vectors(embedder, principles).copy()
    for row, trait_in_force in enumerate(traits):
        shard_ids = trait_in_force.cited_ids[-_EVIDENCE_COMPARED:]
        if shard_ids:
            evidence = centroid(shard_vectors(db, embedder, shard_ids))
            subjects[row] = centroid(np.stack([subjects[row], evidence]))
    return subjects
