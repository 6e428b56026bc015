"""Changing what is believed. Nothing here destroys a belief or its history."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime

from ghostpaw_codex._beliefs import log, metrics
from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import (
    SOURCES,
    Belief,
    Category,
    get_active_belief,
    get_belief,
    latest_versions,
)
from ghostpaw_codex._changes import capture
from ghostpaw_codex._changes.capture import Written
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core import scope as scopes
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConstraintError, InvalidStateError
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
    now: datetime | None = None,
) -> Belief:
    """Replace a belief by a successor, which is returned.

    The successor keeps the source, category and scope unless given others. Its certainty, evidence
    and provenance are its own.
    """
    given = {"claim": claim, "source": source, "category": category, "certainty": certainty}
    given |= {"provenance": provenance, "scope": scope}
    return correct(db, belief_id, given, clock.now(now)).belief


def correct(
    db: sqlite3.Connection, belief_id: int, given: Mapping[str, object], now: datetime
) -> Written:
    embedder = get_embedder()
    [vector] = VECTORS.embed(embedder, [limits.text(given["claim"], "claim", limits.SENTENCE)])
    with atomic(db):
        old = get_active_belief(db, belief_id, now)
        key = capture.add(db, successor_draft(db, old, given), now)
        VECTORS.save(db, embedder, {key: vector})
        end(db, old.id, "corrected", now, key)
        successor = get_belief(db, key, now)
    return capture.with_neighbours(db, [successor], now)[0]


def forget_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    successor_id: int | None = None,
    now: datetime | None = None,
) -> Belief:
    """Take a belief out of recall, optionally in favour of another active one. It is kept."""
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
    """Undo `forget_belief`. A belief that was corrected or merged lives on in its successor."""
    return restore(db, belief_id, clock.now(now)).belief


def restore(db: sqlite3.Connection, belief_id: int, now: datetime) -> Written:
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if belief.is_active:
            return Written(belief, (), new=False)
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
    """Keep a belief out of the review queue until a later time; None ends that. Recall goes on."""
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


def successor_draft(
    db: sqlite3.Connection, old: Belief, given: Mapping[str, object]
) -> capture.Draft:
    """What is given, and for the rest the old belief's source, category and scope."""
    kept = {"source": old.source, "category": old.category, "scope": old.scope or scopes.GLOBAL}
    return capture.checked(db, kept | {name: v for name, v in given.items() if v is not None})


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
