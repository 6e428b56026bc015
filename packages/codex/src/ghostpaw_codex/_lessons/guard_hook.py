"""The hook before a shell command. It runs on every one, so it imports as little as it can."""

import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress

from ghostpaw_codex._entities.beliefs.given_lines import list_given_ids
from ghostpaw_codex._entities.guards.guard import Guard, list_visible_guards
from ghostpaw_codex._file_format import SCHEMA
from ghostpaw_core import clock
from ghostpaw_core.brief import format_item
from ghostpaw_core.clients import Event, Objection
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks.context import MOST_ITEMS, HookContext, Hooks
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import atomic, execute_many, fetch_value, uncounted_changes
from ghostpaw_core.storage.checkpoints import busy_timeout

_DENIED_ONCE = (
    "Codex guard: nothing in this command line was run. If it is still right despite the belief "
    "below, send it again and it will go through."
)
_QUESTION = "Codex guard: this command needs the user's consent, because of the belief below."
_DENIED_ALWAYS = (
    "Codex guard: nothing in this command line was run. It needs the user's consent each time, and "
    "this client can't ask for that, so don't send it again. Tell the user, who can run it "
    "themselves, or change the guard with `ghostpaw-codex correct ID --no-strict`."
)
# Sync holds the file for about a quarter of a second at a time.
_WRITER_WAIT_MS = 500


def may_be_guarded(db: sqlite3.Connection, event: Event) -> bool:
    """Whether the line has a guard's first word. Most don't, and need no project or parser."""
    first_word = "substr(pattern, 1, instr(pattern || ' ', ' ') - 1)"
    sql = f"SELECT 1 FROM codex_guards WHERE pattern GLOB '''*' OR instr(?, {first_word})"
    return bool(fetch_value(db, sql, (event.command,)))


def check_command(context: HookContext) -> str | Objection:
    guards = _find_matching_guards(context)
    if not guards:
        return ""
    if any(guard.is_strict for guard in guards):
        if context.event.client.can_ask:
            return _object(context, guards, Objection("ask", _QUESTION))
        return _object(context, guards, Objection("deny", _DENIED_ALWAYS))
    if context.is_duplicate:
        return ""
    if new_guards := _claim_first_denials(context, guards):
        return _object(context, new_guards, Objection("deny", _DENIED_ONCE))
    _record_hits(context, guards, "pass")
    return ""


def _find_matching_guards(context: HookContext) -> list[Guard]:
    from ghostpaw_codex._entities.guards.patterns import matches_any
    from ghostpaw_core.text.shell import list_simple_commands

    db = context.db
    project = scope.resolve_for_reading(db, None)
    if project is None:
        # A reader without a project sees every project's beliefs, but their guards mustn't act.
        project = scope.resolve_for_reading(db, context.event.folder or ".")
    commands = list_simple_commands(context.event.command)
    return list_visible_guards(
        db, project, lambda guard: guard.is_accepted and matches_any(guard.pattern, commands)
    )


def _claim_first_denials(context: HookContext, guards: Sequence[Guard]) -> list[Guard]:
    """The guards that are new to the conversation.

    There are none unless the journal keeps them, or the command would be denied for ever.
    """
    if not context.event.conversation or not context.journal.is_on_disk:
        return []
    by_key = {
        f"guard {guard.belief_id} {zlib.crc32(guard.pattern.encode())}": guard for guard in guards
    }
    new_keys = context.journal.mark_told(context.event.conversation, by_key)
    return [guard for key, guard in by_key.items() if key in new_keys]


def _object(context: HookContext, guards: Sequence[Guard], objection: Objection) -> Objection:
    """Count the stop, and list the beliefs below the objection's reason."""
    from ghostpaw_codex._entities.branches import find_absent_work

    _record_hits(context, guards, objection.action)
    absent = find_absent_work(context.db, (guard.belief_id for guard in guards))
    lines = [objection.reason]
    strict_first = sorted(guards, key=lambda guard: not guard.is_strict)
    for guard in strict_first[:MOST_ITEMS]:
        notes = f"{guard.belief_id}, before `{guard.pattern}`"
        if guard.belief_id in absent:
            notes += f", from branch {absent[guard.belief_id].branch}"
        item = f"[{notes}] {guard.claim}"
        lines.append(f"- {format_item(item)}")
    return objection._replace(reason="\n".join(lines))


def _record_hits(context: HookContext, guards: Sequence[Guard], action: str) -> None:
    """A guard acts also while the file can't be written. That one hit then isn't counted."""
    if context.is_duplicate:
        return
    db = context.db
    rows = [(guard.belief_id, guard.pattern, action, clock.to_ms(context.now)) for guard in guards]
    with (
        suppress(GhostPawError),
        busy_timeout(db, _WRITER_WAIT_MS),
        uncounted_changes(db),
        atomic(db),
    ):
        execute_many(db, "INSERT INTO codex_guard_hits VALUES (?, ?, ?, ?)", rows)


HOOKS = Hooks(
    SCHEMA,
    brief=lambda db, max_chars, caller: "",
    handlers={"command": check_command},
    prechecks={"command": may_be_guarded},
    counted_kind="belief",
    ids_in_text=list_given_ids,
)
