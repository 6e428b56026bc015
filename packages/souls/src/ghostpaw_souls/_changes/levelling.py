"""Levelling up: rewriting the essence and restructuring the traits in one step."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_core.messages import for_programs, join
from ghostpaw_souls._changes.attunement import mark_attuned
from ghostpaw_souls._entities.levels.level import Level, get_level_history
from ghostpaw_souls._entities.levels.plans import (
    Consolidation,
    LevelUpPlan,
    check_plan,
    misplaced_trait_ids,
    validate_level_up_plan,
)
from ghostpaw_souls._entities.souls.soul_fields import soul_text_columns
from ghostpaw_souls._entities.souls.soul_record import Soul, get_active_soul, short_name
from ghostpaw_souls._entities.traits.citations import inherit_citations
from ghostpaw_souls._entities.traits.trait import insert_trait
from ghostpaw_souls._entities.versions.version import format_reason, load_identity, record_version


def level_up(
    db: sqlite3.Connection,
    soul_id: int | str,
    plan: LevelUpPlan,
    *,
    reason: str | None = None,
    now: datetime | None = None,
) -> Level:
    """Apply a plan, all or nothing, and attune the soul. Merged traits inherit citations.

    `read.validate_level_up_plan` checks a plan first, and warns of a promoted trait that the new
    essence lacks. `reason` goes into the history.

    Raises:
        NotFoundError: `soul_id` names no soul.
        InvalidInputError: The plan doesn't place every active trait exactly once.
        ConflictError: The same plan was just applied.
        InvalidStateError: The soul is dormant.
    """
    now_ms = clock.to_ms(clock.now(now))
    plan = check_plan(plan)
    with storage.atomic(db):
        soul = get_active_soul(db, soul_id)
        _check_plan_applies(db, soul, plan)
        level = soul.level + 1
        level_id = storage.insert(
            db,
            "souls_levels",
            soul_id=soul.id,
            previous_id=load_identity(db, soul).level_id,
            level=level,
            essence_before=soul.essence,
            essence_after=plan.new_essence,
            created_at=now_ms,
        )
        for group in plan.consolidations:
            _consolidate_traits(db, level_id, soul, group, now_ms)
        for trait_id in plan.promoted_trait_ids:
            _record_fate(db, level_id, trait_id, "promoted", status="promoted")
        for trait_id in plan.carried_trait_ids:
            _record_fate(db, level_id, trait_id, "carried", generation=level)
        columns = soul_text_columns(soul.name, soul.description, plan.new_essence)
        storage.update(db, "souls_souls", soul.id, **columns, level=level)
        mark_attuned(db, soul.id, now_ms)
        change = format_reason(f"Levelled up to {level}", reason)
        record_version(db, soul.id, change, now_ms, level_id=level_id)
        return get_level_history(db, soul.id)[-1]


def _check_plan_applies(db: sqlite3.Connection, soul: Soul, plan: LevelUpPlan) -> None:
    if _is_retry(db, soul, plan):
        advice = for_programs("Inspect the soul before planning another.")
        raise ConflictError(
            f"{short_name(soul)} has just reached level {soul.level} with this essence.",
            recovery=join(["The level-up is done.", advice]),
        )
    validation = validate_level_up_plan(db, soul.id, plan)
    if not validation.valid:
        raise InvalidInputError(
            f"The plan is not valid. {' '.join(validation.problems)}",
            recovery="Consolidate, promote or carry every active trait, each exactly once.",
            details=misplaced_trait_ids(validation),
        )


def _is_retry(db: sqlite3.Connection, soul: Soul, plan: LevelUpPlan) -> bool:
    """Whether this plan was the soul's last change, with nothing observed since.

    Validation can't tell, since a plan that only carries traits stays valid once applied.
    """
    history = get_level_history(db, soul.id)
    if not history:
        return False
    last_level = history[-1]
    repeats_last_level_up = (
        last_level.version == soul.version
        and plan.new_essence == soul.essence
        and set(plan.consolidated_trait_ids) == set(last_level.consolidated_trait_ids)
        and set(plan.promoted_trait_ids) == set(last_level.promoted_trait_ids)
    )
    if not repeats_last_level_up:
        return False
    observed_since_sql = """SELECT 1 FROM souls_shard_souls JOIN souls_shards ON id = shard_id
        WHERE soul_id = ? AND NOT sealed AND (created_at > ? OR weighed = 0) LIMIT 1"""
    return not storage.fetch_value(
        db, observed_since_sql, (soul.id, clock.to_ms(last_level.created_at))
    )


def _consolidate_traits(
    db: sqlite3.Connection, level_id: int, soul: Soul, group: Consolidation, now_ms: int
) -> None:
    merged_id = insert_trait(
        db, soul.id, group.merged_principle, group.merged_provenance, soul.level + 1, now_ms
    )
    _record_fate(db, level_id, merged_id, "merged")
    for trait_id in group.source_trait_ids:
        _record_fate(
            db, level_id, trait_id, "consolidated", status="consolidated", merged_into=merged_id
        )
    inherit_citations(db, merged_id, group.source_trait_ids)


def _record_fate(
    db: sqlite3.Connection, level_id: int, trait_id: int, fate: str, **changes: object
) -> None:
    """Record what a level-up did with a trait, and apply `changes` to the trait's columns."""
    storage.insert(db, "souls_level_traits", level_id=level_id, trait_id=trait_id, fate=fate)
    if changes:
        storage.update(db, "souls_traits", trait_id, **changes)
