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

_ID_LIST_CHARS = 300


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


def misplaced_trait_ids(validation: PlanValidation) -> dict[str, list[int]]:
    """The missing, repeated and foreign trait ids, as an error's details."""
    ids_by_key = {
        "missingTraitIds": validation.missing_trait_ids,
        "repeatedTraitIds": validation.repeated_trait_ids,
        "foreignTraitIds": validation.foreign_trait_ids,
    }
    return {key: list(ids) for key, ids in ids_by_key.items() if ids}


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
    placements = Counter(
        [*plan.consolidated_trait_ids, *plan.promoted_trait_ids, *plan.carried_trait_ids]
    )
    missing = tuple(sorted(principles.keys() - placements.keys()))
    repeated = tuple(sorted(trait_id for trait_id, times in placements.items() if times > 1))
    foreign = tuple(sorted(placements.keys() - principles.keys()))
    misplaced = {
        "Active traits missing from the plan": missing,
        "Traits placed more than once": repeated,
        "Not active traits of this soul": foreign,
    }
    problems = []
    for label, trait_ids in misplaced.items():
        if trait_ids:
            id_list = ", ".join(map(str, trait_ids))
            problems.append(f"{label}: {clip(id_list, _ID_LIST_CHARS)}.")
    problems += _consolidation_problems(plan, principles)
    warnings = _promotion_warnings(plan, soul.essence, principles)
    return PlanValidation(missing, repeated, foreign, tuple(problems), warnings)


def check_plan(plan: LevelUpPlan) -> LevelUpPlan:
    if not isinstance(plan, LevelUpPlan):
        raise limits.invalid_field("plan", f"must be a LevelUpPlan, not {type(plan).__name__}")
    checked_plan = LevelUpPlan(
        limits.text(plan.new_essence, "new_essence", limits.LONG_TEXT),
        [
            _check_consolidation(group)
            for group in limits.batch(plan.consolidations, "consolidations")
        ],
        _check_trait_ids(plan.promoted_trait_ids, "promoted_trait_ids"),
        _check_trait_ids(plan.carried_trait_ids, "carried_trait_ids"),
    )
    limits.batch(checked_plan.consolidated_trait_ids, "source_trait_ids")
    return checked_plan


def _check_consolidation(group: Consolidation) -> Consolidation:
    if not isinstance(group, Consolidation):
        raise limits.invalid_field("consolidations", "must each be a Consolidation")
    return Consolidation(
        _check_trait_ids(group.source_trait_ids, "source_trait_ids"),
        limits.text(group.merged_principle, "merged_principle", limits.SENTENCE),
        limits.text(group.merged_provenance, "merged_provenance", limits.SENTENCE),
    )


def _check_trait_ids(ids: Sequence[int], field: str) -> list[int]:
    return [limits.integer(trait_id, field) for trait_id in limits.batch(ids, field)]


def _consolidation_problems(plan: LevelUpPlan, principles: dict[int, str]) -> list[str]:
    problems = []
    if any(len(group.source_trait_ids) < 2 for group in plan.consolidations):
        problems.append("A consolidation needs at least two source traits.")
    merged_keys = [principle_key(group.merged_principle) for group in plan.consolidations]
    carried_keys = {
        principle_key(principles.get(trait_id, "")) for trait_id in plan.carried_trait_ids
    }
    if len(set(merged_keys) - carried_keys) < len(merged_keys):
        problems.append("A merged principle repeats another merged or carried one.")
    return problems


def _promotion_warnings(
    plan: LevelUpPlan, old_essence: str, principles: dict[int, str]
) -> tuple[str, ...]:
    """Warn of promoted traits that the new essence doesn't state: the prompt would lose them."""
    added_stems = word_stems(" ".join(added_sentences(old_essence, plan.new_essence)))
    unexplained_stems = set(added_stems)
    unstated: dict[int, str] = {}
    for trait_id in plan.promoted_trait_ids:
        if trait_id not in principles:
            continue
        principle = principles[trait_id]
        if states_principle(plan.new_essence, principle):
            # The words that state this trait can't count as a paraphrase of another.
            unexplained_stems -= word_stems(principle)
        else:
            unstated[trait_id] = principle

    lost_ids = [
        str(trait_id)
        for trait_id, principle in unstated.items()
        if unexplained_stems.isdisjoint(word_stems(principle))
    ]
    if not lost_ids:
        return ()
    cause = "the essence gains nothing"
    if added_stems:
        cause = "the new essence doesn't seem to say it"
    return (
        f"Promoting trait {', '.join(lost_ids)} takes its rule out of the prompt, and {cause}. "
        "Say the rule in the essence, or carry the trait.",
    )
