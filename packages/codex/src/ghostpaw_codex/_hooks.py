"""What codex gives an agent unasked: the beliefs that bear on a prompt, a file or a subagent."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from ghostpaw_codex._brief import belief_line, render_brief
from ghostpaw_codex._database import PROJECTS, SCHEMA, describe_stale_sync
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, list_pinned
from ghostpaw_codex._entities.pairs.conflicts import rivals_of
from ghostpaw_codex._entities.ties.file_checks import find_changed_files
from ghostpaw_codex._views.recall.for_file import list_file_beliefs
from ghostpaw_core.brief import DEFAULT_CHARS, with_notes
from ghostpaw_core.caller import Caller
from ghostpaw_core.hooks.dispatch import MOST_CHARS, MOST_ITEMS, HookContext, Hooks, join_paragraphs
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.repository import checkout_of
from ghostpaw_core.storage import scalar, uids
from ghostpaw_core.text import clip

_REMEMBER = (
    "Codex: if this corrects you or gives a rule that lasts, keep it with remember_belief, "
    "or revise the belief that was wrong."
)
_MORE = "search_codex finds more."
_MOST_READ = 100
# A line of the brief that was cut shorter than this hasn't told its belief.
_TELLING_CHARS = 300


def _brief(db: sqlite3.Connection, max_chars: int, caller: Caller) -> str:
    notes = [PROJECTS.emptiness(db), describe_stale_sync(db)]
    return with_notes(lambda room: render_brief(db, room), notes, max_chars)


def _told_by_brief(_: HookContext, brief: str) -> Iterator[str]:
    for line in brief.splitlines():
        if line.startswith("- [") and (len(line) > _TELLING_CHARS or not line.endswith("…")):
            yield from re.findall(r"(?:^-| vs) \[(\d+)[],]", line)


def _on_prompt(moment: HookContext) -> str:
    from ghostpaw_core.hooks.prompts import read_prompt, remind_of_lesson

    reading = read_prompt(moment.event.prompt)
    lines = _lines(moment, _bearing_on(moment, reading.sentences, reading.complaints))
    cue = remind_of_lesson(moment, reading, _REMEMBER)
    heading, room = "Codex: beliefs that may bear on this.", MOST_CHARS - len(cue) - 1
    return join_paragraphs([moment.listing(heading, lines, chars=room), cue])


def _bearing_on(moment: HookContext, sentences: list[str], complaints: list[str]) -> list[Belief]:
    from ghostpaw_codex._views.recall.passages import topical_passages

    passages = topical_passages(sentences, complaints)
    if not passages or not scalar(moment.db, "SELECT 1 FROM codex_beliefs LIMIT 1"):
        moment.reasons.append("Nothing is remembered." if passages else "It names no topic.")
        return []
    from ghostpaw_codex._views.recall.prompt_matching import match_prompt

    # Lesser ones don't move up for those that were told already.
    nearest = match_prompt(moment.db, passages, MOST_ITEMS)
    weighed = [one for one in nearest if one.is_relevant or moment.event.is_trial]
    found = get_beliefs(moment.db, [one.id for one in weighed], moment.now)
    # Another process may have erased one meanwhile.
    pairs = [(one, found[one.id]) for one in weighed if one.id in found]
    for one, belief in pairs if moment.event.is_trial else ():
        moment.reasons += [clip(belief_line(moment.db, belief, (), {}), 90), f"  {one.explanation}"]
    return [belief for one, belief in pairs if one.is_relevant]


def _on_file(moment: HookContext) -> str:
    project = scope.working_folder(moment.db, scope.current(moment.db))
    files = (_within(project, Path(moment.event.folder, path)) for path in moment.event.paths)
    tied = [
        belief
        for file in files
        for belief in list_file_beliefs(moment.db, file, limit=_MOST_READ, now=moment.now)
    ]
    return moment.listing("Codex: beliefs about this file.", _lines(moment, tied), more=_MORE)


def _on_subagent(moment: HookContext) -> str:
    pinned = list_pinned(moment.db, limit=_MOST_READ, now=moment.now)
    return moment.listing(
        "Codex: the pinned beliefs.",
        _lines(moment, pinned),
        items=_MOST_READ,
        chars=DEFAULT_CHARS,
        more=_MORE,
    )


def _within(project: Path | None, file: Path) -> Path:
    """An agent may have moved on to another worktree of the project that it was started in."""
    own = project and checkout_of(project)
    found = own and file.is_absolute() and checkout_of(file.parent.resolve())
    if own and found and found.store == own.store:
        return (file.parent.resolve() / file.name).relative_to(found.top)
    return file


def _lines(moment: HookContext, beliefs: Sequence[Belief]) -> dict[str, str]:
    """By id, each with its doubts."""
    if not (ids := [belief.id for belief in beliefs]):
        return {}
    changed = find_changed_files(moment.db, ids)
    authors = uids.authors_of(moment.db, "belief", ids)
    rivals = rivals_of(moment.db, ids, scope.for_reading(moment.db, None), moment.now)
    return {
        str(one.id): belief_line(moment.db, one, changed, authors, rivals.get(one.id, ()))
        for one in beliefs
    }


HOOKS = Hooks(
    SCHEMA,
    _brief,
    told_by_brief=_told_by_brief,
    handlers={"prompt": _on_prompt, "file": _on_file, "subagent": _on_subagent},
)
