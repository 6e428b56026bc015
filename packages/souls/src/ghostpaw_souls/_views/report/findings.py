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
    """Shards on one matter. It weighs members × sources × mean freshness.

    `role` is what the shards are to the trait `trait_id`. A `lapse` and `followed` are `stated` by
    their stances. Its `evidence` is what it cites, or what was stated for it before its wording.
    `unclear` shards are not yet judged, and only resemble the trait.

    The theme is `confirmed` if somebody said that its shards belong together, and otherwise only
    suggested by their words. `missing` is what else it lacks before a change may rest on it.
    One that is open `by_tag_alone` may hold several mistakes from one area of work.
    `examples` are the most typical texts of the shards in the report's scope.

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
    confirmed: bool = False
    missing: tuple[str, ...] = ()
    by_tag_alone: bool = False


@dataclass(frozen=True, slots=True)
class Lapses:
    """The lapses that were stated `before` a trait had its wording, and `since`.

    `followed` counts the successes stated since. `unclear` shards resemble the trait and are not
    yet judged, so they count for nothing. `trend` is None if no lapse was stated before.
    """

    before: int
    days_before: int
    since: int
    days_since: int
    unclear: int
    trend: Trend | None
    followed: int = 0


@dataclass(frozen=True, slots=True)
class TraitSignal:
    """How a trait is holding up. `supports` and `contradictions` count stances since its wording.

    `lapses` is None if nobody has measured the trait.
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
    """Themes are heaviest first. Consolidations and promotions hold trait ids."""

    profile: SoulProfile
    themes: tuple[Theme, ...]
    traits: tuple[TraitSignal, ...]
    consolidations: tuple[tuple[int, ...], ...]
    promotions: tuple[int, ...]
    velocity: Velocity

    @property
    def shard_count(self) -> int:
        return sum(len(theme.shard_ids) for theme in self.themes)
