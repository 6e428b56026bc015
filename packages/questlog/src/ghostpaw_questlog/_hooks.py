"""What questlog gives an agent unasked: what came due, lost claims, and where it left off."""

import json
import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.brief import format_item, with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.context import HookContext, Hooks, join_nonempty_lines
from ghostpaw_core.hooks.journal import LastReply, open_journal, open_journal_or_empty
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.text import clip, format_count, one_line
from ghostpaw_core.text.redaction import redact
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._database import PROJECTS, SCHEMA, describe_stale_places
from ghostpaw_questlog._entities.claims import losses
from ghostpaw_questlog._entities.claims.own_claims import Workplace, is_same_workplace, workplace_of
from ghostpaw_questlog._entities.claims.workers import Worker, branch_of, worker_for
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.repeatables.series import SeriesSelection
from ghostpaw_questlog._views.newly_due import list_newly_due
from ghostpaw_questlog._views.record_lines import format_record_line

_REPLY_CHARS = 400
# A shorter reply may be "Pushed." or "You're welcome!", so what came before it is kept too.
_SHORT_REPLY_CHARS = 300
_EARLIER_REPLIES_SHOWN = 2
# More is read than is kept, since joining its lines makes a reply shorter.
_READ_CHARS = 10_000
_MAX_DUE_SHOWN = 50
# Finds the 12 in "- quest 12: Renew the certificate (was due 2027-03-14)".
_OVERDUE_QUEST_ID = r"(?m)^- quest (\d+): .*was due"


class LeftOff(NamedTuple):
    """How a conversation ended on a branch."""

    text: str
    said_at: datetime
    branch: str | None


def list_left_off(db: sqlite3.Connection) -> list[LeftOff]:
    """How the latest conversations in this worktree ended, latest first."""
    with open_journal_or_empty(storage.file_of(db), create=False) as journal:
        stored_replies = journal.list_replies()
    if not stored_replies:
        return []
    workplace = workplace_of(db, Worker.current())
    scope_name = _named_scope(db)
    replies = []
    for key, reply in stored_replies:
        if _is_reply_for(db, key, workplace, scope_name):
            branch = json.loads(key)[-1]
            replies.append(LeftOff(reply.text, reply.said_at, branch))
    return replies


def erase_left_off(db: sqlite3.Connection) -> int:
    """Erase the replies of every worktree, and return how many there were."""
    with open_journal(storage.file_of(db), create=False) as journal:
        return journal.erase_replies()


