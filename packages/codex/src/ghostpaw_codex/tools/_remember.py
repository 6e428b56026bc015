"""The tool `remember_belief`."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Required, TypedDict, cast

from ghostpaw_codex import write
from ghostpaw_codex._changes.drafts import Details, NewBelief
from ghostpaw_codex._changes.write_result import Written
from ghostpaw_codex._entities.beliefs.belief import SOURCES, Belief, Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.pairs.relations import Neighbour
from ghostpaw_codex.tools._guard_rows import show_written_guards
from ghostpaw_codex.tools._learning import Proposal, take_proposals
from ghostpaw_codex.tools._near_questions import ask_about_near_beliefs
from ghostpaw_codex.tools._rows import belief_ref
from ghostpaw_codex.tools._write_replies import (
    belief_write_reply,
    correction_reply,
    neighbour_row,
    privacy_warnings,
    write_warnings,
)
from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import (
    UNLISTED,
    Envelope,
    Id,
    Scope,
    Sentence,
    Title,
    Tool,
    WriteReply,
    suggest,
    to_json,
)
from ghostpaw_core.tools.envelope import Json, dumps

Cues = Annotated[list[Title], 'Phrases for when it matters, as "adding a dependency"']
Files = Annotated[list[Title], "Project paths that it is about"]
Before = Annotated[list[Title] | str, 'Shell commands to stop once, as "npm install"']
Certainty = Annotated[float, "0.1 to 0.99. Default: by source"]
Provenance = Annotated[Sentence, "The file, message or command it came from"]

# A full batch's entities take about 30 KB of the reply.
_PROXIMITY_BYTES = 5_000
_HELD_SHOWN = 100
_URGENCY = ("possible_conflict", "duplicate", "related")


class Entry(TypedDict, total=False):
    claim: Required[Sentence]
    source: Source
    category: Category
    certainty: float
    provenance: Sentence
    cues: list[Title]
    files: list[Title]
    before: Annotated[list[Title] | str, UNLISTED]
    strict: Annotated[bool, UNLISTED]
    scope: Annotated[Scope, UNLISTED]
    private: bool


tool = Tool(
    "remember_belief",
    description="Store a claim or a batch. data.proximity lists near beliefs: "
    "duplicate, possible_conflict, or related, which you must judge.",
    when_to_use="Use for what will matter in later sessions, after searching.",
    when_not_to_use="To confirm a held belief, use revise_belief.",
    side_effects="writes",
    embeds=True,
)


@tool.action()
def remember(
    db: sqlite3.Connection,
    now: datetime,
    caller: Caller,
    *,
    claim: Annotated[Sentence | None, "One statement that stands alone"] = None,
    source: Annotated[
        Source | None,
        "Required. explicit: the user said it; observed: seen first-hand; distilled: summed up; "
        "inferred: a guess",
    ] = None,
    category: Annotated[Category | None, "Default fact"] = None,
    certainty: Certainty | None = None,
    provenance: Provenance | None = None,
    cues: Cues | None = None,
    files: Files | None = None,
    before: Before | None = None,
    strict: Annotated[bool | None, "Instead ask the user each time"] = None,
    scope: Scope | None = None,
    private: Annotated[bool | None, "Not for the team, as preferences"] = None,
    replaces: Annotated[Id | None, "The belief that this outdates"] = None,
    beliefs: Annotated[
        list[Entry] | None, "Up to 1000, instead of claim. Other fields are defaults"
    ] = None,
    proposals: Annotated[list[Proposal] | None, "Lessons from a digest"] = None,
    digest: Sentence | None = None,
) -> Envelope:
    if digest or proposals:
        if claim or beliefs:
            raise limits.invalid_field("proposals", "and digest go in a call of their own")
        return take_proposals(db, now, caller, proposals or [], digest, scope)
    if claim and beliefs is not None:
        template = "can't go with {other}; give one or the other"
        problem = Message("claim_and_batch", template, other=FieldName("beliefs"))
        raise limits.invalid_field("claim", problem)
    if beliefs == []:
        raise limits.invalid_field("beliefs", "must not be empty")
    if not (claim or beliefs):
        missing = ["claim"] if source else ["claim", "source"]
        question = Message("claim_missing", "What should be remembered?")
        raise ClarificationError(question, missing=missing)
    if not source and not (beliefs and all("source" in entry for entry in beliefs)):
        raise ClarificationError("How is this known?", missing=["source"], options=SOURCES)
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        cues=cues,
        files=files,
        before=before,
        strict=strict,
        scope=scope,
        private=private,
    )
    reply = WriteReply(db)
    if claim:
        [written] = write.remember_and_compare(db, claim, replaces=replaces, now=now, **details)
        reply.warnings += privacy_warnings(db, [written.belief])
        show_written_guards(db, reply, written.belief.id)
        if replaces:
            summary = f"Belief {written.belief.id} replaces {replaces}."
            return correction_reply(reply, written, replaces, summary)
        return _single_reply(reply, written)
    entries = cast("list[NewBelief]", beliefs)
    results = write.remember_and_compare(db, entries, replaces=replaces, now=now, **details)
    reply.warnings += privacy_warnings(db, (result.belief for result in results))
    return _batch_reply(reply, results)


def _single_reply(reply: WriteReply, written: Written) -> Envelope:
    belief_id = written.belief.id
    if written.new:
        return belief_write_reply(reply, written, f"Remembered as belief {belief_id}.")
    confirm = {"action": "confirm", "beliefId": belief_id}
    reply.next.append(suggest("revise_belief", "If this is new evidence for it.", confirm))
    held = f"Already held as belief {belief_id}"
    change = "gained cues, files or guards"
    if written.belief.private:
        change = "is private, with any cues, files and guards that you gave"
    return belief_write_reply(reply, written, f"{held}, which {change}.", f"{held}.")


def _batch_reply(reply: WriteReply, written: Sequence[Written]) -> Envelope:
    """`entities` has each entry's belief, in order. The rest is only what needs attention."""
    held_ids = [result.belief.id for result in written if not result.new]
    created = len(written) - len(held_ids)
    pairs = _pairs_to_report(written)
    urgent = sum(near.relation != "related" for _, near in pairs)
    rows = _proximity_rows(pairs)
    reply.warnings += write_warnings(written, (near.relation for _, near in pairs))
    ask_about_near_beliefs(reply, written)
    reply.data = {
        "created": created,
        "alreadyHeld": held_ids[:_HELD_SHOWN] or None,
        "proximity": rows,
        "proximityLeftOut": max(0, urgent - len(rows)) or None,
    }
    summary = f"Remembered {format_count(created, 'belief')}; {len(held_ids):,} already held."
    return reply.build_envelope(
        summary, summary, (belief_ref(result.belief.id) for result in written)
    )


def _pairs_to_report(written: Sequence[Written]) -> list[tuple[Belief, Neighbour]]:
    pairs = []
    for result in written:
        for near in result.near:
            # A pair within the batch is reported once, from its later belief.
            if near.id >= result.belief.id:
                continue
            # The nearest related belief is included, as the likeliest undetected conflict.
            if near.relation != "related" or near is result.near[0]:
                pairs.append((result.belief, near))
    return pairs


def _proximity_rows(pairs: Sequence[tuple[Belief, Neighbour]]) -> list[Json]:
    """As many pairs as fit the reply, the most urgent first."""
    rows: list[Json] = []
    for belief, near in sorted(pairs, key=lambda pair: _URGENCY.index(pair[1].relation)):
        row = {"beliefId": belief.id} | neighbour_row(belief, near)
        if len(dumps(to_json([*rows, row])).encode()) > _PROXIMITY_BYTES:
            break
        rows.append(row)
    return rows
