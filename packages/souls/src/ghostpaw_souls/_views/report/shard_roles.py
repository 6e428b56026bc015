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
    """An active or promoted trait. `worded_at` is when it got its wording."""

    trait: Trait
    worded_at: int
    cited_shards: Sequence[CitedShard]


class TraitLink(NamedTuple):
    """What a shard is to which trait. Both are None if it bears on no trait."""

    role: Role | None = None
    trait_id: int | None = None


class TraitIndex:
    """A soul's traits in force, and which of them a group of shards is about."""

    def __init__(self, db: sqlite3.Connection, embedder: SubjectEmbedder, soul_id: int) -> None:
        traits = list_traits(db, soul_id, status=None)
        self.by_id = _load_traits_in_force(db, traits)
        self._merged_into = {trait.id: trait.merged_into for trait in traits}
        self._min_cosine = embedder.calibration.same_subject
        self._subjects = _subject_vectors(db, embedder, list(self.by_id.values()))

    def links_for(self, group: ShardGroup, centre: Floats) -> list[TraitLink]:
        """A link for each shard. One that names no trait itself takes the group's trait."""
        own_traits = [self._own_trait(shard) for shard in group]
        votes = Counter(own_trait.trait.id for own_trait in own_traits if own_trait)
        if votes:
            most_named_id, _ = votes.most_common(1)[0]
            group_trait = self.by_id.get(most_named_id)
        else:
            group_trait = self._nearest_trait(centre)

        links = []
        for shard, own_trait in zip(group, own_traits, strict=True):
            linked_trait = own_trait or group_trait
            if linked_trait is None:
                links.append(TraitLink())
            else:
                links.append(TraitLink(self._role(shard, linked_trait), linked_trait.trait.id))
        return links

    def _role(self, shard: PendingShard, linked_trait: TraitInForce) -> Role:
        if shard.cited_by == linked_trait.trait.id or shard.created_at < linked_trait.worded_at:
            return "evidence"
        if self._trait_of_stance(shard) is linked_trait:
            if shard.stance == "contradicts":
                return "lapse"
            return "followed"
        # Wording shows some lapses, but can't show that a trait was followed.
        if goes_against(shard.content, linked_trait.trait.principle):
            return "lapse"
        return "unclear"

    def _own_trait(self, shard: PendingShard) -> TraitInForce | None:
        """The trait that cites the shard, else the one that its stance is about."""
        if shard.cited_by is not None and shard.cited_by in self.by_id:
            return self.by_id[shard.cited_by]
        return self._trait_of_stance(shard)

    def _trait_of_stance(self, shard: PendingShard) -> TraitInForce | None:
        """The trait that the shard's stance names, or the one that this was merged into."""
        trait_id = shard.trait_id
        # The steps are limited, so that a circle of merges can't loop for ever.
        for _ in range(len(self._merged_into) + 1):
            if trait_id is None:
                return None
            if trait_id in self.by_id:
                return self.by_id[trait_id]
            trait_id = self._merged_into.get(trait_id)
        return None

    def _nearest_trait(self, centre: Floats) -> TraitInForce | None:
        cosines = self._subjects @ centre
        if cosines.max(initial=0) >= self._min_cosine:
            return list(self.by_id.values())[cosines.argmax()]
        return None


def _subject_vectors(
    db: sqlite3.Connection, embedder: SubjectEmbedder, traits: Sequence[TraitInForce]
) -> Floats:
    """A row for each trait: halfway between its principle and the latest shards that it cites."""
    principles = tuple(trait_in_force.trait.principle for trait_in_force in traits)
    subjects = text_vectors(embedder, principles).copy()
    for row, trait_in_force in enumerate(traits):
        shard_ids = [shard.id for shard in trait_in_force.cited_shards[-_EVIDENCE_COMPARED:]]
        if shard_ids:
            evidence = centroid(shard_vectors(db, embedder, shard_ids))
            subjects[row] = centroid(np.stack([subjects[row], evidence]))
    return subjects


def _load_traits_in_force(
    db: sqlite3.Connection, all_traits: Sequence[Trait]
) -> dict[int, TraitInForce]:
    traits = [trait for trait in all_traits if trait.status in ("active", "promoted")]
    sql = f"""SELECT c.trait_id, s.id, s.created_at, s.content, s.stance FROM souls_citations AS c
        JOIN souls_shards AS s ON s.id = shard_id
        WHERE c.trait_id {storage.in_json_list()} ORDER BY s.id"""
    trait_ids = storage.json_list(trait.id for trait in traits)
    cited_shards = defaultdict(list)
    for trait_id, *shard_columns in storage.fetch_rows(db, sql, (trait_ids,)):
        cited_shards[trait_id].append(CitedShard(*shard_columns))
    return {
        trait.id: TraitInForce(trait, _worded_at(db, trait), cited_shards[trait.id])
        for trait in traits
    }


def _worded_at(db: sqlite3.Connection, trait: Trait) -> int:
    """When the trait's principle last changed. A new provenance doesn't count."""
    sql = """SELECT principle, created_at FROM souls_versions AS v
        JOIN souls_version_traits ON version_id = v.id
        WHERE soul_id = ? AND trait_id = ? ORDER BY number"""
    worded_at = clock.to_ms(trait.created_at)
    previous_principle = None
    for principle, created_at in storage.fetch_rows(db, sql, (trait.soul_id, trait.id)):
        if previous_principle is not None and principle != previous_principle:
            worded_at = created_at
        previous_principle = principle
    return worded_at
