"""The tool `remember_belief`."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Required, TypedDict

from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import SOURCES, Category
from ghostpaw_codex._changes import capture
from ghostpaw_codex._changes.capture import Written
from ghostpaw_codex._compare import proximity
from ghostpaw_codex.tools._rows import (
    Certainty,
    Provenance,
    belief_ref,
    full,
    near_row,
    proximity_warnings,
    written_reply,
)
from ghostpaw_core import limits
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.text import counted
from ghostpaw_core.tools import (
    UNLISTED,
    Envelope,
    Scope,
    Sentence,
    Tool,
    no_op,
    success,
    suggest,
    to_json,
)
from ghostpaw_core.tools.envelope import Json, dumps

# A full batch's entities take about 30 KB of the reply.
_PROXIMITY_BYTES = 5_000
_HELD_SHOWN = 100


class Entry(TypedDict, total=False):
    claim: Required[Sentence]
    source: Source
    category: Category
    certainty: float
    provenance: Sentence
    scope: Annotated[Scope, UNLISTED]


tool = Tool(
    "remember_belief",
    description="Store a claim with its source, or a batch. data.proximity lists near beliefs "
    "(duplicate, possible_conflict, related), each with a ready revise_belief input.",
    when_to_use="Use for what will matter in later sessions, after searching.",
    when_not_to_use="To repeat or change a held belief, use revise_belief.",
    side_effects="writes",
    embeds=True,
)


@tool.action()
def remember(
    db: sqlite3.Connection,
    now: datetime,
    *,
    claim: Annotated[Sentence | None, "One statement that stands alone"] = None,
    source: Annotated[
        Source | None,
        "Required. explicit: the user said it; observed: seen first-hand; distilled: summed up; "
        "inferred: a guess",
    ] = None,
    category: Annotated[Category, "Default fact"] = "fact",
    certainty: Certainty | None = None,
    provenance: Provenance | None = None,
    scope: Scope | None = None,
    beliefs: Annotated[
        list[Entry] | None, "Up to 1000, instead of claim. The other fields are their defaults"
    ] = None,
) -> Envelope:
    if claim and beliefs is not None:
        raise limits.invalid("claim", "can't go with beliefs; give one or the other")
    if beliefs == []:
        raise limits.invalid("beliefs", "must not be empty")
    if not (claim or beliefs):
        missing = ["claim"] if source else ["claim", "source"]
        raise ClarificationError("What should be remembered?", missing=missing)
    if not source and not (beliefs and all("source" in entry for entry in beliefs)):
        raise ClarificationError("How is this known?", missing=["source"], options=SOURCES)
    given: dict[str, object] = {"source": source, "category": category, "certainty": certainty}
    given |= {"provenance": provenance, "scope": scope}
    drafts = capture.checked_batch(db, beliefs or [{"claim": claim}], given)
    written = capture.store(db, drafts, now, unless_held=True)
    return _batch_reply(db, written, now) if beliefs else _reply(db, written[0], now)


def _reply(db: sqlite3.Connection, written: Written, now: datetime) -> Envelope:
    belief = written.belief
    if written.new:
        return written_reply(db, f"Remembered as belief {belief.id}.", written, now)
    confirm = {"action": "confirm", "beliefId": belief.id}
    return no_op(
        f"Already held as belief {belief.id}.",
        {"belief": full(belief)},
        entities=[belief_ref(belief.id)],
        next=[suggest("revise_belief", "If this is new evidence for it.", confirm)],
    )


def _batch_reply(db: sqlite3.Connection, written: Sequence[Written], now: datetime) -> Envelope:
    """`entities` has each entry's belief, in order. The rest is only what needs attention."""
    held = [each.belief.id for each in written if not each.new]
    created = len(written) - len(held)
    # A pair within the batch is told once, from its later belief.
    pairs = [
        (each.belief, near)
        for each in written
        for near in each.near
        if near.relation != "related" and near.id < each.belief.id
    ]
    rows: list[Json] = []
    for belief, near in sorted(pairs, key=lambda pair: pair[1].relation == "duplicate"):
        described = proximity.described(db, belief.claim, [near], now)
        more = [{"beliefId": belief.id} | near_row(belief, each) for each in described]
        if len(dumps(to_json(rows + more)).encode()) > _PROXIMITY_BYTES:
            break
        rows += more
    return (success if created else no_op)(
        f"Remembered {counted(created, 'belief')}; {len(held):,} already held.",
        {
            "created": created,
            "alreadyHeld": held[:_HELD_SHOWN] or None,
            "proximity": rows,
            "proximityLeftOut": len(pairs) - len(rows) or None,
        },
        entities=[belief_ref(each.belief.id) for each in written],
        warnings=proximity_warnings(near.relation for _, near in pairs),
    )
