"""Changing what is believed. Nothing here destroys a belief or its history."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Unpack

from ghostpaw_codex._beliefs import log, metrics, ties
from ghostpaw_codex._beliefs.cues import cues_of
from ghostpaw_codex._beliefs.lineage import lineage_ids
from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import (
    SOURCES,
    Belief,
    Category,
    get_active_belief,
    get_belief,
    get_beliefs,
    latest_versions,
)
from ghostpaw_codex._changes import capture, drafts
from ghostpaw_codex._changes.capture import Written
from ghostpaw_codex._changes.drafts import Details, Draft
from ghostpaw_codex._compare import verdicts
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConstraintError, InvalidStateError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, update

PROVENANCE_SEPARATOR = "; "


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
    The belief leaves the review queue, and its files are taken as they are now.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    moment = clock.now(now)
    witness = limits.choice(source or SOURCES[-1], "source", SOURCES)
    provenance = limits.optional_text(provenance, "provenance", limits.SENTENCE)
    with atomic(db):
        belief = get_active_belief(db, belief_id, moment)
        update(
            db,
            "codex_beliefs",
            belief.id,
            certainty=metrics.confirmed(belief.certainty),
            evidence=belief.evidence + 1,
            verified_at=clock.to_ms(max(moment, belief.verified_at)),
            source=min(belief.source, witness, key=SOURCES.index),
            provenance=joined_provenance([belief.provenance, provenance]),
        )
        ties.accept_files(db, belief.id, belief.claim, belief.scope)
        named = ties.named_ties(ties.Projects(db), belief.claim, belief.scope, provenance)
        ties.add_ties(db, ((belief.id, tie) for tie in named))
        log.record(db, "confirmed", belief.id, moment)
        return get_belief(db, belief.id, moment)


def correct_belief(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str,
    *,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: str | None = None,
    scope: str | None = None,
    cues: Sequence[str] | None = None,
    files: Sequence[str] | None = None,
    now: datetime | None = None,
) -> Belief:
    """Replace a belief by a successor, which is returned.

    The successor keeps the source, category, scope, cues and files unless given others, and the
    pin. Its certainty, evidence and provenance are its own.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    given: dict[str, object] = {"claim": claim, "source": source, "category": category}
    given |= {"certainty": certainty, "provenance": provenance, "scope": scope}
    given |= {"cues": cues, "files": files}
    return _correct(db, belief_id, given, clock.now(now), may_keep=False).belief


def correct_and_compare(
    db: sqlite3.Connection,
    belief_id: int,
    claim: str,
    *,
    now: datetime | None = None,
    **details: Unpack[Details],
) -> Written:
    """Correct a belief as `revise_belief` does, and say what is near its successor.

    Unlike `correct_belief`, this makes no successor if nothing would change. If only details do,
    the successor keeps the certainty, the evidence, the provenance and the verdicts on its pairs.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    return _correct(db, belief_id, {**details, "claim": claim}, clock.now(now), may_keep=True)


def _correct(
    db: sqlite3.Connection,
    belief_id: int,
    given: Mapping[str, object],
    now: datetime,
    *,
    may_keep: bool,
) -> Written:
    claim, embedder = limits.text(given["claim"], "claim", limits.SENTENCE), get_embedder()
    [vector] = VECTORS.embed(embedder, [claim])
    with atomic(db):
        old = get_active_belief(db, belief_id, now)
        draft = successor_draft(db, [old], given, now)
        # A form sends its line ends as CR LF.
        if is_same := may_keep and claim.split() == old.claim.split():
            draft = _with_the_record_of(old, draft, given)
            if _changes_nothing(db, old, draft):
                return Written(old, new=False)
        key = drafts.insert_one(db, draft, now)
        VECTORS.save(db, embedder, {key: vector})
        if is_same and (draft.source, draft.scope) == (old.source, old.scope):
            ties.hand_over_lines(db, old.id, key)
        end(db, old.id, "corrected", now, key)
        if is_same:
            verdicts.carry_over(db, old.id, key)
        successor = get_belief(db, key, now)
    [written] = capture.with_neighbours(db, [successor], now)
    return capture.with_missing_files(written, draft) if given.get("files") else written


def _with_the_record_of(old: Belief, draft: Draft, given: Mapping[str, object]) -> Draft:
    has_own_certainty = given.get("certainty") is not None or draft.source != old.source
    return draft._replace(
        certainty=draft.certainty if has_own_certainty else old.certainty,
        evidence=old.evidence,
        provenance=draft.provenance or old.provenance,
    )


def _changes_nothing(db: sqlite3.Connection, old: Belief, draft: Draft) -> bool:
    return (
        all(
            getattr(draft, n) == getattr(old, n)
            for n in ("source", "category", "provenance", "scope")
        )
        # Replies give three digits.
        and round(draft.certainty, 3) == round(old.certainty, 3)
        and {*draft.cues} == {*cues_of(db, [old.id])}
        and {tie.path for tie in draft.ties} == {tie.path for tie in ties.ties_of(db, [old.id])}
    )


def forget_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    successor_id: int | None = None,
    now: datetime | None = None,
) -> Belief:
    """Take a belief out of recall, optionally in favour of another active one. It is kept.

    Raises:
        NotFoundError: No belief has one of the ids.
        InvalidStateError: One of the two was forgotten or superseded.
        ConstraintError: The belief would be its own successor.
    """
    moment = clock.now(now)
    with atomic(db):
        belief = get_active_belief(db, belief_id, moment)
        if successor_id is not None and get_active_belief(db, successor_id, moment).id == belief.id:
            raise ConstraintError(f"Belief {belief.id} can't be its own successor.")
        end(db, belief.id, "forgotten", moment, successor_id)
        return get_belief(db, belief.id, moment)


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
        if belief.status == "superseded" and log.how_it_ended(db, belief.id) != "forgotten":
            latest = latest_versions(db, [belief.id])[belief.id]
            raise InvalidStateError(
                f"Belief {belief.id} wasn't forgotten: it was corrected or merged.",
                recovery=f"To go back to its claim, correct belief {latest} with it.",
                details={"successorId": latest},
            )
        update(db, "codex_beliefs", belief.id, ended_at=None, superseded_by=None)
        log.record(db, "restored", belief.id, now)
        restored = get_belief(db, belief.id, now)
    return capture.with_neighbours(db, [restored], now)[0]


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
    moment = clock.now(now)
    until = clock.to_ms(deferred_until, "deferredUntil")
    if until is not None and until <= clock.to_ms(moment):
        raise limits.invalid("deferredUntil", f"must be after the present, {clock.iso(moment)}")
    with atomic(db):
        belief = get_active_belief(db, belief_id, moment)
        if until != clock.to_ms(belief.deferred_until):
            update(db, "codex_beliefs", belief.id, deferred_until=until)
            log.record(db, "deferred", belief.id, moment)
        return get_belief(db, belief.id, moment)


def pin_belief(db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None) -> Belief:
    """Keep a belief in every brief of its scope. Its successors inherit the pin.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    return _set_pin(db, belief_id, clock.now(now), pinned=True)


