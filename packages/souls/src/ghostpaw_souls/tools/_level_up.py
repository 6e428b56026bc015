"""level_up_soul"""

import sqlite3
from datetime import datetime
from typing import Annotated, Required, TypedDict

from ghostpaw_core import storage
from ghostpaw_core.tools import (
    Envelope,
    Id,
    LongText,
    Sentence,
    Tool,
    no_op,
    ref,
    success,
    suggest,
    warning,
)
from ghostpaw_souls import read, write
from ghostpaw_souls._evidence.gate import gate, obstacles
from ghostpaw_souls._identity.plans import Consolidation, LevelUpPlan, misplaced_ids
from ghostpaw_souls._identity.roster import Soul, called
from ghostpaw_souls.tools._shared import Force, Reason, SoulId, gate_warnings, soul_data


class ConsolidationInput(TypedDict):
    source_trait_ids: list[Id]
    merged_principle: Sentence
    merged_provenance: Sentence


class PlanInput(TypedDict, total=False):
    new_essence: Required[LongText]
    consolidations: list[ConsolidationInput]
    promoted_trait_ids: Annotated[list[Id], "Now said by the essence"]
    carried_trait_ids: Annotated[list[Id], "Kept as they are"]


level_up_soul = Tool(
    "level_up_soul",
    description=(
        "Rewrite a soul's essence and place every active trait exactly once: consolidated, "
        "promoted or carried. execute needs a ready soul. revert undoes the last level-up, and "
        "restore_version returns to any version; neither loses anything."
    ),
    when_to_use="Use it when traits overlap or fill the slots; validate first.",
    when_not_to_use="For one trait use refine_soul.",
    side_effects="writes",
    selector="action",
    embeds=True,
)


@level_up_soul.action("validate")
def validate(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, plan: PlanInput, force: Force = False
) -> Envelope:
    soul = read.get_soul(db, soul_id)
    verdict = read.validate_level_up_plan(db, soul.id, _plan(plan))
    missing = () if force else obstacles(db, soul, now)
    closed = warning("not_ready", f"execute would be refused: it needs {'; '.join(missing)}.")
    return success(
        "The plan is valid." if verdict.valid else f"Not valid. {' '.join(verdict.problems)}",
        {"valid": verdict.valid} | misplaced_ids(verdict),
        entities=[ref("soul", soul.id)],
        warnings=[closed] if missing else [],
    )


@level_up_soul.action("execute")
def execute(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    plan: PlanInput,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    with gate(db, soul_id, force=force, now=now) as passage:
        level = write.level_up(db, passage.before.id, _plan(plan), reason=reason, now=now)
    soul = passage.after
    return success(
        f"{called(soul)} reached level {soul.level}. The gate is closed until new evidence comes.",
        soul_data(soul) | {"mergedTraitIds": level.merged_trait_ids or None},
        entities=[ref("soul", soul.id), *(ref("trait", each) for each in level.merged_trait_ids)],
        warnings=gate_warnings(passage),
    )


# Undoing is never gated, so `force` has nothing to overcome and is simply allowed.


@level_up_soul.action("revert")
def revert(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    soul = write.revert_level_up(db, soul_id, reason=reason, now=now)
    return _went_back(f"{called(soul)} is again as it was before level {soul.level + 1}.", soul)


@level_up_soul.action("restore_version")
def restore_version(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    version: Id,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    with storage.atomic(db):
        before = read.get_soul(db, soul_id)
        soul = write.restore_version(db, before.id, version, reason=reason, now=now)
    if soul.version == before.version:
        summary = f"{called(soul)} is already as in version {version}."
        return no_op(summary, soul_data(soul), entities=[ref("soul", soul.id)])
    return _went_back(f"{called(soul)} is again as it was in version {version}.", soul)


def _went_back(summary: str, soul: Soul) -> Envelope:
    undone = soul.version - 1
    given = {"action": "restore_version", "soulId": str(soul.id), "version": undone}
    return success(
        f"{summary} Version {undone} keeps what was undone.",
        soul_data(soul) | {"undoneVersion": undone},
        entities=[ref("soul", soul.id)],
        next=[suggest("level_up_soul", "Only if you want back what was undone.", given)],
    )


def _plan(given: PlanInput) -> LevelUpPlan:
    return LevelUpPlan(
        given["new_essence"],
        [Consolidation(**group) for group in given.get("consolidations", ())],
        given.get("promoted_trait_ids", ()),
        given.get("carried_trait_ids", ()),
    )
