"""The tool `revise_belief`."""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import write
from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import Belief, Category, get_active_belief, get_belief
from ghostpaw_codex._changes import merging, revision
from ghostpaw_codex._compare import conflicts
from ghostpaw_codex.tools._rows import (
    RIVALS_SHOWN,
    Certainty,
    Provenance,
    belief_ref,
    full,
    written_reply,
)
from ghostpaw_core import clock
from ghostpaw_core import scope as scopes
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import counted
from ghostpaw_core.tools import Envelope, Id, Moment, Scope, Sentence, Tool, no_op, success

tool = Tool(
    "revise_belief",
    description="Change a belief, keeping its history. confirm: it held true again. correct: "
    "replace its claim. merge: join beliefIds into a new claim or into successorId. forget: take "
    "it out of recall, optionally for successorId. restore: undo forget. defer: delay review.",
    when_to_use="Use instead of remembering a second version.",
    when_not_to_use="To erase, use retire_belief.",
    side_effects="writes",
    selector="action",
    embeds=True,
)


@tool.action("confirm")
def confirm(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id | None = None,
    belief_ids: Annotated[list[Id] | None, "For merge, or to confirm several"] = None,
    source: Source | None = None,
    provenance: Provenance | None = None,
) -> Envelope:
    ids = _named(belief_id, belief_ids)
    with atomic(db):
        confirmed = [
            write.confirm_belief(db, key, source=source, provenance=provenance, now=now)
            for key in ids
        ]
    if len(ids) > 1:
        return success(f"Confirmed {counted(len(ids), 'belief')}.", entities=map(belief_ref, ids))
    rivals = conflicts.rivals_of(db, ids, scopes.for_reading(db, None), now).get(ids[0], [])
    return success(
        f"Confirmed belief {ids[0]}.",
        {"belief": full(confirmed[0]) | {"conflictsWith": rivals[:RIVALS_SHOWN] or None}},
        entities=[belief_ref(ids[0])],
    )


@tool.action("correct")
def correct(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    claim: Sentence,
    source: Source | None = None,
    category: Category | None = None,
    certainty: Certainty | None = None,
    provenance: Provenance | None = None,
    scope: Annotated[Scope | None, "Default: the belief's own"] = None,
) -> Envelope:
    given: dict[str, object] = {"source": source, "category": category, "certainty": certainty}
    given |= {"provenance": provenance, "scope": scope}
    old = get_active_belief(db, belief_id, now)
    if claim == old.claim and all(value is None for value in given.values()):
        return _reply(f"Belief {old.id} says that already.", old, changed=False)
    written = revision.correct(db, belief_id, given | {"claim": claim}, now)
    summary = f"Corrected belief {belief_id}; its successor is {written.belief.id}."
    return written_reply(db, summary, written, now, [belief_id])


@tool.action("merge")
def merge(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_ids: list[Id],
    belief_id: Id | None = None,
    claim: Sentence | None = None,
    successor_id: Id | None = None,
    source: Source | None = None,
    category: Category | None = None,
    certainty: Certainty | None = None,
    provenance: Provenance | None = None,
    scope: Scope | None = None,
) -> Envelope:
    ids = _named(belief_id, belief_ids)
    given = {"claim": claim, "source": source, "category": category, "certainty": certainty}
    given |= {"provenance": provenance, "scope": scope}
    written = merging.merge(db, ids, successor_id, given, now)
    return written_reply(db, f"Merged into belief {written.belief.id}.", written, now, ids)


@tool.action("forget")
def forget(
    db: sqlite3.Connection, now: datetime, *, belief_id: Id, successor_id: Id | None = None
) -> Envelope:
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if not belief.is_active and belief.superseded_by == successor_id:
            return _reply(f"Belief {belief_id} was {belief.status} already.", belief, changed=False)
        belief = write.forget_belief(db, belief_id, successor_id=successor_id, now=now)
    favour = f" in favour of {successor_id}" if successor_id else ""
    return _reply(f"Forgot belief {belief_id}{favour}; restore undoes this.", belief)


@tool.action("defer")
def defer(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    deferred_until: Annotated[Moment | None, "ISO time; null ends a deferral"],
) -> Envelope:
    with atomic(db):
        before = get_belief(db, belief_id, now).deferred_until
        belief = write.defer_belief(db, belief_id, deferred_until, now=now)
    state = f"deferred until {clock.iso(deferred_until)}" if deferred_until else "not deferred"
    summary = f"The review of belief {belief_id} is {state}."
    return _reply(summary, belief, changed=before != belief.deferred_until)


@tool.action("restore")
def restore(db: sqlite3.Connection, now: datetime, *, belief_id: Id) -> Envelope:
    written = revision.restore(db, belief_id, now)
    if not written.new:
        return _reply(f"Belief {belief_id} is active already.", written.belief, changed=False)
    return written_reply(db, f"Restored belief {belief_id}.", written, now)


def _named(belief_id: int | None, belief_ids: list[int] | None) -> list[int]:
    ids = list(dict.fromkeys(filter(None, [belief_id, *(belief_ids or ())])))
    if not ids:
        raise ClarificationError("Which belief?", missing=["beliefId"])
    return ids


def _reply(summary: str, belief: Belief, *, changed: bool = True) -> Envelope:
    reply = success if changed else no_op
    return reply(summary, {"belief": full(belief)}, entities=[belief_ref(belief.id)])
