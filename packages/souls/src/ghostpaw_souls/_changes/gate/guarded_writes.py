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
from ghostpaw_souls._entities.traits.trait import Trait, list_traits

# Shorter sentences, such as "I have grown.", say too little to be judged.
_MIN_WORDS_IN_A_RULE = 4
_QUOTE_CHARS = 120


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
    check = check_evidence(db, soul_id, ProposedChange([principle], shard_ids), now)
    with enforce_gate(db, check, force=force):
        trait = trait_edits.add_trait(
            db,
            check.soul_before.id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids,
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
    new_principle = None
    sentences = []
    if principle and principle != trait.principle:
        new_principle = principle
        sentences.append(principle)
    has_new_provenance = provenance is not None and provenance != trait.provenance
    if new_principle or has_new_provenance:
        change = ProposedChange(sentences, shard_ids, trait.id)
        check = check_evidence(db, trait.soul_id, change, now)
    else:
        soul = get_active_soul(db, trait.soul_id)
        check = GateCheck(soul, soul)
    with enforce_gate(db, check, force=force):
        revised_trait = trait_edits.revise_trait(
            db,
            trait.id,
            principle=new_principle,
            provenance=provenance,
            shard_ids=shard_ids,
            reason=reason,
            now=now,
        )
    return revised_trait, check


def update_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    essence: str | None,
    shard_ids: Sequence[int],
    force: bool,
    now: datetime,
    **other_fields: Unpack[UnguardedFields],
) -> GateCheck:
    """A new essence is about what it adds, or if it adds nothing, about what it drops."""
    soul = get_active_soul(db, soul_id)
    if essence is None or essence == soul.essence:
        essence = None
        check = GateCheck(soul, soul)
    else:
        added = added_sentences(soul.essence, essence)
        sentences = added or added_sentences(essence, soul.essence)
        check = check_evidence(db, soul.id, ProposedChange(sentences, shard_ids), now)
        # One sentence on an open theme admits the essence, and must not hide the others.
        if len(added) > 1 and not check.missing and not check.warnings:
            check.warnings += _unsupported_rule_warnings(db, check, added)
    with enforce_gate(db, check, force=force):
        lifecycle.update_soul(db, soul.id, essence=essence, now=now, **other_fields)
    return check


def check_level_up_evidence(
    db: sqlite3.Connection, soul_id: int | str, plan: LevelUpPlan, now: datetime
) -> GateCheck:
    """A level-up rearranges what the soul holds, so any open theme admits it."""
    check = check_evidence(db, soul_id, ProposedChange(), now)
    soul = check.soul_before
    validation = validate_level_up_plan(db, soul.id, plan)
    for warning in validation.warnings:
        check.warnings.append(GateWarning("promotion_unsaid", warning))
    merged_principles = [group.merged_principle for group in plan.consolidations]
    added = [*added_sentences(soul.essence, plan.new_essence), *merged_principles]
    check.warnings += _unsupported_rule_warnings(db, check, added)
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


def _unsupported_rule_warnings(
    db: sqlite3.Connection, check: GateCheck, added: Sequence[str]
) -> list[GateWarning]:
    """At most one warning, if a ready soul gains a rule that has no source."""
    assessment = check.assessment
    if assessment is None or not assessment.readiness.ready:
        return []
    from ghostpaw_souls._changes.gate.theme_matching import unsupported_sentences

    soul = check.soul_before
    rules = [sentence for sentence in added if len(content_words(sentence)) >= _MIN_WORDS_IN_A_RULE]
    existing_texts = [trait.principle for trait in list_traits(db, soul.id)]
    existing_texts += nearest_sentences(soul.essence, rules)
    unsupported = unsupported_sentences(db, assessment, rules, existing_texts)
    if not unsupported:
        return []
    quote = clip(one_line(unsupported[0]), _QUOTE_CHARS)
    message = f"“{quote}” seems to come from no trait, no open theme and not the old essence."
    return [GateWarning("theme_mismatch", message)]
