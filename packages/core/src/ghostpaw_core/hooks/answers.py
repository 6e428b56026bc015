"""Answering an event, in a command or in the server. Whatever goes wrong, nothing is raised."""

import re
import sqlite3
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple

from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import (
    DEFAULT_CLIENT,
    Event,
    Objection,
    list_clients,
    load_client,
    read_event,
)
from ghostpaw_core.errors import GhostPawError, report_bug
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.context import HookContext, Hooks
from ghostpaw_core.hooks.counting import count_answer
from ghostpaw_core.hooks.journal import HookRun, open_journal_or_empty
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import file_of
from ghostpaw_core.storage.checkpoints import busy_timeout
from ghostpaw_core.storage.connection import opening_timeout
from ghostpaw_core.text import clip, one_line

# The server answers to this name, but doesn't list it, so it costs the model nothing.
HOOK_TOOL = "hook"

_FAILURE_CHARS = 1_000
_SEPARATOR = "\n\n"
# A server that starts with the conversation may still be creating or upgrading the file.
_START_WAIT_SECONDS = 1.0
_WAIT_SECONDS = 0.05
# For the answer of another installed hook. A brief gets longer, as it would come twice.
_OTHER_BRIEF_SECONDS = 4
_OTHER_HOOK_SECONDS = 2

OpenDatabase = Callable[[], AbstractContextManager[sqlite3.Connection]]


class HookSource(NamedTuple):
    """A product's hooks, and how to open its file."""

    hooks: Hooks
    open_db: OpenDatabase


def answer_event(hooks: Hooks, open_db: OpenDatabase, event: Event, caller: Caller) -> str:
    return answer_together(hooks.command, [HookSource(hooks, open_db)], event, caller)


def answer_call(hooks: Hooks, open_db: OpenDatabase, arguments: Mapping[str, Any]) -> str:
    return answer_call_together(hooks.command, [HookSource(hooks, open_db)], arguments)


def answer_call_together(
    program: str, sources: Sequence[HookSource], arguments: Mapping[str, Any]
) -> str:
    """Answer a call of the server's tool, whose arguments are the event's fields and its `kind`."""
    kind = str(arguments.get("kind"))
    sources = [source for source in sources if kind in source.hooks.handlers]
    if not sources:
        return ""
    event = read_event(load_client(DEFAULT_CLIENT), kind, arguments)
    return answer_together(program, sources, event, Caller.SERVER)


def answer_together(
    program: str, sources: Sequence[HookSource], event: Event, caller: Caller
) -> str:
    """What the client is to read from all these products, which is most often nothing."""
    if event.source in ("compact", "clear") and not quiet.is_help_enabled("start"):
        # No brief is wanted, but the journal must still forget what the conversation was told.
        event = event._replace(kind="compact")
    if _lacks_subject(event) or not quiet.is_help_enabled(event.kind):
        return ""
    # Each plugin has an environment of its own, so this tells all installed hooks apart.
    route = f"{program} {caller.name} {sys.prefix}"
    room = event.client.size_limit
    texts = {}
    # The shares follow the briefs' usual sizes. What one product leaves goes to those after it.
    waiting = sorted(sources, key=lambda source: source.hooks.brief_chars)
    while waiting:
        total_chars = sum(source.hooks.brief_chars for source in waiting)
        source = waiting.pop()
        share = room * source.hooks.brief_chars // total_chars
        answer = _ask_product(source, event, caller, route, share)
        if isinstance(answer, Objection):
            return format_reply(event, answer)
        if answer:
            texts[source.hooks.command] = answer
            room -= event.client.measure_text(_escape_wrapper_tags(answer) + _SEPARATOR)
    return format_reply(event, _SEPARATOR.join(texts[command] for command in sorted(texts)))


def _ask_product(
    source: HookSource, event: Event, caller: Caller, route: str, room: int
) -> str | Objection:
    hooks = source.hooks
    wait_seconds = _START_WAIT_SECONDS if event.kind == "start" else _WAIT_SECONDS
    try:
        with opening_timeout(wait_seconds), source.open_db() as db, busy_timeout(db, 0):
            precheck = hooks.prechecks.get(event.kind)
            if precheck and not precheck(db, event):
                return ""
            with open_journal_or_empty(file_of(db)) as journal:
                context = HookContext(db, event, journal, caller)
                context.room = room
                with _claim_event(context, route) as is_claimed:
                    context.is_duplicate = not is_claimed
                    if context.is_duplicate and event.kind != "command":
                        return ""
                    return _answer_and_record_run(hooks, context)
    except Exception as error:  # Whatever went wrong, the conversation must go on.
        return describe_failure(hooks.command, event, error)


