"""The changes of identity as the tools make them: each through the gate."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.text import clip, one_line
from ghostpaw_souls._evidence.gate import Caution, Change, Passage, approach, gate
from ghostpaw_souls._identity import levels, lifecycle, traits
from ghostpaw_souls._identity.essence import added_sentences, nearest_sentences
from ghostpaw_souls._identity.levels import Level
from ghostpaw_souls._identity.plans import LevelUpPlan, validate_level_up_plan
from ghostpaw_souls._identity.roster import changeable_soul
from ghostpaw_souls._identity.traits import Trait

# Shorter sentences, such as "I have grown.", say too little to be judged.
_WORDS_IN_A_RULE = 4


class Record(TypedDict):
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
) -> tuple[Trait, Passage]:
    """Without `shard_ids`, the trait cites the theme that it is about."""
    passage = approach(db, soul_id, Change([principle], shard_ids), now)
    with gate(db, passage, force=force):
        trait = traits.add_trait(
            db,
            passage.before.id,
            principle=principle,
            provenance=provenance,
            shard_ids=shard_ids or passage.to_cite,
            reason=reason,
            now=now,
        )
    return trait, passage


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
) -> tuple[Trait, Passage]:
    """A new provenance needs a ready soul but no theme, and citations alone need neither."""
    wording = [principle] if principle and principle != trait.principle else []
    if not wording and provenance in (None, trait.provenance):
        soul = changeable_soul(db, trait.soul_id)
        passage = Passage(soul, soul)
    else:
        passage = approach(db, trait.soul_id, Change(wording, shard_ids, trait.id), now)
    with gate(db, passage, force=force):
        revised = traits.revise_trait(
            db,
            trait.id,
            principle=principle if wording else None,
            provenance=provenance,
            shard_ids=shard_ids or passage.to_cite,
            reason=reason,
            now=now,
        )
    return revised, passage


def update_soul(
    db: sqlite3.Connection,
    soul_id: int | str,
    *,
    essence: str | None,
    shard_ids: Sequence[int],
    force: bool,
    now: datetime,
    **record: Unpack[Record],
) -> Passage:
    """A new essence is about what it adds, or if it adds nothing, about what it drops."""
    soul = changeable_soul(db, soul_id)
    if essence is None or essence == soul.essence:
        essence, passage = None, Passage(soul, soul)
    else:
        added = added_sentences(soul.essence, essence)
        wording = added or added_sentences(essence, soul.essence)
        passage = approach(db, soul.id, Change(wording, shard_ids), now)
        # One sentence on an open theme admits the essence, and must not hide the others.
        if len(added) > 1 and not (passage.missing or passage.cautions):
            passage.cautions += _doubts_on(db, passage, added)
    with gate(db, passage, force=force):
        lifecycle.update_soul(db, soul.id, essence=essence, now=now, **record)
    return passage


def approach_level_up(
    db: sqlite3.Connection, soul_id: int | str, plan: LevelUpPlan, now: datetime
) -> Passage:
    """A level-up rearranges what the soul holds, so any open theme admits it."""
    passage = approach(db, soul_id, Change(), now)
    soul = passage.before
    checked = validate_level_up_plan(db, soul.id, plan)
    passage.cautions += (Caution("promotion_unsaid", each) for each in checked.warnings)
    merged = [group.merged_principle for group in plan.consolidations]
    added = [*added_sentences(soul.essence, plan.new_essence), *merged]
    passage.cautions += _doubts_on(db, passage, added)
    return passage


def level_up(
    db: sqlite3.Connection,
    soul_id: int | str,
    plan: LevelUpPlan,
    *,
    reason: str | None,
    force: bool,
    now: datetime,
) -> tuple[Level, Passage]:
    passage = approach_level_up(db, soul_id, plan, now)
    with gate(db, passage, force=force):
        level = levels.level_up(db, passage.before.id, plan, reason=reason, now=now)
    return level, passage


def _doubts_on(db: sqlite3.Connection, passage: Passage, added: Sequence[str]) -> list[Caution]:
    """A caution if a ready soul gains a rule that comes from nowhere."""
    soul, verdict = passage.before, passage.verdict
    if not (verdict and verdict.readiness.ready):
        return []
    from ghostpaw_souls._evidence.grounds import unfounded_sentences

    rules = [each for each in added if len(content_words(each)) >= _WORDS_IN_A_RULE]
    held = [trait.principle for trait in traits.list_traits(db, soul.id)]
    held += nearest_sentences(soul.essence, rules)
    doubt = "seems to come from no trait, no open theme and not the old essence."
    return [
        Caution("theme_mismatch", f"“{clip(one_line(sentence), 120)}” {doubt}")
        for sentence in unfounded_sentences(db, verdict, rules, held)[:1]
    ]
