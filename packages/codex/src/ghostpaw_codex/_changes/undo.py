"""Taking back a person's decision, with all that it did to other versions and beliefs."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import TypedDict

from ghostpaw_codex._changes import revision, sharing
from ghostpaw_codex._changes.write_result import compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.lineage import end_belief, lineage_ids_up_to
from ghostpaw_codex._entities.beliefs.queries import get_belief, get_beliefs
from ghostpaw_codex._entities.branches import BranchNote, list_branch_notes, replace_branch_notes
from ghostpaw_codex._entities.guards.guard import guards_of
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.storage import atomic, fetch_rows, update


class BeliefState(TypedDict):
    """All that forgetting, pinning or unpinning can change about a belief."""

    is_active: bool
    superseded_by: int | None
    pinned_at: int | None
    private: bool
    branches: list[BranchNote]


class UndoStep(TypedDict):
    """A belief's state before a decision, and its fingerprint after it."""

    id: int
    before: BeliefState
    fingerprint: str


def take_fingerprint(db: sqlite3.Connection, belief: Belief) -> str:
    """A digest of all that could bear on a decision about the belief."""
    ids = [belief.id]
    parts = (
        _read_state(db, belief.id),
        (belief.current_claim, belief.source, belief.category, belief.scope, belief.evidence),
        (belief.provenance, cues_of(db, ids), [tie.path for tie in ties_of(db, ids)]),
        [(guard.pattern, guard.is_strict) for guard in guards_of(db, ids)],
    )
    return sha256(ascii(parts).encode()).hexdigest()[:12]


def load_unchanged(
    db: sqlite3.Connection, fingerprints: Mapping[int, str], now: datetime
) -> list[Belief]:
    """The beliefs with these ids, if each still has its fingerprint."""
    beliefs = get_beliefs(db, fingerprints, now)
    changed = [
        f"#{belief_id}"
        for belief_id, fingerprint in fingerprints.items()
        if belief_id not in beliefs or take_fingerprint(db, beliefs[belief_id]) != fingerprint
    ]
    if not changed:
        return [beliefs[belief_id] for belief_id in fingerprints]
    subject = f"Belief {changed[0]} has"
    if len(changed) > 1:
        subject = f"Beliefs {', '.join(changed)} have"
    raise ConflictError(
        f"{subject} changed since you opened the page, so nothing was saved.",
        recovery="Look at how it stands now, before you try again.",
    )


def read_lineage_states(
    db: sqlite3.Connection, beliefs: Iterable[Belief]
) -> dict[int, BeliefState]:
    """The states of the beliefs and of their earlier versions, to be read before a decision."""
    return {
        version_id: _read_state(db, version_id)
        for belief in beliefs
        for version_id in lineage_ids_up_to(db, belief.id)
    }


def list_undo_steps(
    db: sqlite3.Connection, states_before: Mapping[int, BeliefState], now: datetime
) -> list[UndoStep]:
    """A step for each of these beliefs that the decision has changed."""
    steps = []
    for belief_id, before in states_before.items():
        if _read_state(db, belief_id) != before:
            fingerprint = take_fingerprint(db, get_belief(db, belief_id, now))
            steps.append(UndoStep(id=belief_id, before=before, fingerprint=fingerprint))
    return steps


def apply_undo_steps(db: sqlite3.Connection, steps: Sequence[UndoStep], now: datetime) -> None:
    """Put all of the beliefs back as they were, or none if one has changed since."""
    with atomic(db):
        beliefs = load_unchanged(db, {step["id"]: step["fingerprint"] for step in steps}, now)
        for step in steps:
            _restore_state(db, step["id"], step["before"], now)
        were_ended = get_beliefs(db, (belief.id for belief in beliefs if not belief.is_active), now)
    compare_after_write(db, [belief for belief in were_ended.values() if belief.is_active], now)


def _read_state(db: sqlite3.Connection, belief_id: int) -> BeliefState:
    sql = "SELECT ended_at, superseded_by, pinned_at, private FROM codex_beliefs WHERE id = ?"
    [row] = fetch_rows(db, sql, (belief_id,))
    return BeliefState(
        is_active=row["ended_at"] is None,
        superseded_by=row["superseded_by"],
        pinned_at=row["pinned_at"],
        private=bool(row["private"]),
        branches=list_branch_notes(db, belief_id),
    )


def _restore_state(
    db: sqlite3.Connection, belief_id: int, before: BeliefState, now: datetime
) -> None:
    present = _read_state(db, belief_id)
    if before["is_active"] and not present["is_active"]:
        revision.make_active(db, belief_id, now)
    elif present["is_active"] and not before["is_active"]:
        end_belief(db, belief_id, "corrected", now, before["superseded_by"])

    pinned_at = before["pinned_at"]
    if pinned_at != present["pinned_at"]:
        if pinned_at is None:
            revision.unpin_belief(db, belief_id, now=now)
        else:
            revision.add_pin(db, belief_id, now)
            update(db, "codex_beliefs", belief_id, pinned_at=pinned_at)

    if before["branches"] != present["branches"]:
        replace_branch_notes(db, belief_id, before["branches"])

    if present["private"] and not before["private"]:
        if before["is_active"]:
            sharing.share_belief(db, belief_id, now=now)
        else:
            sharing.make_shared(db, belief_id)
