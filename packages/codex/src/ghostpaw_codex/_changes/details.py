"""Changing anything about a belief but its claim.

That says nothing about whether the claim is true. So the belief keeps its id, its evidence, the
time of its last check and its deferral, and it gets no new version.
"""

import sqlite3
from collections.abc import Mapping
from datetime import datetime

from ghostpaw_codex._changes import drafts, revision, sharing
from ghostpaw_codex._changes.drafts import BeliefDraft
from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief, plain_values_of
from ghostpaw_codex._entities.beliefs.cues import cues_of, remove_cues
from ghostpaw_codex._entities.guards.writing import (
    add_guards,
    draft_guards,
    inherit_guards,
    remove_other_guards,
)
from ghostpaw_codex._entities.ties.tie import remove_ties, ties_of
from ghostpaw_core.storage import atomic, update


def edit_details(
    db: sqlite3.Connection,
    belief: Belief,
    draft: BeliefDraft,
    fields: Mapping[str, object],
    now: datetime,
) -> bool:
    """Give the belief the details of a draft that was made of `fields`. Says if any was new."""
    values = _changed_values(belief, draft, fields)
    if values:
        update(db, "codex_beliefs", belief.id, **values)
    were_links_changed = _replace_links(db, belief.id, draft, now)
    is_edited = bool(values) or were_links_changed
    if is_edited:
        log.add_event(db, "edited", belief.id, now)

    if draft.is_private:
        sharing.unshare_belief(db, belief.id, now=now)
    else:
        sharing.share_belief(db, belief.id, now=now)
    is_moved = draft.scope != belief.scope
    if is_moved:
        revision.move_versions(db, belief, draft.scope, now)
    return is_edited or is_moved or draft.is_private != belief.private


def edit_guards(
    db: sqlite3.Connection, belief_id: int, fields: Mapping[str, object], now: datetime
) -> bool:
    """Apply only `before` and `strict`. Says if that changed a guard."""
    with atomic(db):
        old_guards = inherit_guards(db, [belief_id])
        guards = draft_guards(fields, inherited=old_guards)
        remove_other_guards(db, belief_id, guards)
        add_guards(db, [(belief_id, guard) for guard in guards], now)
        if inherit_guards(db, [belief_id]) == old_guards:
            return False
        log.add_event(db, "edited", belief_id, now)
    return True


def _changed_values(
    belief: Belief, draft: BeliefDraft, fields: Mapping[str, object]
) -> dict[str, object]:
    """Only the columns that differ, so that a sync finds no clash in the others."""
    old_values = plain_values_of(belief)
    values = {
        name: value for name, value in draft.plain_values.items() if value != old_values[name]
    }
    if draft.source != belief.source:
        values["source"] = draft.source
    if draft.provenance and draft.provenance != belief.provenance:
        values["provenance"] = draft.provenance
    has_own_certainty = fields.get("certainty") is not None or "source" in values
    # Replies round to three digits, and a caller may send that value back.
    if has_own_certainty and round(draft.certainty, 3) != round(belief.certainty, 3):
        values["certainty"] = draft.certainty
    return values


def _replace_links(
    db: sqlite3.Connection, belief_id: int, draft: BeliefDraft, now: datetime
) -> bool:
    """A tie that stays keeps its marks, so a file that has changed is still flagged."""
    old_cues = set(cues_of(db, [belief_id]))
    old_paths = {tie.path for tie in ties_of(db, [belief_id])}
    old_guards = inherit_guards(db, [belief_id])
    new_cues = set(draft.cues)
    new_paths = {tie.path for tie in draft.ties}
    remove_cues(db, belief_id, old_cues - new_cues)
    remove_ties(db, belief_id, old_paths - new_paths)
    remove_other_guards(db, belief_id, draft.guards)
    drafts.add_links(db, [(belief_id, draft)], now)
    if inherit_guards(db, [belief_id]) != old_guards:
        return True
    return new_cues != old_cues or new_paths != old_paths
