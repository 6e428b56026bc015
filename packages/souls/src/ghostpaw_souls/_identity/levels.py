"""Level-ups: rewriting the essence and restructuring the traits in one step."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_souls._identity.lifecycle import mark_attuned, text_columns
from ghostpaw_souls._identity.plans import (
    Consolidation,
    LevelUpPlan,
    checked_plan,
    misplaced_ids,
    validate_level_up_plan,
)
from ghostpaw_souls._identity.roster import Soul, changeable_soul, get_soul, short_name
from ghostpaw_souls._identity.traits import inherit_citations, insert_trait
from ghostpaw_souls._identity.versions import identity_of, record_change, version_reason


@dataclass(frozen=True, slots=True)
class Level:
    """One level-up. `version` is the version that it made."""

    id: int
    soul_id: int
    level: int
    version: int
    essence_before: str
    essence_after: str
    consolidated_trait_ids: tuple[int, ...]
    promoted_trait_ids: tuple[int, ...]
    carried_trait_ids: tuple[int, ...]
    merged_trait_ids: tuple[int, ...]
    reverted: bool
    created_at: datetime


def get_level_history(
    db: sqlite3.Connection, soul_id: int | str, *, include_reverted: bool = False
) -> list[Level]:
    """The level-ups that led to the soul as it is, oldest first; on request the undone ones too.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    with storage.snapshot(db):
        soul = get_soul(db, soul_id)
        found = storage.rows(
            db,
            """SELECT *, (SELECT min(number) FROM souls_versions
                          WHERE soul_id = l.soul_id AND level_id = l.id) AS version
            FROM souls_levels AS l WHERE soul_id = ? ORDER BY id""",
            (soul.id,),
        )
        built_on = {row["id"]: row["previous_id"] for row in found}
        in_force, level_id = set(), identity_of(db, soul).level_id
        while level_id is not None:
            in_force.add(level_id)
            level_id = built_on[level_id]
        levels = [_level(db, row, reverted=row["id"] not in in_force) for row in found]
    return [level for level in levels if include_reverted or not level.reverted]


def version_before(db: sqlite3.Connection, level: Level) -> int:
    """Where a level-up began. After a sync, another copy's versions may lie in between."""
    sql = """SELECT max(number) FROM souls_versions WHERE soul_id = ? AND number < ?
        AND level_id IS (SELECT previous_id FROM souls_levels WHERE id = ?)"""
    return storage.scalar(db, sql, (level.soul_id, level.version, level.id)) or level.version - 1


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
    at = clock.to_ms(clock.now(now))
    plan = checked_plan(plan)
    with storage.atomic(db):
        soul = changeable_soul(db, soul_id)
        _check_applicable(db, soul, plan)
        level = soul.level + 1
        level_id = storage.insert(
            db,
            "souls_levels",
            soul_id=soul.id,
            previous_id=identity_of(db, soul).level_id,
            level=level,
            essence_before=soul.essence,
            essence_after=plan.new_essence,
            created_at=at,
        )
        for group in plan.consolidations:
            _consolidate(db, level_id, soul, group, at)
        for trait_id in plan.promoted_trait_ids:
            _place(db, level_id, trait_id, "promoted", status="promoted")
        for trait_id in plan.carried_trait_ids:
            _place(db, level_id, trait_id, "carried", generation=level)
        columns = text_columns(soul.name, soul.description, plan.new_essence)
        storage.update(db, "souls_souls", soul.id, **columns, level=level)
        mark_attuned(db, soul.id, at)
        change = version_reason(f"Levelled up to {level}", reason)
        record_change(db, soul.id, change, at, level_id=level_id)
        return get_level_history(db, soul.id)[-1]


def _check_applicable(db: sqlite3.Connection, soul: Soul, plan: LevelUpPlan) -> None:
    if _is_retry(db, soul, plan):
        raise ConflictError(
            f"{short_name(soul)} has just reached level {soul.level} with this essence.",
            recovery="The level-up is done. Inspect the soul before planning another.",
        )
    verdict = validate_level_up_plan(db, soul.id, plan)
    if not verdict.valid:
        raise InvalidInputError(
            f"The plan is not valid. {' '.join(verdict.problems)}",
            recovery="Consolidate, promote or carry every active trait, each exactly once.",
            details=misplaced_ids(verdict),
        )


def _is_retry(db: sqlite3.Connection, soul: Soul, plan: LevelUpPlan) -> bool:
    """A plan that only carries traits stays valid once applied, so validation can't tell."""
    history = get_level_history(db, soul.id)
    if not history or history[-1].version != soul.version or plan.new_essence != soul.essence:
        return False
    last = history[-1]
    asked = set(plan.consolidated_trait_ids), set(plan.promoted_trait_ids)
    if asked != (set(last.consolidated_trait_ids), set(last.promoted_trait_ids)):
        return False
    observed_since = """SELECT 1 FROM souls_shard_souls JOIN souls_shards ON id = shard_id
        WHERE soul_id = ? AND NOT sealed AND (created_at > ? OR weighed = 0) LIMIT 1"""
    return not storage.scalar(db, observed_since, (soul.id, clock.to_ms(last.created_at)))


def _consolidate(
    db: sqlite3.Connection, level_id: int, soul: Soul, group: Consolidation, at: int
) -> None:
    merged_id = insert_trait(
        db, soul.id, group.merged_principle, group.merged_provenance, soul.level + 1, at
    )
    _place(db, level_id, merged_id, "merged")
    for trait_id in group.source_trait_ids:
        _place(db, level_id, trait_id, "consolidated", status="consolidated", merged_into=merged_id)
    inherit_citations(db, merged_id, group.source_trait_ids)


def _place(
    db: sqlite3.Connection, level_id: int, trait_id: int, fate: str, **changes: object
) -> None:
    storage.insert(db, "souls_level_traits", level_id=level_id, trait_id=trait_id, fate=fate)
    if changes:
        storage.update(db, "souls_traits", trait_id, **changes)


def _level(db: sqlite3.Connection, row: sqlite3.Row, *, reverted: bool) -> Level:
    fates: dict[str, tuple[int, ...]] = defaultdict(tuple)
    sql = "SELECT fate, trait_id FROM souls_level_traits WHERE level_id = ? ORDER BY trait_id"
    for fate, trait_id in storage.rows(db, sql, (row["id"],)):
        fates[fate] += (trait_id,)
    return Level(
        id=row["id"],
        soul_id=row["soul_id"],
        level=row["level"],
        version=row["version"],
        essence_before=row["essence_before"],
        essence_after=row["essence_after"],
        consolidated_trait_ids=fates["consolidated"],
        promoted_trait_ids=fates["promoted"],
        carried_trait_ids=fates["carried"],
        merged_trait_ids=fates["merged"],
        reverted=reverted,
        created_at=clock.from_ms(row["created_at"]),
    )
