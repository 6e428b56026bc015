"""What codex gives an agent unasked: the beliefs that bear on a prompt, a file or a subagent."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from ghostpaw_codex._brief import format_belief_line, render_brief
from ghostpaw_codex._database import PROJECTS, SCHEMA, describe_stale_sync
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, list_pinned
from ghostpaw_codex._entities.pairs.conflicts import rivals_of
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_codex._views.recall.for_file import list_file_beliefs
from ghostpaw_core.brief import DEFAULT_CHARS, with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks.context import (
    MOST_CHARS,
    MOST_ITEMS,
    HookContext,
    Hooks,
    join_nonempty_lines,
)
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_value, uids
from ghostpaw_core.text import clip

_REMEMBER = (
    "Codex: if this corrects you or gives a rule that lasts, keep it with remember_belief, "
    "or revise the belief that was wrong."
)
_MORE = "search_codex finds more."
_MOST_BELIEFS_READ = 100
_TRIAL_LINE_CHARS = 90
# A belief whose line in the brief was cut shorter than this may be given again.
_ENOUGH_LINE_CHARS = 300
# The ids in "- [12, fading] A claim" and in "- [12] A claim vs [15] Another".
_ID_IN_BRIEF_LINE = r"(?:^-| vs) \[(\d+)[],]"


def _render_brief_with_notes(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    notes = [PROJECTS.describe_if_empty(db), describe_stale_sync(db)]
    return with_notes(lambda room: render_brief(db, room), notes, max_chars)


def _ids_in_brief(_: HookContext, brief: str) -> Iterator[str]:
    """The ids of the beliefs that the brief has given, and that the hooks needn't repeat."""
    for line in brief.splitlines():
        is_cut_short = line.endswith("…") and len(line) <= _ENOUGH_LINE_CHARS
        if line.startswith("- [") and not is_cut_short:
            yield from re.findall(_ID_IN_BRIEF_LINE, line)


def _on_prompt(context: HookContext) -> str:
    from ghostpaw_core.hooks.prompts import read_prompt, remind_of_lesson

    reading = read_prompt(context.event.prompt)
    beliefs = _find_relevant_beliefs(context, reading.sentences, reading.failure_lines)
    lines = _lines_by_id(context, beliefs)
    reminder = remind_of_lesson(context, reading, _REMEMBER)
    room = MOST_CHARS - len(reminder) - 1
    listing = context.list_untold("Codex: beliefs that may bear on this.", lines, chars=room)
    return join_nonempty_lines([listing, reminder])


def _find_relevant_beliefs(
    context: HookContext, sentences: list[str], failure_lines: list[str]
) -> list[Belief]:
    """The beliefs that bear on a prompt. A trial also records why each near one does or doesn't."""
    from ghostpaw_codex._views.recall.passages import topical_passages

    passages = topical_passages(sentences, failure_lines)
    if not passages:
        context.reasons.append("It names no topic.")
        return []
    if not fetch_value(context.db, "SELECT 1 FROM codex_beliefs LIMIT 1"):
        context.reasons.append("Nothing is remembered.")
        return []
    from ghostpaw_codex._views.recall.prompt_matching import match_prompt

    # Take the top few before dropping those already told, or weaker matches would replace them.
    matches = match_prompt(context.db, passages, MOST_ITEMS)
    if not context.event.is_trial:
        matches = [match for match in matches if match.is_relevant]
    beliefs = get_beliefs(context.db, [match.id for match in matches], context.now)
    # Another process may have erased one meanwhile.
    matches = [match for match in matches if match.id in beliefs]
    if context.event.is_trial:
        for match in matches:
            line = format_belief_line(context.db, beliefs[match.id], changed=(), authors={})
            context.reasons.append(clip(line, _TRIAL_LINE_CHARS))
            context.reasons.append(f"  {match.explanation}")
    return [beliefs[match.id] for match in matches if match.is_relevant]


def _on_file(context: HookContext) -> str:
    project = scope.working_folder(context.db, scope.current_scope(context.db))
    beliefs: list[Belief] = []
    for path in context.event.paths:
        file = _path_in_project(project, Path(context.event.folder, path))
        beliefs += list_file_beliefs(context.db, file, limit=_MOST_BELIEFS_READ, now=context.now)
    lines = _lines_by_id(context, beliefs)
    return context.list_untold("Codex: beliefs about this file.", lines, more=_MORE)


def _on_subagent(context: HookContext) -> str:
    pinned = list_pinned(context.db, limit=_MOST_BELIEFS_READ, now=context.now)
    return context.list_untold(
        "Codex: the pinned beliefs.",
        _lines_by_id(context, pinned),
        items=_MOST_BELIEFS_READ,
        chars=DEFAULT_CHARS,
        more=_MORE,
    )


def _path_in_project(project: Path | None, file: Path) -> Path:
    """The file's path from the top of its worktree, if that is of the project's repository.

    An agent may have moved on to another worktree than the one that it was started in.
    """
    if project is None or not file.is_absolute():
        return file
    project_checkout = checkout_of(project)
    if not project_checkout:
        return file
    folder = file.parent.resolve()
    file_checkout = checkout_of(folder)
    if not file_checkout or file_checkout.store != project_checkout.store:
        return file
    return (folder / file.name).relative_to(file_checkout.top)


def _lines_by_id(context: HookContext, beliefs: Sequence[Belief]) -> dict[str, str]:
    if not beliefs:
        return {}
    db = context.db
    ids = [belief.id for belief in beliefs]
    changed = find_changed_files(db, ids)
    authors = uids.authors_of(db, "belief", ids)
    rivals = rivals_of(db, ids, scope.resolve_for_reading(db, None), context.now)
    return {
        str(belief.id): format_belief_line(db, belief, changed, authors, rivals.get(belief.id, ()))
        for belief in beliefs
    }


HOOKS = Hooks(
    SCHEMA,
    _render_brief_with_notes,
    keys_in_brief=_ids_in_brief,
    handlers={"prompt": _on_prompt, "file": _on_file, "subagent": _on_subagent},
)
