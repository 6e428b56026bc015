"""The tool `revise_belief`."""

import sqlite3
from datetime import datetime
from typing import Annotated, Literal

from ghostpaw_codex import read, write
from ghostpaw_codex._changes import sharing
from ghostpaw_codex._changes.drafts import Details, drop_none_values
from ghostpaw_codex._entities.beliefs.belief import Belief, Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.branches import list_displaced_ids
from ghostpaw_codex.tools._branch_notes import (
    assumed_source_warning,
    forgetting_warnings,
    would_pass_for_users_word,
)
from ghostpaw_codex.tools._guard_rows import show_written_guards
from ghostpaw_codex.tools._rows import RIVALS_SHOWN, belief_ref, format_differences, full_row
from ghostpaw_codex.tools._write_replies import (
    NEIGHBOURS_SHOWN,
    belief_write_reply,
    correction_reply,
    neighbour_row,
    privacy_warnings,
    settlement_steps,
)
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.messages import Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import (
    Envelope,
    Id,
    Instant,
    Scope,
    Sentence,
    Title,
    Tool,
    WriteReply,
    success,
    warning,
)
from ghostpaw_core.tools.envelope import Json

Private = Annotated[bool, "Not for the team. Default: as before"]

tool = Tool(
    "revise_belief",
    description="Change a belief, keeping its history. confirm: it held true again. correct: "
    "replace its claim, or only details. merge: join beliefIds into a new claim or successorId. "
    "forget: end its recall, optionally for successorId. restore: undo forget. defer: delay "
    "review. dispute: mark two as a conflict. pin: keep in every brief. share: with the team. "
    "accept_*, drop_lesson: only on the user's word.",
    when_to_use="Use instead of remembering a second version.",
    when_not_to_use="To erase, use retire_belief.",
    side_effects="destroys",
    selector="action",
    embeds=True,
)


@tool.action("confirm")
def confirm(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id | None = None,
    belief_ids: Annotated[list[Id] | None, "Also to confirm several"] = None,
    source: Source | None = None,
    provenance: Sentence | None = None,
) -> Envelope:
    ids = _collect_ids(belief_id, belief_ids)
    with atomic(db):
        confirmed = [
            write.confirm_belief(db, confirmed_id, source=source, provenance=provenance, now=now)
            for confirmed_id in ids
        ]
    if len(ids) > 1:
        return success(
            f"Confirmed {format_count(len(ids), 'belief')}.", entities=map(belief_ref, ids)
        )
    rivals = read.get_belief_detail(db, ids[0], now=now).conflicts_with
    return success(
        f"Confirmed belief {ids[0]}.",
        {"belief": full_row(confirmed[0]) | {"conflictsWith": rivals[:RIVALS_SHOWN] or None}},
        entities=[belief_ref(ids[0])],
    )


@tool.action("correct")
def correct(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    claim: Sentence | None = None,
    source: Source | None = None,
    category: Category | None = None,
    certainty: float | None = None,
    provenance: Sentence | None = None,
    cues: list[Title] | None = None,
    files: list[Title] | None = None,
    before: Annotated[list[Title] | str | None, "[] removes the guards"] = None,
    strict: bool | None = None,
    scope: Annotated[Scope | None, "Default: the belief's own"] = None,
    private: Private | None = None,
) -> Envelope:
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        cues=cues,
        files=files,
        before=before,
        strict=strict,
        private=private,
        scope=scope,
    )
    if claim is None and not drop_none_values(details):
        question = Message("correction_missing", "What is true instead?")
        raise ClarificationError(question, missing=["claim"])
    reply = WriteReply(db)
    is_source_assumed = not source and would_pass_for_users_word(db, belief_id, claim, now)
    if is_source_assumed:
        details["source"] = "observed"
    written = write.correct_and_compare(db, belief_id, claim, now=now, **details)
    if is_source_assumed:
        reply.warnings.append(assumed_source_warning(written.belief))
    reply.warnings += privacy_warnings(db, [written.belief])
    show_written_guards(db, reply, written.belief.id)
    summary = f"Corrected belief {belief_id}; its successor is {written.belief.id}."
    return correction_reply(reply, written, belief_id, summary)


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
    certainty: float | None = None,
    provenance: Sentence | None = None,
    scope: Scope | None = None,
    private: Private | None = None,
) -> Envelope:
    reply = WriteReply(db)
    ids = _collect_ids(belief_id, belief_ids)
    details = Details(
        source=source,
        category=category,
        certainty=certainty,
        provenance=provenance,
        scope=scope,
        private=private,
    )
    written = write.merge_and_compare(db, ids, claim, successor_id=successor_id, now=now, **details)
    reply.warnings += privacy_warnings(db, [written.belief])
    show_written_guards(db, reply, written.belief.id)
    return belief_write_reply(reply, written, f"Merged into belief {written.belief.id}.", ended=ids)


