"""A soul at a glance: its record, traits, capacity, readiness and health."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul
from ghostpaw_souls._entities.themes.readiness import (
    MIN_PENDING,
    Readiness,
    crystallization_readiness,
    is_being_founded,
)
from ghostpaw_souls._entities.traits.trait import Trait, list_traits


@dataclass(frozen=True, slots=True)
class SoulProfile:
    """While a soul is `founding`, the tools change it without evidence."""

    soul: Soul
    traits: tuple[Trait, ...]
    stale_trait_ids: tuple[int, ...]
    readiness: Readiness
    founding: bool

    @property
    def free_slots(self) -> int:
        return max(0, self.soul.trait_limit - len(self.traits))

    @property
    def pending_shards(self) -> int:
        return self.readiness.pending_shards

    @property
    def crystallization_ready(self) -> bool:
        return self.readiness.ready

    @property
    def health(self) -> float:
        """From 0 to 1: high with current traits, room to grow, and evidence coming in."""
        current_share = 1 - len(self.stale_trait_ids) / max(1, len(self.traits))
        free_share = self.free_slots / self.soul.trait_limit
        evidence_share = min(1, self.pending_shards / MIN_PENDING)
        return current_share * free_share * evidence_share


def get_soul_profile(
    db: sqlite3.Connection, soul_id: int | str, *, now: datetime | None = None
) -> SoulProfile:
    """Everything on a soul's character sheet.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    now = clock.now(now)
    return build_profile(db, crystallization_readiness(db, soul_id, now=now), now)


def build_profile(db: sqlite3.Connection, readiness: Readiness, now: datetime) -> SoulProfile:
    with storage.snapshot(db):
        soul = get_soul(db, readiness.soul_id)
        traits = tuple(list_traits(db, soul.id))
        stale_ids = tuple(trait.id for trait in traits if trait.is_stale(now))
        return SoulProfile(soul, traits, stale_ids, readiness, is_being_founded(db, soul))
