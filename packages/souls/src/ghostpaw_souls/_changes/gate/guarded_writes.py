"""The changes of identity as the tools make them: each through the gate."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._changes import levelling, lifecycle, trait_edits
from ghostpaw_souls._changes.gate.evidence_check import (
    GateCheck,
    GateWarning,
    ProposedChange,
    check_evidence,
    enforce_gate,
)
from ghostpaw_souls._entities.levels.level import Level
from ghostpaw_souls._entities.levels.plans import LevelUpPlan, validate_level_up_plan
from ghostpaw_souls._entities.souls.essence import added_sentences, nearest_sentences
from ghostpaw_souls._entities.souls.soul_record import get_active_soul
from ghostpaw_souls._entities.traits import trait
from ghostpaw_souls._entities.traits.trait import Trait

# Shorter sentences, such as "I have grown.", say too little to be judged.
_WORDS_IN_A_RULE = 4


class UnguardedFields(TypedDict):
    """What `update_soul` takes beside the essence. None of it is gated."""

    name: str | None
    description: str | None
    slug: str | None
    trait_limit: int | None
    reason: str | None


def add_trait(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    principle: str,
    provenance: str,
    shard_ids: Sequence[int],
    reason: str | None,
    force: bool,
    now: datetime,
) -> tuple[Trait, GateCheck]:
    """Without `shard_ids`, the trait cites the theme that it is about."""
    check = check_evidence(db, soul_id, ProposedChange([principle], shard_ids), now)
    with enforce_gate(db, check, force=force):
        trait = trait_edits.add_trait(
            db,
            check.soul_before.id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids or check.shard_ids_to_cite,
            reason=reason,
            now=now,
        )
    return trait, check


def revise_trait(
    db: sqlite3.Connection,
    trait: Trait,
    *,
    principle: str | None,
    provenance: str | None,
    shard_ids: Sequence[int],
    reason: str | None,
    force: bool,
    now: datetime,
) -> tuple[Trait, GateCheck]:
    """A new provenance needs a ready soul but no theme, and citations alone need neither."""
    wording = [principle] if principle and principle != trait.principle else []
    if not wording and provenance in (None, trait.provenance):
        soul = get_active_soul(db, trait.soul_id)
        check = GateCheck(soul, soul)
    else:
        check = check_evidence(db, trait.soul_id, ProposedChange(wording, shard_ids, trait.id), now)
    with enforce_gate(db, check, force=force):
        revised = trait_edits.revise_trait(
            db,
            trait.id,
            principle=principle if wording else None,
            provenance=provenance,
            shard_ids=shard_ids or check.shard_ids_to_cite,
            reason=reason,
            now=now,
        )
    return revised, check


def update_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    essence: str | None,
    shard_ids: Sequence[int],
    force: bool,
    now: datetime,
    **record: Unpack[UnguardedFields],
) -> GateCheck:
    """A new essence is about what it adds, or if it adds nothing, about what it drops."""
    soul = get_active_soul(db, soul_id)
    if essence is None or essence == soul.essence:
        essence, check = None, GateCheck(soul, soul)
    else:
        added = added_sentences(soul.essence, essence)
        wording = added or added_sentences(essence, soul.essence)
        check = check_evidence(db, soul.id, ProposedChange(wording, shard_ids), now)
        # One sentence on an open theme admits the essence, and must not hide the others.
        if len(added) > 1 and not (check.missing or check.warnings):
            check.warnings += _warn_of_unsupported_rules(db, check, added)
    with enforce_gate(db, check, force=force):
        lifecycle.update_soul(db, soul.id, essence=essence, now=now, **record)
    return check


def check_level_up_evidence(
    db: sqlite3.Connection, soul_id: int | str, plan: LevelUpPlan, now: datetime
) -> GateCheck:
    """A level-up rearranges what the soul holds, so any open theme admits it."""
    check = check_evidence(db, soul_id, ProposedChange(), now)
    soul = check.soul_before
    checked = validate_level_up_plan(db, soul.id, plan)
    check.warnings += (GateWarning("promotion_unsaid", each) for each in checked.warnings)
    merged = [group.merged_principle for group in plan.consolidations]
    added = [*added_sentences(soul.essence, plan.new_essence), *merged]
    check.warnings += _warn_of_unsupported_rules(db, check, added)
    return check


def level_up(
    db: sqlite3.Connection,
    soul_id: int | str,
    plan: LevelUpPlan,
    *,
    reason: str | None,
    force: bool,
    now: datetime,
) -> tuple[Level, GateCheck]:
    check = check_level_up_evidence(db, soul_id, plan, now)
    with enforce_gate(db, check, force=force):
        level = levelling.level_up(db, check.soul_before.id, plan, reason=reason, now=now)
    return level, check


def _warn_of_unsupported_rules(
    db: sqlite3.Connection, check: GateCheck, added: Sequence[str]
) -> list[GateWarning]:
    """A caution if a ready soul gains a rule that comes from nowhere."""
    soul, assessment = check.soul_before, check.assessment
    if not (assessment and assessment.readiness.ready):
        return []
    from ghostpaw_souls._changes.gate.theme_matching import unsupported_sentences

    rules = [each for each in added if len(content_words(each)) >= _WORDS_IN_A_RULE]
    held = [trait.principle for trait in trait.list_traits(db, soul.id)]
    held += nearest_sentences(soul.essence, rules)
    doubt = "seems to come from no trait, no open theme and not the old essence."
    return [
        GateWarning("theme_mismatch", f"“{clip(one_line(sentence), 120)}” {doubt}")
        for sentence in unsupported_sentences(db, assessment, rules, held)[:1]
    ]
