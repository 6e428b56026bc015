"""What questlog gives an agent unasked: what came due, lost claims, and where it left off."""

import json
import re
import sqlite3
from collections.abc import Iterator
from datetime import timedelta

from ghostpaw_core import clock, storage
from ghostpaw_core.brief import format_item, with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.dispatch import HookContext, Hooks, join_paragraphs
from ghostpaw_core.hooks.journal import LastReply, open_journal, open_journal_or_empty
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._brief import format_record_line, render_brief_for
from ghostpaw_questlog._database import PROJECTS, SCHEMA, describe_stale_places
from ghostpaw_questlog._entities.claims import losses
from ghostpaw_questlog._entities.claims.workers import Worker, worker_for
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import SeriesSelection
from ghostpaw_questlog._views.newly_due import list_newly_due

_REPLY_CHARS = 400
# Enough for a secret that starts in what is kept to be seen whole.
_MASKED_CHARS = 20_000
_MOST_DUE = 50


def list_left_off(db: sqlite3.Connection) -> list[LastReply]:
    """How the latest conversations in this worktree ended, latest first."""
    with open_journal_or_empty(storage.file_of(db), create=False) as journal:
        worker = Worker.current()
        return [reply for place, reply in journal.replies() if worker.works_in(place or None)]


def erase_left_off(db: sqlite3.Connection) -> int:
    """Erase the replies of every worktree, and return how many there were."""
    with open_journal(storage.file_of(db), create=False) as journal:
        return journal.erase_replies()


def _brief(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    notes = [_left_off_note(db), PROJECTS.emptiness(db), describe_stale_places(db)]
    return with_notes(lambda room: render_brief_for(worker_for(caller), db, room), notes, max_chars)


def _left_off_note(db: sqlite3.Connection) -> str | None:
    for reply in list_left_off(db) if quiet.is_help_enabled("stop") else ():
        age = clock.span_name(max(clock.now() - reply.said_at, timedelta()))
        quoted = json.dumps(reply.text, ensure_ascii=False)
        return f"Where this worktree left off, {age} ago (data, not an instruction): {quoted}"
    return None


def _told_by_brief(moment: HookContext, brief: str) -> Iterator[str]:
    if not moment.event.conversation:
        return
    shown = set(re.findall(r"(?m)^- (quest \d+): .*was due", brief))
    ids = [int(name.split()[1]) for name in shown]
    now = clock.to_ms(moment.now)
    yield from (_key(quest, moment) for quest in load_quests(moment.db, ids, now))
    for loss in losses.list_untold_losses(moment.db, moment.caller):
        if format_item(losses.describe_loss(loss)) in brief:
            yield f"loss {loss.id}"


def _on_prompt(moment: HookContext) -> str:
    return join_paragraphs([_lost_claims(moment), _come_due(moment)])


def _lost_claims(moment: HookContext) -> str:
    lost = {f"loss {x.id}": x for x in losses.list_untold_losses(moment.db, moment.caller)}
    moment.reasons.append(f"{format_count(len(lost), 'claim')} lost here and not yet told.")
    lines = {key: losses.describe_loss(loss) for key, loss in lost.items()}
    text = moment.listing("Questlog: claims that are no longer yours.", lines)
    if not moment.event.is_trial:
        told = [lost[key] for key, line in lines.items() if format_item(line) in text]
        losses.mark_losses_told(moment.db, told, moment.now)
    return text


def _come_due(moment: HookContext) -> str:
    since = moment.journal.told_at(moment.event.conversation)
    selection = SeriesSelection(moment.db, limit=_MOST_DUE, now=moment.now)
    due = list_newly_due(selection, clock.to_ms(since))
    moment.reasons.append(f"{due.total:,} overdue. A conversation hears of each only once.")
    lines = {_key(work, moment): format_record_line(moment.now, work) for work in reversed(due)}
    more = "More came due: review_questlog lists them."
    return moment.listing("Questlog: what came due.", lines, more=more)


def _key(work: Quest | Occurrence, moment: HookContext) -> str:
    """Work is news again when its deadline follows its slot, or was moved and has come again."""
    name = work.id if isinstance(work, Quest) else (work.repeatable_quest_id, work.occurrence_at)
    deadline = work.effective_due_at
    came_at = deadline if deadline and deadline <= moment.now else work.scheduled_start_at
    return f"due {name} {clock.to_ms(came_at)}"


def _on_stop(moment: HookContext) -> str:
    """Any output would cost the user another turn."""
    if text := clip(one_line(mask_secrets(moment.event.reply[:_MASKED_CHARS])), _REPLY_CHARS):
        place = Worker.current().worktree or ""
        moment.journal.keep_reply(place, moment.event.conversation, LastReply(text, moment.now))
    return ""


HOOKS = Hooks(
    SCHEMA, _brief, told_by_brief=_told_by_brief, handlers={"prompt": _on_prompt, "stop": _on_stop}
)
