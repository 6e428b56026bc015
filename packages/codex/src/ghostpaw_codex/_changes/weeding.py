"""Forgetting, pinning or unpinning the beliefs that a person has looked at, and undoing that.

Each belief is named by its id and the fingerprint that it had when it was shown.
"""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal, NamedTuple

from ghostpaw_codex._changes import revision, sharing
from ghostpaw_codex._changes.write_result import compare_after_write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.lineage import end_belief
from ghostpaw_codex._entities.beliefs.queries import get_active_belief, get_belief, get_beliefs
from ghostpaw_codex._entities.branches import list_displaced_ids
from ghostpaw_codex._entities.guards.guard import guards_of
from ghostpaw_codex._entities.ties.tie import ties_of
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.storage import atomic

Decision = Literal["forget", "pin", "unpin"]

_CHANGES = {
    "forget": revision.forget_belief,
    "pin": revision.pin_belief,
    "unpin": revision.unpin_belief,
}


class SeenBelief(NamedTuple):
    id: int
    fingerprint: str


class WeededBelief(NamedTuple):
    """A belief just after a decision, with what undoing that must put back.

    `displaced_ids` are those that it had replaced on a branch, and that forgetting it revived.
    """

    id: int
    fingerprint: str
    was_private: bool
    displaced_ids: list[int]


def take_fingerprint(db: sqlite3.Connection, belief: Belief) -> str:
    """A digest of all that could bear on a decision about the belief."""
    ids = [belief.id]
    state = (
        (belief.current_claim, belief.source, belief.category, belief.scope),
        (belief.ended_at, belief.superseded_by, belief.evidence, belief.pinned, belief.private),
        (belief.provenance, cues_of(db, ids), [tie.path for tie in ties_of(db, ids)]),
        [(guard.pattern, guard.is_strict) for guard in guards_of(db, ids)],
    )
    return sha256(ascii(state).encode()).hexdigest()[:12]


def weed_beliefs(
    db: sqlite3.Connection, decision: Decision, seen: Sequence[SeenBelief], now: datetime
) -> list[WeededBelief]:
    """Apply the decision to all of the beliefs or to none. Returns those that it changed."""
    weeded = []
    with atomic(db):
        for belief in _load_unchanged(db, seen, now):
            if decision != "forget" and belief.pinned == (decision == "pin"):
                continue
            displaced_ids = []
            if decision == "forget":
                displaced_ids = list_displaced_ids(db, belief.id)
            changed = _CHANGES[decision](db, belief.id, now=now)
            fingerprint = take_fingerprint(db, changed)
            weeded.append(WeededBelief(belief.id, fingerprint, belief.private, displaced_ids))
    return weeded


def undo_weeding(
    db: sqlite3.Connection, decision: Decision, weeded: Sequence[WeededBelief], now: datetime
) -> None:
    """Put all of the beliefs back as they were, or none if one has changed since."""
    with atomic(db):
        _load_unchanged(db, weeded, now)
        for belief in weeded:
            if decision == "forget":
                _undo_forgetting(db, belief, now)
                continue
            if decision == "pin":
                revision.unpin_belief(db, belief.id, now=now)
            else:
                revision.pin_belief(db, belief.id, now=now)
            # Pinning makes a belief private.
            if not belief.was_private:
                sharing.share_belief(db, belief.id, now=now)
    if decision == "forget":
        compare_after_write(db, [get_belief(db, belief.id, now) for belief in weeded], now)


def _undo_forgetting(db: sqlite3.Connection, belief: WeededBelief, now: datetime) -> None:
    revision.make_active(db, belief.id, now)
    for displaced_id in belief.displaced_ids:
        displaced = get_active_belief(db, displaced_id, now)
        end_belief(db, displaced.id, "corrected", now, belief.id)


def _load_unchanged(
    db: sqlite3.Connection, seen: Sequence[SeenBelief | WeededBelief], now: datetime
) -> list[Belief]:
    fingerprints = {belief.id: belief.fingerprint for belief in seen}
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
