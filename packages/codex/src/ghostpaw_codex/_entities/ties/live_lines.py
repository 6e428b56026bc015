"""How imported lines read now, in the worktree that the caller is in. This writes nothing."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._entities.ties.project_files import (
    FileContents,
    is_outside_project,
    line_marks,
    locate_file,
    read_contents,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list

if TYPE_CHECKING:
    from ghostpaw_codex._entities.statements.outline import Statement

# From the state that counts most, if several files had the line.
State = Literal["intact", "edited", "left"]
_STATES: tuple[State, ...] = ("intact", "edited", "left")


class LiveLine(NamedTuple):
    """`statement` is how the line reads now, with its `marks`, if that isn't its belief's claim."""

    path: str
    state: State
    statement: "Statement | None" = None
    marks: Sequence[str] = ()


class LiveLines(NamedTuple):
    """`by_id` has a line for each file of a belief, the one that counts first.

    A belief is missing if its file can't be looked at from here. `unimported` has, by path, the
    numbers of the lines that no belief stands for.
    """

    by_id: dict[int, list[LiveLine]]
    unimported: dict[str, list[int]]

    def line_of(self, belief_id: int) -> LiveLine | None:
        if belief_id not in self.by_id:
            return None
        return self.by_id[belief_id][0]

    def ids_in(self, *states: State) -> list[int]:
        return [belief_id for belief_id, lines in self.by_id.items() if lines[0].state in states]

    @property
    def ids_in_files(self) -> list[int]:
        return self.ids_in("intact", "edited")

    @property
    def new_wordings(self) -> dict[int, str]:
        """By id, how the lines read now that differ from their beliefs' claims."""
        return {
            belief_id: lines[0].statement.claim
            for belief_id, lines in self.by_id.items()
            if lines[0].statement
        }

    @property
    def outdated_ids(self) -> set[int]:
        """The beliefs whose stored wording doesn't hold here, so that their pairs don't either."""
        return set(self.ids_in("edited", "left"))


def read_live_lines(db: sqlite3.Connection, ids: Iterable[int]) -> LiveLines:
    return read_live_lines_where(db, f"b.id {in_json_list(':ids')}", {"ids": json_list(ids)})


def read_visible_lines(db: sqlite3.Connection, scope: str | None = None) -> LiveLines:
    return read_lines_in_scope(db, scopes.resolve_for_reading(db, scope))


def read_lines_in_scope(db: sqlite3.Connection, stored_scope: str | None) -> LiveLines:
    return read_live_lines_where(db, scopes.visible_sql("b.scope"), {"scope": stored_scope})


def read_live_lines_where(
    db: sqlite3.Connection, condition: str, params: Mapping[str, object]
) -> LiveLines:
    """The lines of the active, imported beliefs `b` that meet the condition."""
    sql = f"""SELECT b.id, b.scope, t.path, t.marks
        FROM codex_ties t CROSS JOIN codex_beliefs b ON b.id = t.belief_id
        WHERE t.line IS NOT NULL AND t.marks IS NOT NULL AND b.ended_at IS NULL AND {condition}"""
    ties_by_file = defaultdict(list)
    for tie in fetch_rows(db, sql, params):
        ties_by_file[tie["scope"], tie["path"]].append(tie)

    projects = ProjectLookup(db)
    live = LiveLines(by_id={}, unimported={})
    for (scope, path), ties in ties_by_file.items():
        contents = _read_imported_file(path, projects.folder(scope))
        lines, unimported = _look_at_file(db, scope, path, contents, ties)
        for belief_id, line in lines.items():
            live.by_id.setdefault(belief_id, []).append(line)
        if unimported:
            live.unimported[path] = unimported
    for belief_lines in live.by_id.values():
        belief_lines.sort(key=lambda line: _STATES.index(line.state))
    return live


def _look_at_file(
    db: sqlite3.Connection,
    scope: str | None,
    path: str,
    contents: FileContents,
    ties: Sequence[sqlite3.Row],
) -> tuple[dict[int, LiveLine], list[int]]:
    if contents.text is None:
        return {}, []
    if not contents.text:
        return {tie["id"]: LiveLine(path, "left") for tie in ties}, []
    # Parsing is slow, and needless for the very text that was imported.
    if all(tie["marks"].endswith(contents.version_mark) for tie in ties):
        return {tie["id"]: LiveLine(path, "intact") for tie in ties}, []
    from ghostpaw_codex._entities.ties.changed_file import compare_with_beliefs

    comparison = compare_with_beliefs(db, scope, path, contents)
    text_lines = contents.text.split("\n")
    lines = {}
    for tie in ties:
        belief_id = tie["id"]
        statement = comparison.new_wordings.get(belief_id)
        marks = []
        if statement:
            marks = line_marks(text_lines[number - 1] for number in statement.lines)
        if belief_id in comparison.intact_ids:
            lines[belief_id] = LiveLine(path, "intact", statement, marks)
        elif statement:
            lines[belief_id] = LiveLine(path, "edited", statement, marks)
        else:
            lines[belief_id] = LiveLine(path, "left")
    return lines, comparison.unimported


def _read_imported_file(path: str, project: Path | None) -> FileContents:
    """A file that is gone is empty. One that can't be looked at from here has no text."""
    file = locate_file(path, project)
    if file is None:
        return FileContents(None)
    if contents := read_contents(file):
        return contents
    # It may have been a download, or be another machine's.
    if project is None or is_outside_project(path):
        return FileContents(None)
    return _read_untracked_file(path, project) or FileContents("")


def _read_untracked_file(path: str, project: Path) -> FileContents | None:
    """A file that git doesn't track is on no branch, so the main worktree's serves the others."""
    checkout = checkout_of(project)
    if not checkout or checkout.home == checkout.top:
        return None
    contents = read_contents(checkout.home / path)
    if contents is None:
        return None
    from ghostpaw_codex._entities.ties.file_history import is_tracked

    if is_tracked(checkout.home, path):
        return None
    return contents
