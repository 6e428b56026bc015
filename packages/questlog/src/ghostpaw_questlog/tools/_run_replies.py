"""What run_quest adds to a reply unasked: notes, like outcomes, and why nothing was claimed."""

from datetime import datetime
from sqlite3 import Connection
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.hooks import quiet
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import Envelope, no_op, suggest
from ghostpaw_questlog import read
from ghostpaw_questlog._changes.next_quest import count_passed_over
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog.tools._replies import RecordReply
from ghostpaw_questlog.tools._rows import claim_fields, fit_rows, mention_quest, note_rows

_NOTE_CHARS = 600
_OUTCOME_CHARS = 240
_CLAIMS_SHOWN = 10
_KEEP_WHAT_WAS_LEARNED = "If this taught you something that outlasts it, keep that in your memory."


def reply_to_start(
    db: Connection, now: datetime, reply: RecordReply, quest: Quest, did: str
) -> Envelope:
    """All that the new holder needs to begin, or to carry on where another stopped."""
    if quest.objective != quest.title:
        reply.data["objective"] = clip(quest.objective, limits.SENTENCE)
    if quest.claim and quest.claim.last_note:
        notes = read.get_quest_detail(db, quest.id, now=now).notes[::-1]
        rows = note_rows(notes, lambda text: clip(text, _NOTE_CHARS))
        reply.data |= fit_rows("notes", rows, len(notes))
    if reply.changed:
        _add_similar(db, now, reply, quest)
    was_held = quest.claim and quest.claim.claimed_at != quest.started_at
    return reply.to_envelope(quest, "Took over" if was_held else did)


def add_advice_after_finish(
    db: Connection, now: datetime, reply: RecordReply, quest: Quest
) -> None:
    _add_similar(db, now, reply, quest)
    if quiet.is_help_enabled("learned"):
        reply.data["reminder"] = _KEEP_WHAT_WAS_LEARNED


def reply_to_empty_claim(
    db: Connection, now: datetime, assignee: str | None, filters: dict[str, Any]
) -> Envelope:
    passed_over = count_passed_over(db, assignee=assignee, now=now, **filters)._asdict()
    held = read.list_in_progress_quests(db, limit=_CLAIMS_SHOWN, now=now, **filters)
    counts = passed_over | {"in_progress": held.total}
    why = "".join(
        f"; {count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count
    )
    claims = (
        mention_quest(one) | {"assignee": one.assignee} | claim_fields(one, now) for one in held
    )
    step = suggest("review_questlog", "See what is waiting, and why.", {"view": "quests.active"})
    data = fit_rows("claims", claims, held.total)
    return no_op(f"No quest is available to claim{why}.", data, next=[step])


def _add_similar(db: Connection, now: datetime, reply: RecordReply, quest: Quest) -> None:
    if quiet.is_help_enabled("similar"):
        reply.data["similar"] = [
            mention_quest(other)
            | {"outcome": clip(mask_secrets(other.outcome or ""), _OUTCOME_CHARS)}
            for other in read.list_similar_quests(db, quest.id, now=now)
        ] or None