@tool.action("forget")
def forget(
    db: sqlite3.Connection, now: datetime, *, belief_id: Id, successor_id: Id | None = None
) -> Envelope:
    reply = WriteReply(db)
    with atomic(db):
        belief: Belief = read.get_belief_detail(db, belief_id, now=now)
        was_pinned = belief.pinned
        if belief.is_active or belief.superseded_by != successor_id:
            displaced_ids = list_displaced_ids(db, belief_id)
            belief = write.forget_belief(db, belief_id, successor_id=successor_id, now=now)
            if successor_id is None:
                reply.warnings += forgetting_warnings(db, belief, displaced_ids)
    pin_note = ""
    if reply.has_changed and successor_id:
        successor = read.get_belief_detail(db, successor_id)
        reply.warnings += _unseen_successor_warnings(db, belief, successor)
        if was_pinned:
            pin_note = _describe_passed_pin(db, successor)
            reply.warnings += privacy_warnings(db, [successor])
    favour = f" in favour of {successor_id}" if successor_id else ""
    template = "Forgot belief {id}{favour}; restore undoes this.{pin}"
    summary = Message("belief_forgotten", template, id=belief_id, favour=favour, pin=pin_note)
    return _reply_with_belief(
        reply, belief, summary, f"Belief {belief_id} was {belief.status} already."
    )


@tool.action("defer")
def defer(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Id,
    deferred_until: Annotated[Instant | None, "ISO time; null ends a deferral"],
) -> Envelope:
    reply = WriteReply(db)
    belief = write.defer_belief(db, belief_id, deferred_until, now=now)
    if deferred_until:
        template = "The review of belief {id} is deferred until {until}."
        until = clock.time_in_message(deferred_until)
        summary: str = Message("belief_deferred", template, id=belief_id, until=until)
    else:
        summary = f"The review of belief {belief_id} is not deferred."
    return _reply_with_belief(reply, belief, summary, summary)


@tool.action("restore")
def restore(db: sqlite3.Connection, now: datetime, *, belief_id: Id) -> Envelope:
    reply = WriteReply(db)
    written = write.restore_and_compare(db, belief_id, now=now)
    unchanged = f"Belief {belief_id} is active already."
    return belief_write_reply(reply, written, f"Restored belief {belief_id}.", unchanged)


@tool.action("dispute")
def dispute(
    db: sqlite3.Connection, now: datetime, *, belief_ids: list[Id], belief_id: Id | None = None
) -> Envelope:
    reply = WriteReply(db)
    ids = _collect_ids(belief_id, belief_ids)
    if len(ids) != 2:
        raise limits.invalid_field("beliefIds", "must name two different beliefs")
    conflict = write.dispute_beliefs(db, *ids, now=now)
    # Leave out the last step, which suggests dismissing the pair that was just disputed.
    reply.next += settlement_steps("possible_conflict", conflict.older, conflict.newer)[:-1]
    pair = f"Beliefs {conflict.older.id} and {conflict.newer.id} are marked as a conflict"
    data = {"differs": format_differences(conflict.diff)}
    return reply.build_envelope(f"{pair}.", f"{pair} already.", map(belief_ref, ids), data)


@tool.action("pin", "unpin")
def pin(
    db: sqlite3.Connection, now: datetime, *, action: Literal["pin", "unpin"], belief_id: Id
) -> Envelope:
    reply = WriteReply(db)
    if action == "pin":
        belief = write.pin_belief(db, belief_id, now=now)
        state = f"Belief {belief_id} is pinned"
        reply.warnings += privacy_warnings(db, [belief])
    else:
        belief = write.unpin_belief(db, belief_id, now=now)
        state = f"Belief {belief_id} is not pinned"
    return _reply_with_belief(reply, belief, f"{state}.", f"{state} already.")


@tool.action("share", "unshare")
def share(
    db: sqlite3.Connection,
    now: datetime,
    *,
    action: Literal["share", "unshare"],
    belief_id: Id | None = None,
    belief_ids: list[Id] | None = None,
) -> Envelope:
    reply = WriteReply(db)
    ids = _collect_ids(belief_id, belief_ids)
    with atomic(db):
        if action == "share":
            beliefs = [write.share_belief(db, shared_id, now=now) for shared_id in ids]
            state = "shared"
        else:
            beliefs = [write.unshare_belief(db, private_id, now=now) for private_id in ids]
            state = "private"
    subject = f"Belief {ids[0]} is"
    if len(ids) > 1:
        subject = f"{format_count(len(ids), 'belief')} are"
    else:
        reply.data["belief"] = full_row(beliefs[0])
    summary = f"{subject} {state}.{_describe_effect_on_team(db, beliefs)}"
    return reply.build_envelope(summary, f"{subject} {state} already.", map(belief_ref, ids))


