"""Changing a belief in place. Nothing here destroys a belief or its history."""

import sqlite3
from datetime import datetime

from ghostpaw_codex._changes import sharing
from ghostpaw_codex._changes.write_result import Written, compare_after_write
from ghostpaw_codex._entities.beliefs import log, metrics
from ghostpaw_codex._entities.beliefs.belief import SOURCES, Belief
from ghostpaw_codex._entities.beliefs.lineage import end_belief, lineage_ids
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.beliefs.provenance import (
    join_provenances,
)
from ghostpaw_codex._entities.beliefs.queries import (
    get_active_belief,
    get_belief,
    get_beliefs,
    latest_version_ids,
)
from ghostpaw_codex._entities.branches import (
    clear_branches,
    list_displaced_ids,
    record_branch,
)
from ghostpaw_codex._entities.ties.file_checks import refresh_ties
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup, ties_from_provenance
from ghostpaw_codex._entities.ties.tie import add_ties
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ConstraintError, InvalidStateError
from ghostpaw_core.merge.triggers import stamp_field
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, update


def confirm_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    source: Source | None = None,
    provenance: str | None = None,
    now: datetime | None = None,
) -> Belief:
    """Count one more piece of evidence: the belief grows more certain, and is fresh again.

    A `source` that is more trusted than the belief's replaces it. `provenance` is added to its own.
    The belief leaves the review queue, and its files are taken as they are now. One that is
    from another branch now holds on the caller's too.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    now = clock.now(now)
    new_source = limits.choice(source or SOURCES[-1], "source", SOURCES)
    provenance = limits.optional_text(provenance, "provenance", limits.SENTENCE)
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if not belief.replaced_on_branch:
            belief = get_active_belief(db, belief_id, now)
        update(
            db,
            "codex_beliefs",
            belief.id,
            certainty=metrics.certainty_after_confirming(belief.certainty),
            evidence=belief.evidence + 1,
            verified_at=clock.to_ms(max(now, belief.verified_at)),
            source=min(belief.source, new_source, key=SOURCES.index),
            provenance=join_provenances([belief.provenance, provenance]),
        )
        if belief.from_branch:
            record_branch(db, [belief.id], belief.scope, now)
        refresh_ties(db, belief.id, belief.claim, belief.scope)
        new_ties = ties_from_provenance(ProjectLookup(db), belief.claim, belief.scope, provenance)
        add_ties(db, ((belief.id, tie) for tie in new_ties))
        log.add_event(db, "confirmed", belief.id, now)
        return get_belief(db, belief.id, now)


def forget_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    successor_id: int | None = None,
    now: datetime | None = None,
) -> Belief:
    """Take a belief out of recall, optionally in favour of another active one. It is kept.

    Its pin passes to that successor. Unless their team had the pin, this makes the successor
    private, as pinning does. A successor from another branch now holds on the caller's too.
    Without one, the beliefs that it replaced on an unmerged branch come back.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of the two was forgotten or superseded.
        ConstraintError: The belief would be its own successor.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if successor_id is not None:
            successor = get_active_belief(db, successor_id, now)
            if successor.id == belief.id:
                raise ConstraintError(f"Belief {belief.id} can't be its own successor.")
            pass_pin(db, belief, successor, now)
            if successor.from_branch and not belief.from_branch:
                record_branch(db, [successor.id], successor.scope, now)
        else:
            for displaced_id in list_displaced_ids(db, belief.id):
                make_active(db, displaced_id, now)
        end_belief(db, belief.id, "forgotten", now, successor_id)
        return get_belief(db, belief.id, now)


def restore_belief(
    db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None
) -> Belief:
    """Undo `forget_belief`. An active belief stays as it is.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was corrected or merged, and so lives on in its successor.
    """
    return restore_and_compare(db, belief_id, now=now).belief