def _claim_event(context: HookContext, route: str) -> AbstractContextManager[bool]:
    """Whether this hook is the one to answer. One for another project has its own answer."""
    event = context.event
    if not event.conversation:
        return nullcontext(True)
    project = scope.current_scope(context.db)
    subject = (project, event.source, event.prompt, event.paths, event.command, event.reply)
    key = f"{event.conversation} {event.kind} {zlib.crc32(ascii(subject).encode())}"
    wait_seconds = _OTHER_BRIEF_SECONDS if event.kind == "start" else _OTHER_HOOK_SECONDS
    return context.journal.arrival(key, route).claim(context.now, wait_seconds)


def describe_failure(command: str, event: Event, error: Exception) -> str:
    """Return a line that says why there is no brief. Other failures go to the client's log."""
    if isinstance(error, GhostPawError):
        cause = f"{error.message} {error.recovery}"
    else:
        cause = report_bug("The hook", error).message
    if event.kind == "start":
        return clip(one_line(f"{command} has no brief: {cause}"), _FAILURE_CHARS)
    print(f"{command} hook {event.kind}: {cause}", file=sys.stderr)
    return ""


def _lacks_subject(event: Event) -> bool:
    """A client may send these events for another tool, or after a command that worked."""
    if event.kind == "failure":
        return not (event.command and event.error)
    return event.kind == "command" and not event.command


def format_reply(event: Event, answer: str | Objection) -> str:
    if isinstance(answer, Objection):
        reason = _escape_wrapper_tags(answer.reason)
        return event.client.format_objection(answer._replace(reason=reason))
    if not answer:
        return ""
    return event.client.format_reply(event, _escape_wrapper_tags(answer))


def _escape_wrapper_tags(text: str) -> str:
    """Clients put a hook's text between tags, so stored text must neither close nor open one."""
    if "<" not in text:
        # This spares most hooks the import of every client.
        return text
    tags: list[str] = []
    for client in list_clients():
        tags.extend(client.wrapper_tags)
    start_of_tag = rf"(?i)<(?=\s*/?\s*(?:{'|'.join(tags)})\b)"
    return re.sub(start_of_tag, "&lt;", text)


def _answer_and_record_run(hooks: Hooks, context: HookContext) -> str | Objection:
    """The journal keeps each client's last run and its failure, for `doctor`."""
    event = context.event
    failure = None
    try:
        return _run_hook(hooks, context)
    except GhostPawError as error:
        failure = error.message
        raise
    except Exception as error:
        failure = type(error).__name__
        raise
    finally:
        with suppress(GhostPawError):
            context.journal.record_run(HookRun(event.client.name, event.kind, context.now, failure))


def _run_hook(hooks: Hooks, context: HookContext) -> str | Objection:
    """The text for the model, or the objection to a command."""
    event = context.event
    # Register the current project's folder now, as that can't be done inside a transaction.
    scope.current_scope(context.db)
    if event.kind == "compact" or (event.kind == "start" and event.source != "resume"):
        with suppress(GhostPawError):
            context.journal.forget_conversation(event.conversation, context.now)

    answer: str | Objection = ""
    if event.kind == "start":
        answer = _brief_within_limit(hooks, context)
        context.mark_told(hooks.keys_in_brief(context, answer))
    elif event.kind in hooks.handlers:
        answer = hooks.handlers[event.kind](context)
    count_answer(hooks, context, answer)

    if event.conversation:
        with suppress(GhostPawError):
            if event.kind in ("start", "prompt"):
                context.journal.set_last_told_at(event.conversation, context.now)
            else:
                # Only those two kinds tell what came due, so another must not move the time on.
                context.journal.add_conversation(event.conversation, context.now)
    return answer


def _brief_within_limit(hooks: Hooks, context: HookContext) -> str:
    """The product counts characters and the client other units, so ask for less until it fits."""
    max_chars = min(hooks.brief_chars, context.room - 1)
    while True:
        if hooks.brief_for_client:
            brief = hooks.brief_for_client(context, max_chars)
        else:
            brief = hooks.brief(context.db, max_chars, context.caller)
        if context.event.client.measure_text(_escape_wrapper_tags(brief)) < context.room:
            return brief
        max_chars = max_chars * 9 // 10
