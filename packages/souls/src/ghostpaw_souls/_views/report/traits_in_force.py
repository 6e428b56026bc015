"""A soul's active and promoted traits, with the shards that they cite and that name them."""

import sqlite3
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.shards.shard import Stance
from ghostpaw_souls._entities.traits.trait import Trait, list_traits

_JUDGED_SQL = f"""SELECT id, created_at, stance FROM souls_shards
    WHERE NOT sealed AND trait_id {storage.in_json_list()} ORDER BY created_at, id"""
_CITED_SQL = "SELECT shard_id FROM souls_citations WHERE trait_id = ? ORDER BY shard_id"


class JudgedShard(NamedTuple):
    """A shard whose stance names a trait, however old it is, and whoever cites it."""

    id: int
    created_at: int
    stance: Stance


class TraitInForce(NamedTuple):
    """`worded_at` is when it got its wording. It has the stances on the traits merged into it."""

    trait: Trait
    worded_at: int
    cited_ids: list[int]
    judged_shards: list[JudgedShard]

    def is_worded_after(self, shard_id: int, created_at: int) -> bool:
        # Within one instant, a shard that the trait cites must have come first.
        if created_at == self.worded_at:
            return shard_id in self.cited_ids
        return created_at < self.worded_at


def load_traits_in_force(db: sqlite3.Connection, soul_id: int) -> dict[int, TraitInForce]:
    all_traits = list_traits(db, soul_id, status=None)
    return {
        trait.id: load_trait_record(db, trait, all_traits)
        for trait in all_traits
        if trait.status in ("active", "promoted")
    }


def load_trait_record(
    db: sqlite3.Connection, trait: Trait, all_traits: list[Trait]
) -> TraitInForce:
    trait_ids = [trait.id]
    # The list grows as it is walked, since a merged trait may itself be a merge.
    for target_id in trait_ids:
        for source in all_traits:
            if source.merged_into == target_id and source.id not in trait_ids:
                trait_ids.append(source.id)
    rows = storage.fetch_rows(db, _JUDGED_SQL, (storage.json_list(trait_ids),))
    cited_ids = storage.fetch_column(db, _CITED_SQL, (trait.id,))
    return TraitInForce(trait, _worded_at(db, trait), cited_ids, list(map(JudgedShard._make, rows)))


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
