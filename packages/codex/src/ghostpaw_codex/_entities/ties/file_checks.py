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
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
from ghostpaw_core.text.secrets import MASK


class FileCheck(NamedTuple):
    """By belief, the files that have changed; and the beliefs whose imported line is intact."""

    changed_files: dict[int, list[str]]
    intact_ids: set[int]


def refresh_ties(db: sqlite3.Connection, belief_id: int, claim: str, scope: str | None) -> None:
    """Take a confirmed belief's files as they are now, so that only later changes flag it."""
    paths = set(find_changed_files(db, [belief_id]).get(belief_id, ()))
    paths.update(tie.path for tie in ties_of(db, [belief_id]) if tie.marks is None)
    if not paths:
        return
    project = scopes.working_folder(db, scope)
    add_ties(db, ((belief_id, tie_to_file(path, claim, project)) for path in paths), renew=True)


def find_changed_files(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, list[str]]:
    """For those of the beliefs that have any, the files that no longer bear them out."""
    return check_tied_files(
        db, f"b.id {in_json_list(':ids')}", {"ids": json_list(ids)}
    ).changed_files


def check_tied_files(
    db: sqlite3.Connection, condition: str, params: Mapping[str, object]
) -> FileCheck:
    """Look at the files of the active beliefs `b` that meet the condition."""
    sql = f"""SELECT b.id, b.scope, t.path, t.line, t.marks
        FROM codex_ties t CROSS JOIN codex_beliefs b ON b.id = t.belief_id
        WHERE t.marks IS NOT NULL AND b.ended_at IS NULL AND {condition}"""
    projects = ProjectLookup(db)

    @cache
    def read_file(scope: str | None, path: str) -> tuple[bool, FileContents | None]:
        """Whether the file's project is on this machine, and the file's contents if it exists."""
        file = locate_file(path, projects.folder(scope))
        if file is None:
            return False, None
        return True, read_contents(file)

    check = FileCheck(changed_files={}, intact_ids=set())
    for belief_id, scope, path, line, marks in fetch_rows(db, sql, params):
        # The belief is a teammate's, and has a secret. Only their copy knows what to look for.
        if marks == MASK:
            continue
        is_project_here, contents = read_file(scope, path)
        if not is_project_here:
            continue
        is_imported = bool(line)
        # An imported file outside any project may have been a download, or be another machine's.
        if is_imported and contents is None and is_outside_project(path):
            continue
        if contents is None or not _has_marks(contents, marks.splitlines(), is_imported):
            check.changed_files.setdefault(belief_id, []).append(path)
        elif is_imported:
            check.intact_ids.add(belief_id)
    return check


def _has_marks(contents: FileContents, marks: list[str], is_imported: bool) -> bool:
    if is_imported:
        return all(map(contents.has_line, marks))
    return all(map(contents.has_name, marks))
