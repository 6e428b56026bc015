"""The plan for a level-up, and what can be wrong with one."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ghostpaw_core import limits
from ghostpaw_core.text import clip
from ghostpaw_souls._entities.souls.essence import added_sentences, states_principle, word_stems
from ghostpaw_souls._entities.souls.soul_record import get_active_soul
from ghostpaw_souls._entities.traits.trait import list_traits, principle_key


@dataclass(frozen=True, slots=True)
class Consolidation:
    """Two or more traits, and the one trait that replaces them."""

    source_trait_ids: Sequence[int]
    merged_principle: str
    merged_provenance: str


@dataclass(frozen=True, slots=True)
class LevelUpPlan:
    """A new essence, and exactly one place for every active trait."""

    new_essence: str
    consolidations: Sequence[Consolidation] = ()
    promoted_trait_ids: Sequence[int] = ()
    carried_trait_ids: Sequence[int] = ()

    @property
    def consolidated_trait_ids(self) -> list[int]:
        return [trait_id for group in self.consolidations for trait_id in group.source_trait_ids]


@dataclass(frozen=True, slots=True)
class PlanValidation:
    """`problems` says everything in words. A foreign id is not an active trait of the soul.

    `warnings` don't make a plan invalid. They name promoted traits that the new essence lacks.
    """

    missing_trait_ids: tuple[int, ...]
    repeated_trait_ids: tuple[int, ...]
    foreign_trait_ids: tuple[int, ...]
    problems: tuple[str, ...]
    warnings: tuple[str, ...] = ()

    @property
    def valid(self) -> bool:
        return not self.problems


def misplaced_trait_ids(verdict: PlanValidation) -> dict[str, list[int]]:
    """The ids that a verdict names, as JSON."""
    named = {
        "missingTraitIds": verdict.missing_trait_ids,
        "repeatedTraitIds": verdict.repeated_trait_ids,
        "foreignTraitIds": verdict.foreign_trait_ids,
    }
    return {key: list(ids) for key, ids in named.items() if ids}


def validate_level_up_plan(
    db: sqlite3.Connection, soul_id: int | str, plan: LevelUpPlan
) -> PlanValidation:
    """Check a plan against the soul's active traits, without changing anything.

    Raises:
        NotFoundError: `soul_id` names no soul.
        InvalidStateError: The soul is dormant.
    """
    plan = check_plan(plan)
    soul = get_active_soul(db, soul_id)
    principles = {trait.id: trait.principle for trait in list_traits(db, soul.id)}
    placed = Counter(
        [*plan.consolidated_trait_ids, *plan.promoted_trait_ids, *plan.carried_trait_ids]
    )
    missing = tuple(sorted(principles.keys() - placed.keys()))
    repeated = tuple(sorted(trait_id for trait_id, times in placed.items() if times > 1))
    foreign = tuple(sorted(placed.keys() - principles.keys()))
    misplaced = {
        "Active traits missing from the plan": missing,
        "Traits placed more than once": repeated,
        "Not active traits of this soul": foreign,
    }
    problems = [
        f"{what}: {clip(', '.join(map(str, ids)), 300)}." for what, ids in misplaced.items() if ids
    ]
    problems += _bad_merges(plan, principles)
    warnings = _unsaid_promotions(plan, soul.essence, principles)
    return PlanValidation(missing, repeated, foreign, tuple(problems), warnings)


def check_plan(plan: LevelUpPlan) -> LevelUpPlan:
    if not isinstance(plan, LevelUpPlan):
        raise limits.invalid("plan", f"must be a LevelUpPlan, not {type(plan).__name__}")
    checked = LevelUpPlan(
        limits.text(plan.new_essence, "new_essence", limits.LONG_TEXT),
        [_checked_group(group) for group in limits.batch(plan.consolidations, "consolidations")],
        _checked_ids(plan.promoted_trait_ids, "promoted_trait_ids"),
        _checked_ids(plan.carried_trait_ids, "carried_trait_ids"),
    )
    limits.batch(checked.consolidated_trait_ids, "source_trait_ids")
    return checked


def _checked_group(group: Consolidation) -> Consolidation:
    if not isinstance(group, Consolidation):
        raise limits.invalid("consolidations", "must each be a Consolidation")
    return Consolidation(
        _checked_ids(group.source_trait_ids, "source_trait_ids"),
        limits.text(group.merged_principle, "merged_principle", limits.SENTENCE),
        limits.text(group.merged_provenance, "merged_provenance", limits.SENTENCE),
    )


def _checked_ids(ids: Sequence[int], field: str) -> list[int]:
    return [limits.integer(each, field) for each in limits.batch(ids, field)]


def _bad_merges(plan: LevelUpPlan, principles: dict[int, str]) -> list[str]:
    problems = []
    if any(len(group.source_trait_ids) < 2 for group in plan.consolidations):
        problems.append("A consolidation needs at least two source traits.")
    merged = [principle_key(group.merged_principle) for group in plan.consolidations]
    carried = {principle_key(principles.get(each, "")) for each in plan.carried_trait_ids}
    if len(set(merged) - carried) < len(merged):
        problems.append("A merged principle repeats another merged or carried one.")
    return problems


def _unsaid_promotions(
    plan: LevelUpPlan, old_essence: str, principles: dict[int, str]
) -> tuple[str, ...]:
    """A promoted trait leaves the list, so the prompt loses it unless the essence says it."""
    added = word_stems(" ".join(added_sentences(old_essence, plan.new_essence)))
    promoted = {each: principles[each] for each in plan.promoted_trait_ids if each in principles}
    said = {each for each, rule in promoted.items() if states_principle(plan.new_essence, rule)}
    # The words that say one trait are no sign of another.
    spare = added.difference(*(word_stems(promoted[each]) for each in said))
    unsaid = [
        str(each)
        for each, rule in promoted.items()
        if each not in said and spare.isdisjoint(word_stems(rule))
    ]
    if not unsaid:
        return ()
    cause = "the new essence doesn't seem to say it" if added else "the essence gains nothing"
    return (
        f"Promoting trait {', '.join(unsaid)} takes its rule out of the prompt, and {cause}. "
        "Say the rule in the essence, or carry the trait.",
    )
