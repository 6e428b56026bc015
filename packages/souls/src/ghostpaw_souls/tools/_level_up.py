"""The tool `level_up_soul`: restructuring a soul, and undoing changes to it."""

import sqlite3
from datetime import datetime
from typing import Annotated, Required, TypedDict

from ghostpaw_core.tools import (
    Envelope,
    Id,
    LongText,
    Sentence,
    Tool,
    WriteReply,
    ref,
    success,
    suggest,
    warning,
)
from ghostpaw_souls import read, write
from ghostpaw_souls._changes.gate import guarded_writes
from ghostpaw_souls._entities.levels.plans import Consolidation, LevelUpPlan, misplaced_trait_ids
from ghostpaw_souls._entities.souls.soul_record import Soul, short_name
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
    side_effects="destroys",
    selector="action",
    embeds=True,
)


@level_up_soul.action("validate", stores_text=False)
def validate(
    db: sqlite3.Connection, now: datetime, *, soul_id: SoulId, plan: PlanInput, force: Force = False
) -> Envelope:
    soul = read.get_soul(db, soul_id)
    level_up_plan = _plan_from_input(plan)
    verdict = read.validate_level_up_plan(db, soul.id, level_up_plan)
    check = guarded_writes.check_level_up_evidence(db, soul.id, level_up_plan, now)
    warnings = gate_warnings(check)
    if not verdict.valid:
        summary = f"Not valid. {' '.join(verdict.problems)}"
    elif warnings:
        summary = "The plan can be applied, but see the warning."
    else:
        summary = "The plan is valid."
    if check.missing and not force:
        message = f"execute would be refused: it needs {'; '.join(check.missing)}."
        warnings.insert(0, warning("not_ready", message))
    data = {"valid": verdict.valid} | misplaced_trait_ids(verdict)
    return success(summary, data, entities=[ref("soul", soul.id)], warnings=warnings)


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
    level, check = guarded_writes.level_up(
        db, soul_id, _plan_from_input(plan), reason=reason, force=force, now=now
    )
    soul = check.soul_after
    trait_refs = [ref("trait", trait_id) for trait_id in level.merged_trait_ids]
    return success(
        f"{short_name(soul)} reached level {soul.level}. "
        "The gate is closed until new evidence comes.",
        soul_data(soul) | {"mergedTraitIds": level.merged_trait_ids or None},
        entities=[ref("soul", soul.id), *trait_refs],
        warnings=gate_warnings(check),
    )


# Undoing is never gated. The actions below accept `force`, and ignore it.


@level_up_soul.action("revert")
def revert(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    reason: Reason = None,
    force: Force = False,
) -> Envelope:
    reply = WriteReply(db)
    soul = write.revert_level_up(db, soul_id, reason=reason, now=now)
    return _rollback_reply(reply, soul, f"before level {soul.level + 1}")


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
    reply = WriteReply(db)
    soul = write.restore_version(db, soul_id, version, reason=reason, now=now)
    return _rollback_reply(reply, soul, f"in version {version}")


def _rollback_reply(reply: WriteReply, soul: Soul, when: str) -> Envelope:
    """`when` says what the soul went back to, such as "in version 3"."""
    name = short_name(soul)
    undone_version = soul.version - 1
    if reply.has_changed:
        reply.data["undoneVersion"] = undone_version
        arguments = {"action": "restore_version", "soulId": str(soul.id), "version": undone_version}
        advice = "Only if you want back what was undone."
        reply.next.append(suggest("level_up_soul", advice, arguments))
    return reply.build_envelope(
        f"{name} is again as it was {when}. Version {undone_version} keeps what was undone.",
        f"{name} is already as {when}.",
        [ref("soul", soul.id)],
        soul_data(soul),
    )


def _plan_from_input(plan: PlanInput) -> LevelUpPlan:
    return LevelUpPlan(
        plan["new_essence"],
        [Consolidation(**group) for group in plan.get("consolidations", ())],
        plan.get("promoted_trait_ids", ()),
        plan.get("carried_trait_ids", ()),
    )
