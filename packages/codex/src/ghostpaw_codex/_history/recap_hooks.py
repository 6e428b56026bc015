"""Giving back what the person typed, after a compaction. History comes unasked only here."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ghostpaw_codex._history.file import find_history_file
from ghostpaw_core.brief import DEFAULT_CHARS
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.hooks import quiet
from ghostpaw_core.hooks.context import HookContext

if TYPE_CHECKING:
    from ghostpaw_codex._history.recap import Recap

_SEPARATOR = "\n\n"


def add_recap(context: HookContext, render_brief: Callable[[int], str], max_chars: int) -> str:
    """The brief. After a compaction, it gives up to half of its room for what was typed."""
    brief = render_brief(max_chars)
    if context.event.source != "compact":
        return brief
    recap = _read_recap(context)
    if recap is None:
        return brief
    from ghostpaw_codex._history.recap_text import render_recap

    room = max_chars - len(_SEPARATOR)
    text = render_recap(recap.texts, room - min(len(brief), max_chars // 2))
    if not text:
        return brief
    if len(brief) + len(text) > room:
        brief = render_brief(room - len(text))
    return brief + _SEPARATOR + text


def render_recap_for_prompt(context: HookContext) -> str:
    """For a client that asks for no brief after a compaction. Only its transcript shows one."""
    if context.event.client.starts_after_compaction:
        return ""
    recap = _read_recap(context)
    if recap is None or recap.compacted_at is None:
        return ""
    if not context.mark_told([f"recap {recap.compacted_at}"]):
        return ""
    from ghostpaw_codex._history.recap_text import render_recap

    earlier_texts = [typed for typed in recap.texts if typed.at <= recap.compacted_at]
    return render_recap(earlier_texts, DEFAULT_CHARS)


def _read_recap(context: HookContext) -> "Recap | None":
    session, _, subagent = context.event.conversation.partition("/")
    if not session or subagent or find_history_file(context.db) is None:
        return None
    if not quiet.is_help_enabled("history"):
        return None
    from ghostpaw_codex._history.recap import read_recap

    try:
        return read_recap(context.db, context.event.client, session, context.now)
    except (GhostPawError, OSError):
        # The brief must still come. `doctor` says what is wrong with history.
        return None
