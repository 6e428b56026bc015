"""Whether the tied files still hold what their beliefs say."""

import sqlite3
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from ghostpaw_codex._entities.branches import find_absent_work
from ghostpaw_codex._entities.ties.live_lines import read_live_lines, read_live_lines_where
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup, tie_to_file
from ghostpaw_codex._entities.ties.project_files import (
    FileContents,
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
    # An edited line was shown as it reads now. Cut loose, it would go back to its old wording.
    lines = read_live_lines(db, [belief_id]).by_id.get(belief_id, ())
    paths.difference_update(line.path for line in lines if line.state == "edited")
    if not paths:
        return
    project = scopes.working_folder(db, scope)
    add_ties(db, ((belief_id, tie_to_file(path, claim, project)) for path in paths), renew=True)


def release_outdated_lines(
    db: sqlite3.Connection, belief_id: int, claim: str, scope: str | None
) -> None:
    """Somebody has stated the claim again, so it holds although its file says otherwise."""
    live = read_live_lines(db, [belief_id])
    if belief_id not in live.outdated_ids:
        return
    project = scopes.working_folder(db, scope)
    ties = [tie_to_file(line.path, claim, project) for line in live.by_id[belief_id]]
    add_ties(db, ((belief_id, tie) for tie in ties), renew=True)


def find_changed_files(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, list[str]]:
    """For those of the beliefs that have any, the files that no longer bear them out."""
    return check_tied_files(
        db, f"b.id {in_json_list(':ids')}", {"ids": json_list(ids)}
    ).changed_files


def find_doubtful_ids(db: sqlite3.Connection, ids: Iterable[int]) -> set[int]:
    """Those with a changed file, but for the lines that are given as a file has them now."""
    changed_ids = find_changed_files(db, ids).keys()
    return changed_ids - read_live_lines(db, changed_ids).ids_in_files


def check_tied_files(
    db: sqlite3.Connection, condition: str, params: Mapping[str, object]
) -> FileCheck:
    """Look at the files of the active beliefs `b` that meet the condition."""
    sql = f"""SELECT b.id, b.scope, t.path, t.marks
        FROM codex_ties t CROSS JOIN codex_beliefs b ON b.id = t.belief_id
        WHERE t.line IS NULL AND t.marks IS NOT NULL AND b.ended_at IS NULL AND {condition}"""
    projects = ProjectLookup(db)

    @cache
    def read_file(scope: str | None, path: str) -> tuple[bool, FileContents | None]:
        """Whether the file's project is on this machine, and the file's contents if it exists."""
        file = locate_file(path, projects.folder(scope))
        if file is None:
            return False, None
        return True, read_contents(file)

    live = read_live_lines_where(db, condition, params)
    check = FileCheck(changed_files={}, intact_ids=set(live.ids_in("intact")))
    for belief_id, lines in live.by_id.items():
        if paths := [line.path for line in lines if line.state != "intact"]:
            check.changed_files[belief_id] = paths
    for belief_id, scope, path, marks in fetch_rows(db, sql, params):
        # The belief is a teammate's, and has a secret. Only their copy knows what to look for.
        if marks == MASK:
            continue
        is_project_here, contents = read_file(scope, path)
        if not is_project_here:
            continue
        if contents is None or not all(map(contents.has_name, marks.splitlines())):
            check.changed_files.setdefault(belief_id, []).append(path)
    # The files here say nothing about what was found on another branch.
    for belief_id in find_absent_work(db, check.changed_files.keys() - live.by_id.keys()):
        del check.changed_files[belief_id]
    return check