def restore_and_compare(
    db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None
) -> Written:
    """Do what `restore_belief` does, and say what is near the belief.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was corrected or merged, and so lives on in its successor.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if belief.is_active:
            return Written(belief, new=False)
        if belief.status == "superseded" and log.last_status_event(db, belief.id) != "forgotten":
            latest_id = latest_version_ids(db, [belief.id])[belief.id]
            raise InvalidStateError(
                f"Belief {belief.id} wasn't forgotten: it was corrected or merged.",
                recovery=f"To go back to its claim, correct belief {latest_id} with it.",
                details={"successorId": latest_id},
            )
        make_active(db, belief.id, now)
        restored = get_belief(db, belief.id, now)
    return compare_after_write(db, [restored], now)[0]


def make_active(db: sqlite3.Connection, belief_id: int, now: datetime) -> None:
    update(db, "codex_beliefs", belief_id, ended_at=None, superseded_by=None)
    log.add_event(db, "restored", belief_id, now)


def defer_belief(
    db: sqlite3.Connection,
    belief_id: int,
    deferred_until: datetime | None,
    *,
    now: datetime | None = None,
) -> Belief:
    """Keep a belief out of the review queue until a later time; None ends that. Recall goes on.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
        InvalidInputError: The time isn't in the future.
    """
    now = clock.now(now)
    until = clock.to_ms(deferred_until, "deferredUntil")
    if until is not None and until <= clock.to_ms(now):
        present = clock.time_in_message(now)
        problem = Message("not_in_future", "must be after the present, {now}", now=present)
        raise limits.invalid_field("deferredUntil", problem)
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if until != clock.to_ms(belief.deferred_until):
            update(db, "codex_beliefs", belief.id, deferred_until=until)
            log.add_event(db, "deferred", belief.id, now)
        return get_belief(db, belief.id, now)


def pin_belief(db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None) -> Belief:
    """Keep a belief in every brief of its scope. Its successors inherit the pin.

    Pinning makes it private. Sharing it afterwards shares the pin too.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if not belief.pinned:
            add_pin(db, belief.id, now)
            sharing.make_lineage_private(db, belief.id)
        return get_belief(db, belief.id, now)


def add_pin(db: sqlite3.Connection, belief_id: int, now: datetime) -> None:
    update(db, "codex_beliefs", belief_id, pinned_at=clock.to_ms(now))
    # A pin also says that the belief is active. So the merge sees a clash, and keeps the belief,
    # if a copy that didn't know of the pin has ended it.
    stamp_field(db, "belief", belief_id, "ended_at")
    log.add_event(db, "pinned", belief_id, now)


def pass_pin(db: sqlite3.Connection, old: Belief, successor: Belief, now: datetime) -> None:
    """Pin the successor if the old belief is pinned. No team gets a pin that it didn't have."""
    if not old.pinned or successor.pinned:
        return
    add_pin(db, successor.id, now)
    if old.private or old.scope != successor.scope:
        sharing.unshare_belief(db, successor.id, now=now)


def unpin_belief(db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None) -> Belief:
    """Let a belief compete for its place in the brief again. A private one stays private.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if belief.pinned:
            update(db, "codex_beliefs", belief.id, pinned_at=None)
            log.add_event(db, "unpinned", belief.id, now)
        return get_belief(db, belief.id, now)


def move_belief(
    db: sqlite3.Connection, belief_id: int, scope: str, *, now: datetime | None = None
) -> Belief:
    """File a belief and its other versions in another project, or in "global".

    The superseded versions become private, so a team gets only the present wording.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    target = scopes.resolve_for_writing(db, limits.text(scope, "scope", limits.SENTENCE))
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if belief.scope == target:
            return belief
        active = get_beliefs(db, move_versions(db, belief, target, now), now)
        belief = get_belief(db, belief.id, now)
    compare_after_write(db, list(active.values()), now)
    return belief


def move_versions(
    db: sqlite3.Connection, belief: Belief, target: str | None, now: datetime
) -> list[int]:
    """Move the belief's versions to a stored scope, and return the ids of the active ones."""
    versions = get_beliefs(db, lineage_ids(db, belief.id), now).values()
    moved = [version for version in versions if version.scope == belief.scope]
    # They are another repository's. Removed after the move, their names would reach the new team.
    clear_branches(db, (version.id for version in moved))
    for version in moved:
        # Writing `ended_at` fires the trigger that queues a comparison.
        ended_at = clock.to_ms(version.ended_at)
        update(db, "codex_beliefs", version.id, scope=target, ended_at=ended_at)
    sharing.make_private(db, [version.id for version in moved if version.superseded_by])
    sharing.drop_rival_values(db, [version.id for version in moved])
    log.add_event(db, "moved", belief.id, now)
    return [version.id for version in moved if version.is_active]
