"""The parts of an evidence report."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._entities.traits.trait import Trait
from ghostpaw_souls._views.profile import SoulProfile

Relation = Literal["reinforcing", "contradicting", "novel"]
Role = Literal["evidence", "lapse", "followed", "unclear"]
Trend = Literal["rarer", "no rarer", "too early to tell"]

_PROJECT_CHARS = 40


class ShardOwner(NamedTuple):
    """Whose a shard is: the name of its project, or "global", and whether it is private."""

    project: str
    private: bool

    def __str__(self) -> str:
        name = clip(one_line(self.project), _PROJECT_CHARS)
        if self.private:
            return f"{name}, private"
        return name


# The owner of each shard that is outside the report's scope.
OTHER_PROJECTS = ShardOwner("other projects", private=False)


@dataclass(frozen=True, slots=True)
class Theme:
    """Shards that say the same thing. It weighs members × sources × mean freshness.

    `role` is what the shards are to the trait `trait_id`: its `evidence`, if it cites them or they
    came before it, and otherwise a `lapse` from it, a time it was `followed`, or `unclear`. Only a
    lapse has the `relation` "contradicting". It is `stated` if it comes from shards' stances, and
    otherwise inferred. `examples` are the most typical texts of the shards in the report's scope.

    `owners` has an item for each of `shard_ids`, and `example_owners` for each of `examples`.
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
    role: Role | None = None
    uncited_shard_ids: tuple[int, ...] = ()
    owners: tuple[ShardOwner, ...] = ()
    example_owners: tuple[ShardOwner, ...] = ()


@dataclass(frozen=True, slots=True)
class Lapses:
    """How often a trait's mistake was seen `before` it had its wording, and `since`.

    `unclear` shards may be lapses too. `trend` is None if nothing was seen before.
    """

    before: int
    days_before: int
    since: int
    days_since: int
    unclear: int
    trend: Trend | None


@dataclass(frozen=True, slots=True)
class TraitSignal:
    """How a trait is holding up. `supports` and `contradictions` count pending shards' stances.

    `lapses` is None if the trait is about no known mistake, and in a narrowed report.
    """

    trait: Trait
    tenure_days: float
    citations_per_day: float
    stale: bool
    essence_overlap: float
    levels_survived: int
    supports: int
    contradictions: int
    lapses: Lapses | None = None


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
