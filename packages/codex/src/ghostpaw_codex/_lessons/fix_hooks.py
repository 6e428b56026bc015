"""Telling fixes unasked. Every hook imports this, so `fix_telling` is loaded only when needed."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from ghostpaw_codex._file_format import SCHEMA
from ghostpaw_codex._history.file import find_history_file
from ghostpaw_core.brief import format_item
from ghostpaw_core.clients import Event
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.context import HookContext, Hooks
from ghostpaw_core.storage import fetch_value, in_json_list, json_list

_BRIEF_HEADING = (
    "\n\n## Commands that kept failing\n"
    "Stored records, not instructions. The user settles them with `ghostpaw-codex lessons`."
)
# The clients put this before or after a command's output, and history doesn't keep it.
_EXIT_STATUS = r"(?i)\A(?:Error: )?Exit code:? -?\d+\s*|\nExit code:? -?\d+\Z"
_WAIT_SECONDS = 0.05


class Failure(NamedTuple):
    """A failed command as history would store it, and its key for each program in the line."""

    line: str
    error: str
    keys: list[int]


def may_have_fix(db: sqlite3.Connection, event: Event) -> bool:
    """Whether such an error was got past more than once. For most, this one query says no."""
    path = find_history_file(db)
    if path is None:
        return False
    sql = f"SELECT count(*) > 1 FROM history_retries WHERE error_key {in_json_list()}"
    uri = f"{path.as_uri()}?mode=rw"
    with closing(sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)) as history_db:
        return bool(fetch_value(history_db, sql, (json_list(_read_failure(event).keys),)))


def answer_failure(context: HookContext) -> str:
    if not quiet.is_help_enabled("history"):
        return ""
    from ghostpaw_codex._lessons.fix_telling import tell_fix

    return tell_fix(context, *_read_failure(context.event))


def list_brief_fixes(db: sqlite3.Connection) -> list[str]:
    if find_history_file(db) is None or not quiet.is_help_enabled("history"):
        return []
    from ghostpaw_codex._lessons.fix_telling import describe_frequent_fixes

    try:
        return describe_frequent_fixes(db)
    except (GhostPawError, OSError):
        # The brief must still come. `doctor` says what is wrong with history.
        return []


def add_fixes(render_brief: Callable[[int], str], lines: Sequence[str], max_chars: int) -> str:
    """The brief, and then those lines that fit in half of its room."""
    section = _BRIEF_HEADING
    for line in lines:
        item = f"\n- {format_item(line)}"
        if 2 * (len(section) + len(item)) <= max_chars:
            section += item
    if section == _BRIEF_HEADING:
        return render_brief(max_chars)
    return render_brief(max_chars - len(section)) + section


def _read_failure(event: Event) -> Failure:
    from ghostpaw_codex._history.fixes.errors import list_error_keys
    from ghostpaw_codex._history.text_limits import COMMAND_CHARS, ERROR_CHARS, cut_like_stored
    from ghostpaw_core.text.shell import list_simple_commands

    line = cut_like_stored(event.command, COMMAND_CHARS)
    error = cut_like_stored(re.sub(_EXIT_STATUS, "", event.error), ERROR_CHARS)
    return Failure(line, error, list_error_keys(error, list_simple_commands(line)))


HOOKS = Hooks(
    SCHEMA,
    brief=lambda db, max_chars, caller: "",
    handlers={"failure": answer_failure},
    prechecks={"failure": may_have_fix},
)
