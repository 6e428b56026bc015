"""Whether the tied files still hold what their beliefs say."""

import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from ghostpaw_codex._entities.ties.new_ties import ProjectLookup, tie_to_file
from ghostpaw_codex._entities.ties.project_files import (
    FileContents,
    is_outside_project,
    locate_file,
    read_contents,
)
from ghostpaw_codex._entities.ties.tie import add_ties, ties_of
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import among, json_list, rows


class FileCheck(NamedTuple):
    """By belief, the files that have changed; and the beliefs whose imported line is intact."""

    changed_files: dict[int, list[str]]
    intact_ids: set[int]


def transfer_imported_lines(db: sqlite3.Connection, old_id: int, new_id: int) -> None:
    """A successor with the same claim follows the imported lines that their files still have."""
    changed = find_changed_files(db, [old_id]).get(old_id, ())
    kept = {tie.path for tie in ties_of(db, [new_id])}.difference(changed)
    for tie in ties_of(db, [old_id]):
        if tie.line and tie.marks and tie.path in kept:
            add_ties(db, [(new_id, tie), (old_id, tie._replace(marks=None))], renew=True)


def refresh_ties(db: sqlite3.Connection, belief_id: int, claim: str, scope: str | None) -> None:
    """The belief was found to hold, so its files are judged from here on as they are now."""
    found = check_tied_files(db, f"b.id {among(':ids')}", {"ids": json_list([belief_id])})
    unseen = (tie.path for tie in ties_of(db, [belief_id]) if tie.marks is None)
    paths = {*found.changed_files.get(belief_id, ()), *unseen}
    project = scopes.working_folder(db, scope) if paths else None
    add_ties(db, ((belief_id, tie_to_file(path, claim, project)) for path in paths), renew=True)


def find_changed_files(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, list[str]]:
    """For those of the beliefs that have any, the files that no longer bear them out."""
    return check_tied_files(db, f"b.id {among(':ids')}", {"ids": json_list(ids)}).changed_files


def check_tied_files(
    db: sqlite3.Connection, condition: str, params: Mapping[str, object]
) -> FileCheck:
    """Look at the files of the active beliefs `b` that meet the condition."""
    sql = f"""SELECT b.id, b.scope, t.path, t.line, t.marks
        FROM codex_ties t CROSS JOIN codex_beliefs b ON b.id = t.belief_id
        WHERE t.marks IS NOT NULL AND b.ended_at IS NULL AND {condition}"""
    project_of = ProjectLookup(db).folder

    @cache
    def look_at(scope: str | None, path: str) -> tuple[bool, FileContents | None]:
        file = locate_file(path, project_of(scope))
        return bool(file), read_contents(file) if file else None

    verdicts = FileCheck({}, set())
    for key, scope, path, line, marks in rows(db, sql, params):
        is_here, contents = look_at(scope, path)
        # An imported file outside any project may have been a download, or be another machine's.
        if not is_here or (line and not contents and is_outside_project(path)):
            continue
        holds = contents and (contents.has_line if line else contents.has_name)
        if not (holds and all(map(holds, marks.splitlines()))):
            verdicts.changed_files.setdefault(key, []).append(path)
        elif line:
            verdicts.intact_ids.add(key)
    return verdicts