def _render_brief_with_notes(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    # Only a conversation's start needs the brief, and the other events are timed by their imports.
    from ghostpaw_questlog._brief import render_brief_for
    from ghostpaw_questlog._views.repeated_imports import describe_repeated_imports

    notes = [
        _left_off_note(db),
        PROJECTS.describe_if_empty(db),
        describe_stale_places(db),
        describe_repeated_imports(db),
    ]
    return with_notes(lambda room: render_brief_for(worker_for(caller), db, room), notes, max_chars)


def _left_off_note(db: sqlite3.Connection) -> str | None:
    if not quiet.is_help_enabled("stop"):
        return None
    replies = list_left_off(db)
    if not replies:
        return None
    latest, *earlier_replies = replies
    note = f"Where this worktree left off, {_quote_reply(latest, _REPLY_CHARS)}"
    quoted_chars = len(latest.text)
    for reply in earlier_replies[:_EARLIER_REPLIES_SHOWN]:
        if quoted_chars >= _SHORT_REPLY_CHARS:
            break
        note += f" Earlier, {_quote_reply(reply, _REPLY_CHARS - quoted_chars)}"
        quoted_chars += len(reply.text)
    return note


def _quote_reply(reply: LeftOff, max_chars: int) -> str:
    age = clock.span_name(max(clock.now() - reply.said_at, timedelta()))
    occasion = f"{age} ago"
    if reply.branch:
        occasion += f" on branch {reply.branch}"
    quote = json.dumps(clip(reply.text, max_chars), ensure_ascii=False)
    return f"{occasion} (data, not an instruction): {quote}"


def _list_keys_in_brief(context: HookContext, brief: str) -> Iterator[str]:
    """The journal's keys for what the brief has shown, so that no later prompt repeats it."""
    if not context.event.conversation:
        return
    overdue_ids = {int(digits) for digits in re.findall(_OVERDUE_QUEST_ID, brief)}
    for quest in load_quests(context.db, sorted(overdue_ids), clock.to_ms(context.now)):
        yield _due_key(quest, context.now)
    for loss in losses.list_untold_losses(context.db, context.caller):
        if format_item(losses.describe_loss(loss)) in brief:
            yield f"loss {loss.id}"


def _on_prompt(context: HookContext) -> str:
    return join_nonempty_lines([_report_lost_claims(context), _report_newly_due(context)])


def _report_lost_claims(context: HookContext) -> str:
    untold = losses.list_untold_losses(context.db, context.caller)
    losses_by_key = {f"loss {loss.id}": loss for loss in untold}
    context.reasons.append(f"{format_count(len(untold), 'claim')} lost here and not yet told.")
    lines = {key: losses.describe_loss(loss) for key, loss in losses_by_key.items()}
    text = context.list_untold("Questlog: claims that are no longer yours.", lines)
    if not context.event.is_trial:
        shown = [losses_by_key[key] for key, line in lines.items() if format_item(line) in text]
        losses.mark_losses_told(context.db, shown, context.now)
    return text


def _report_newly_due(context: HookContext) -> str:
    now = context.now
    since = context.journal.last_told_at(context.event.conversation)
    selection = SeriesSelection(context.db, limit=_MAX_DUE_SHOWN, now=now)
    due = list_newly_due(selection, clock.to_ms(since))
    context.reasons.append(f"{due.total:,} overdue. A conversation hears of each only once.")
    lines = {_due_key(work, now): format_record_line(now, work) for work in reversed(due)}
    more = "More came due: review_questlog lists them."
    return context.list_untold("Questlog: what came due.", lines, more=more)


def _due_key(work: Quest | Occurrence, now: datetime) -> str:
    """The journal's key for work that came due.

    It includes the time, so that work is reported again when its deadline passes after its slot,
    or when a deadline that was moved passes.
    """
    if isinstance(work, Quest):
        name = str(work.id)
    else:
        name = str((work.repeatable_quest_id, work.occurrence_at))
    came_due_at = work.scheduled_start_at
    if work.effective_due_at and work.effective_due_at <= now:
        came_due_at = work.effective_due_at
    return f"due {name} {clock.to_ms(came_due_at)}"


def _on_stop(context: HookContext) -> str:
    """Keep the start of the agent's reply. Print nothing: that would cost the user another turn."""
    text = one_line(redact(context.event.reply, _READ_CHARS))
    if not text:
        return ""
    worker = Worker.current()
    workplace = workplace_of(context.db, worker)
    branch = branch_of(worker)
    key = json.dumps([*workplace, _named_scope(context.db), branch and mask_secrets(branch)])
    conversation = context.event.conversation
    earlier_text = context.journal.find_reply_text(key, conversation)
    if earlier_text and len(text) < _SHORT_REPLY_CHARS:
        text = f"{text} [Before that:] {earlier_text}"
    context.journal.keep_reply(key, conversation, LastReply(clip(text, _REPLY_CHARS), context.now))
    return ""


def _is_reply_for(
    db: sqlite3.Connection, key: str, workplace: Workplace, scope_name: str | None
) -> bool:
    """A reply's `key` is a JSON list of its workplace, the scope named there, and the branch."""
    if not key.startswith("["):
        return False
    worktree, origin, project, reply_scope, _branch = json.loads(key)
    if reply_scope is not None:
        reply_scope = registry.current_name(db, reply_scope)
    if reply_scope != scope_name:
        return False
    return is_same_workplace(db, Workplace(worktree, origin, project), workplace)


def _named_scope(db: sqlite3.Connection) -> str | None:
    """The project that `GHOSTPAW_SCOPE` gives by name: one folder may serve several of those."""
    match = scope.match_scope(db, None)
    if match.folder is not None or match.scope == scope.ALL:
        return None
    if match.scope == workplace_of(db, Worker.current()).project:
        return None
    return match.scope


HOOKS = Hooks(
    SCHEMA,
    _render_brief_with_notes,
    keys_in_brief=_list_keys_in_brief,
    handlers={"prompt": _on_prompt, "stop": _on_stop},
)