def unpin_belief(db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None) -> Belief:
    """Let a belief compete for its place in the brief again.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    return _set_pin(db, belief_id, clock.now(now), pinned=False)


def _set_pin(db: sqlite3.Connection, belief_id: int, now: datetime, *, pinned: bool) -> Belief:
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if belief.pinned != pinned:
            update(db, "codex_beliefs", belief.id, pinned_at=clock.to_ms(now) if pinned else None)
            log.record(db, "pinned" if pinned else "unpinned", belief.id, now)
        return get_belief(db, belief.id, now)


def move_belief(
    db: sqlite3.Connection, belief_id: int, scope: str, *, now: datetime | None = None
) -> Belief:
    """File a belief and its other versions in another project, or in "global".

    Raises:
        NotFoundError: No belief has that id.
    """
    moment = clock.now(now)
    target = scopes.for_writing(db, limits.text(scope, "scope", limits.SENTENCE))
    with atomic(db):
        belief = get_belief(db, belief_id, moment)
        if belief.scope == target:
            return belief
        versions = get_beliefs(db, lineage_ids(db, belief.id), moment).values()
        moved = [each for each in versions if each.scope == belief.scope]
        for each in moved:
            # Setting `ended_at` has its conflicts worked out again.
            update(db, "codex_beliefs", each.id, scope=target, ended_at=clock.to_ms(each.ended_at))
        log.record(db, "moved", belief.id, moment)
        active = get_beliefs(db, (each.id for each in moved if each.is_active), moment)
        belief = get_belief(db, belief.id, moment)
    capture.with_neighbours(db, list(active.values()), moment)
    return belief


def successor_draft(
    db: sqlite3.Connection, earlier: Sequence[Belief], given: Mapping[str, object], now: datetime
) -> Draft:
    """What is given; else the first's source, category and scope, and the cues and files of all."""
    first, ids, own = earlier[0], [each.id for each in earlier], drafts.only_given(given)
    kept = {"source": first.source, "category": first.category}
    draft = drafts.check_draft(
        ties.Projects(db), kept | {"scope": first.scope or scopes.GLOBAL} | own
    )
    inherited = () if "files" in own else ties.carried_over(db, ids, draft.claim, draft.scope)
    return draft._replace(
        cues=draft.cues if "cues" in own else cues_of(db, ids),
        ties=draft.ties + inherited,
        pinned_at=now if any(each.pinned for each in earlier) else None,
    )


def end(
    db: sqlite3.Connection,
    belief_id: int,
    how: log.EventType,
    now: datetime,
    successor_id: int | None,
) -> None:
    update(db, "codex_beliefs", belief_id, ended_at=clock.to_ms(now), superseded_by=successor_id)
    log.record(db, how, belief_id, now, successor_id)


def provenance_parts(provenances: Iterable[str | None]) -> list[str]:
    parts = (part for text in provenances if text for part in text.split(PROVENANCE_SEPARATOR))
    return list(dict.fromkeys(parts))


def joined_provenance(provenances: Iterable[str | None]) -> str | None:
    return PROVENANCE_SEPARATOR.join(provenance_parts(provenances)) or None