@tool.action("move")
def move(db: sqlite3.Connection, now: datetime, *, belief_id: Id, scope: Scope) -> Envelope:
    reply = WriteReply(db)
    belief = write.move_belief(db, belief_id, scope, now=now)
    near = read.list_belief_proximity(db, belief_id, scope=scope, limit=NEIGHBOURS_SHOWN, now=now)
    reply.data["proximity"] = [neighbour_row(belief, neighbour) for neighbour in near]
    project = scopes.display_name(db, belief.scope)
    reply.warnings += privacy_warnings(db, [belief])
    summary = f"Moved belief {belief_id} to {project}, with its history."
    return _reply_with_belief(
        reply, belief, summary, f"Belief {belief_id} is in {project} already."
    )


@tool.action("accept_guard")
def accept_guard(db: sqlite3.Connection, now: datetime, *, belief_id: Id) -> Envelope:
    reply = WriteReply(db)
    write.accept_guards(db, belief_id, now=now)
    show_written_guards(db, reply, belief_id)
    belief = read.get_belief_detail(db, belief_id, now=now)
    state = f"The guards of belief {belief_id} are accepted"
    return _reply_with_belief(reply, belief, f"{state}.", f"{state} already.")


@tool.action("accept_lesson")
def accept_lesson(
    db: sqlite3.Connection,
    now: datetime,
    *,
    lesson_id: Id,
    claim: Sentence | None = None,
    scope: Scope | None = None,
) -> Envelope:
    from ghostpaw_codex._lessons.listing import check_agent_access
    from ghostpaw_codex.tools._lesson_replies import build_accepted_reply

    check_agent_access(db, lesson_id, scope, now)
    lesson = write.accept_lesson(db, lesson_id, text=claim, scope=scope, now=now)
    return build_accepted_reply(db, lesson, now)


@tool.action("drop_lesson")
def drop_lesson(
    db: sqlite3.Connection, now: datetime, *, lesson_id: Id, scope: Scope | None = None
) -> Envelope:
    from ghostpaw_codex._lessons.listing import check_agent_access
    from ghostpaw_codex.tools._lesson_replies import build_dropped_reply

    check_agent_access(db, lesson_id, scope, now)
    return build_dropped_reply(write.drop_lesson(db, lesson_id, scope=scope, now=now))


def _describe_effect_on_team(db: sqlite3.Connection, beliefs: list[Belief]) -> str:
    """A further sentence for beliefs that were all just shared, or all made private."""
    scopes_with_team = sharing.scopes_with_team(db)
    team_beliefs = [belief for belief in beliefs if belief.scope in scopes_with_team]
    if beliefs[0].private:
        if team_beliefs:
            return " Teammates keep what was synced before."
        return ""
    if any(belief.scope is None for belief in beliefs):
        return " No team gets a global belief: move it to the project."
    if any(belief.pinned for belief in team_beliefs):
        return " The team gets the pin too."
    return ""


def _describe_passed_pin(db: sqlite3.Connection, successor: Belief) -> str:
    if not successor.private:
        return f" Belief {successor.id} has its pin."
    effect = _describe_effect_on_team(db, [successor])
    return f" Belief {successor.id} has its pin, and is private.{effect}"


def _unseen_successor_warnings(
    db: sqlite3.Connection, belief: Belief, successor: Belief
) -> list[Json]:
    """Warn if some who saw the forgotten belief can't see its successor."""
    if not read.may_replace(successor, belief):
        who = "Projects that"
    elif successor.private and not belief.private and belief.scope in sharing.scopes_with_team(db):
        who = "Teammates who"
    else:
        return []
    message = f"{who} saw belief {belief.id} can't see {successor.id}, so they have neither."
    return [warning("successor_not_shared", message)]


def _collect_ids(belief_id: int | None, belief_ids: list[int] | None) -> list[int]:
    """The distinct ids in both fields. There must be at least one."""
    ids = list(belief_ids or [])
    if belief_id:
        ids.insert(0, belief_id)
    if not ids:
        raise ClarificationError("Which belief?", missing=["beliefId"])
    return list(dict.fromkeys(ids))


def _reply_with_belief(reply: WriteReply, belief: Belief, summary: str, unchanged: str) -> Envelope:
    return reply.build_envelope(
        summary, unchanged, [belief_ref(belief.id)], {"belief": full_row(belief)}
    )
