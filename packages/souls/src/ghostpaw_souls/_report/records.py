"""The parts of an evidence report."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ghostpaw_souls._evidence.profile import SoulProfile
from ghostpaw_souls._identity.traits import Trait

Relation = Literal["reinforcing", "contradicting", "novel"]


@dataclass(frozen=True, slots=True)
class Theme:
    """Shards that say the same thing. It weighs members × sources × mean freshness.

    `relation` is to the trait `trait_id`. It is `stated` if it comes from shards' stances, and
    otherwise inferred from their wording. `examples` are the most typical shards' texts.
    """

    shard_ids: tuple[int, ...]
    examples: tuple[str, ...]
    sources: tuple[str, ...]
    freshness: float
    weight: float
    corroborated: bool
    relation: Relation
    trait_id: int | None
    stated: bool
    shared_with_soul_ids: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class TraitSignal:
    """How a trait is holding up. `supports` and `contradictions` count pending shards' stances."""

    trait: Trait
    tenure_days: float
    citations_per_day: float
    stale: bool
    essence_overlap: float
    levels_survived: int
    supports: int
    contradictions: int


class Velocity(NamedTuple):
    """Shards in the last 14 days, and in the 14 before."""

    recent: int
    earlier: int


@dataclass(frozen=True, slots=True)
class Findings:
    """Themes are heaviest first. Tensions, consolidations and promotions hold trait ids."""

    profile: SoulProfile
    themes: tuple[Theme, ...]
    traits: tuple[TraitSignal, ...]
    tensions: tuple[tuple[int, int], ...]
    consolidations: tuple[tuple[int, ...], ...]
    promotions: tuple[int, ...]
    velocity: Velocity

    @property
    def shard_count(self) -> int:
        return sum(len(theme.shard_ids) for theme in self.themes)
