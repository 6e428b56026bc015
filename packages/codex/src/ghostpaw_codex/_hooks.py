"""What codex gives an agent unasked: the beliefs that bear on a prompt, a file or a subagent."""

import sqlite3
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._database import PROJECTS, SCHEMA, describe_stale_sync
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.given_lines import list_given_ids
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, list_pinned
from ghostpaw_codex._history.background import start_update_process
from ghostpaw_codex._history.offer import claim_offer
from ghostpaw_codex._history.recap_hooks import add_recap, render_recap_for_prompt
from ghostpaw_codex._lessons.fix_hooks import (
    add_fixes,
    answer_failure,
    list_brief_fixes,
    may_have_fix,
)
from ghostpaw_codex._lessons.guard_hook import check_command, may_be_guarded
from ghostpaw_codex._views.recall.belief_lines import format_belief_line
from ghostpaw_codex._views.recall.for_file import list_file_beliefs
from ghostpaw_codex._views.recall.hook_lines import keys_in_brief, lines_by_key
from ghostpaw_codex._views.recall.loaded_lines import find_loaded_beliefs
from ghostpaw_core.brief import DEFAULT_CHARS, with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks.context import (
    MOST_CHARS,
    HookContext,
    Hooks,
    join_nonempty_lines,
)
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_value, file_of
from ghostpaw_core.text import clip

_REMEMBER = "Codex: if this is meant to last, keep it with remember_belief."
_MORE = "search_codex finds more."
_MOST_BELIEFS_READ = 100
_MOST_PER_PROMPT = 3
# More than a prompt gets, as the client may have loaded the nearest.
_MOST_MATCHES = 8
# In one conversation: for one file, however often it is read, and for all files together.
_MOST_PER_FILE = 5
_MOST_FOR_ALL_FILES = 20
_TRIAL_LINE_CHARS = 90


def _render_whole_brief(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    fixes = list_brief_fixes(db)
    return add_fixes(lambda room: _render_brief_with_notes(db, room, loaded={}), fixes, max_chars)


def _render_brief_for_client(context: HookContext, max_chars: int) -> str:
    fixes = list_brief_fixes(context.db)
    # Where no server runs, this is what reads transcripts before their client deletes them.
    start_update_process(file_of(context.db))
    loaded = find_loaded_beliefs(context.db, context.event)
    context.loaded_ids = loaded

    def render_beliefs(room: int) -> str:
        return _render_brief_with_notes(context.db, room, loaded)

    return add_recap(context, lambda room: add_fixes(render_beliefs, fixes, room), max_chars)


def _render_brief_with_notes(
    db: sqlite3.Connection, max_chars: int, loaded: Mapping[int, str]
) -> str:
    notes = [PROJECTS.describe_if_empty(db), describe_stale_sync(db)]
    notes.append(claim_offer(db, notes, max_chars))
    return with_notes(lambda room: render_brief(db, room, loaded=loaded), notes, max_chars)


def _on_prompt(context: HookContext) -> str:
    from ghostpaw_core.hooks.prompts import read_prompt, remind_of_lesson

    reading = read_prompt(context.event.prompt)
    beliefs = _find_relevant_beliefs(context, reading.sentences, reading.failure_lines)
    lines = lines_by_key(context, beliefs)
    reminder = remind_of_lesson(context, reading, _REMEMBER)
    room = MOST_CHARS - len(reminder) - 1
    listing = context.list_untold("Codex: beliefs that may bear on this.", lines, chars=room)
    return join_nonempty_lines([listing, reminder, render_recap_for_prompt(context)])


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

    matches = match_prompt(context.db, passages, _MOST_MATCHES)
    if not context.event.is_trial:
        matches = [match for match in matches if match.is_relevant]
    if not matches:
        return []
    beliefs = get_beliefs(context.db, [match.id for match in matches], context.now)
    loaded = find_loaded_beliefs(context.db, context.event)
    # Choose before dropping those already told, or weaker matches would replace them.
    chosen: list[Belief] = []
    for match in matches:
        # Another process may have erased it meanwhile.
        if match.id not in beliefs:
            continue
        reasons = [match.explanation, match.threshold.explanation]
        if match.is_relevant:
            if beliefs[match.id].has_left_file:
                reasons.append("left out: its file no longer has the line")
            elif match.id in loaded:
                reasons.append(f"left out: {context.event.client.title} loads {loaded[match.id]}")
            elif len(chosen) == _MOST_PER_PROMPT:
                reasons.append(f"left out: a prompt gets at most {_MOST_PER_PROMPT}")
            else:
                chosen.append(beliefs[match.id])
        if context.event.is_trial:
            line = format_belief_line(context.db, beliefs[match.id], changed=(), authors={})
            context.reasons.append(clip(line, _TRIAL_LINE_CHARS))
            context.reasons.extend(f"  {reason}" for reason in reasons)
    return chosen


def _on_file(context: HookContext) -> str:
    project = scope.working_folder(context.db, scope.current_scope(context.db))
    files = [
        _path_in_project(project, Path(context.event.folder, path)) for path in context.event.paths
    ]
    beliefs: list[Belief] = []
    for file in files:
        beliefs += list_file_beliefs(context.db, file, limit=_MOST_BELIEFS_READ, now=context.now)
    if not beliefs:
        return ""

    files_checksum = zlib.crc32(repr(sorted(files)).encode())
    file_slots = _free_slots(context, f"file {files_checksum}", _MOST_PER_FILE)
    conversation_slots = _free_slots(context, "files", _MOST_FOR_ALL_FILES)
    allowance = min(len(file_slots), len(conversation_slots))
    if not allowance:
        return ""
    lines = lines_by_key(context, _drop_loaded_and_left(context, beliefs))
    heading = "Codex: beliefs about this file."
    text = context.list_untold(heading, lines, items=allowance, more=_MORE)
    told_count = text.count("\n- ")
    context.mark_told([*file_slots[:told_count], *conversation_slots[:told_count]])
    return text


def _free_slots(context: HookContext, name: str, count: int) -> list[str]:
    """The journal counts toward a cap by keys: each belief that is given uses up one of them."""
    slots = [f"{name} slot {number}" for number in range(count)]
    return context.journal.filter_untold(context.event.conversation, slots)


def _on_subagent(context: HookContext) -> str:
    pinned = list_pinned(context.db, limit=_MOST_BELIEFS_READ, now=context.now)
    return context.list_untold(
        "Codex: the pinned beliefs.",
        lines_by_key(context, _drop_loaded_and_left(context, pinned)),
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


def _drop_loaded_and_left(context: HookContext, beliefs: Sequence[Belief]) -> list[Belief]:
    if not beliefs:
        return []
    loaded = find_loaded_beliefs(context.db, context.event)
    return [belief for belief in beliefs if not (belief.id in loaded or belief.has_left_file)]


HOOKS = Hooks(
    SCHEMA,
    _render_whole_brief,
    brief_for_client=_render_brief_for_client,
    keys_in_brief=keys_in_brief,
    counted_kind="belief",
    ids_in_text=list_given_ids,
    handlers={
        "prompt": _on_prompt,
        "file": _on_file,
        "subagent": _on_subagent,
        "command": check_command,
        "failure": answer_failure,
    },
    prechecks={"command": may_be_guarded, "failure": may_have_fix},
)
