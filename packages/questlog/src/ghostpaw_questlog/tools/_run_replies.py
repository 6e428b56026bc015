"""What run_quest adds to a reply unasked: notes, earlier outcomes, and why nothing was claimed."""

from datetime import datetime
from sqlite3 import Connection
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.hooks import quiet
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import Envelope, no_op, suggest
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._changes.next_quest import count_passed_over
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import list_resolved_prerequisites
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import claim_fields, fit_rows, mention_quest, note_rows

_NOTE_CHARS = 600
_OUTCOME_CHARS = 240
_CLAIMS_SHOWN = 10
_KEEP_WHAT_WAS_LEARNED = "If this taught you something that outlasts it, keep that in your memory."


def reply_to_start(
    db: Connection, now: datetime, reply: RecordReply, quest: Quest, verb: str
) -> Envelope:
    """All that the new holder needs to begin, or to carry on where another stopped."""
    if quest.objective != quest.title:
        reply.data["objective"] = clip(quest.objective, limits.SENTENCE)
    if quest.claim and quest.claim.last_note:
        notes = read.get_quest_detail(db, quest.id, now=now).notes[::-1]
        rows = note_rows(notes, lambda text: clip(text, _NOTE_CHARS))
        reply.data |= fit_rows("notes", rows, len(notes))
    reply.data |= _prerequisite_fields(db, now, quest)
    if reply.has_changed:
        _add_similar_outcomes(db, now, reply, quest)
    if quest.claim and quest.claim.claimed_at != quest.started_at:
        verb = "Took over"
    return reply.to_envelope(quest, verb)


def add_advice_after_finish(
    db: Connection, now: datetime, reply: RecordReply, quest: Quest
) -> None:
    _add_similar_outcomes(db, now, reply, quest)
    if quiet.is_help_enabled("learned"):
        reply.data["reminder"] = _KEEP_WHAT_WAS_LEARNED


def reply_to_empty_claim(
    db: Connection, now: datetime, assignee: str | None, filters: dict[str, Any]
) -> Envelope:
    in_progress = read.list_in_progress_quests(db, limit=_CLAIMS_SHOWN, now=now, **filters)
    counts = count_passed_over(db, assignee=assignee, now=now, **filters)._asdict()
    counts["in_progress"] = in_progress.total
    summary = "No quest is available to claim"
    for reason, count in counts.items():
        if count:
            summary += f"; {count:,} {reason.replace('_', ' ')}"
    claims = [
        mention_quest(quest) | {"assignee": quest.assignee} | claim_fields(quest, now)
        for quest in in_progress
    ]
    step = suggest("review_questlog", "See what is waiting, and why.", {"view": "quests.active"})
    return no_op(f"{summary}.", fit_rows("claims", claims, in_progress.total), next=[step])


def _prerequisite_fields(db: Connection, now: datetime, quest: Quest) -> Json:
    prerequisites = list_resolved_prerequisites(db, quest, clock.to_ms(now))
    rows = []
    for other in prerequisites:
        outcome = clip(mask_secrets(other.outcome or ""), _NOTE_CHARS)
        rows.append(mention_quest(other) | {"outcome": outcome, "branch": other.branch})
    return fit_rows("prerequisites", rows, len(rows))


def _add_similar_outcomes(db: Connection, now: datetime, reply: RecordReply, quest: Quest) -> None:
    if not quiet.is_help_enabled("similar"):
        return
    given_ids = {row["id"] for row in reply.data.get("prerequisites") or ()}
    rows = []
    for other in read.list_similar_quests(db, quest.id, now=now):
        if other.id in given_ids:
            continue
        outcome = clip(mask_secrets(other.outcome or ""), _OUTCOME_CHARS)
        rows.append(mention_quest(other) | {"outcome": outcome})
    reply.data["similar"] = rows or None
