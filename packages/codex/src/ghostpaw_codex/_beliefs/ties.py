"""Ties between beliefs and files, and whether a file still bears its belief out."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ghostpaw_codex._beliefs.project_files import (
    Contents,
    contents_of,
    identifiers,
    is_outside,
    line_marks,
    located,
    stored_path,
)
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import among, execute, execute_many, json_list, rows, write_if_free

MOST = 20
_MOST_WORDS_TRIED = 40
# `src/app.py:42`, `src/app.py#L3` and `tests/test_app.py::test_start` all name a file.
_PLACE_IN_FILE = r"(?::\d.*|::.*|#.*|[.:]+)$"
# The dump of another program's memory, which nobody keeps.
_IMPORTED_DUMP = r"[^>]+\.(?:jsonl?|ndjson)(?: > |$)"


class Tie(NamedTuple):
    """`marks` is what the file held of the belief when that was last verified, one a line.

    They are the checksums of its lines if it was imported from `line`, and else the identifiers
    that the claim names. None means that the file had nothing of it, which can't change any more.
    """

    path: str
    line: int | None
    marks: str | None


class Verdicts(NamedTuple):
    """By belief, the files that have changed; and the beliefs whose imported line is intact."""

    changed: dict[int, list[str]]
    upheld: set[int]


class Projects:
    """Where scopes and their folders are, asked once for all the beliefs of a call."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.stored_scope = cache(partial(scopes.for_writing, db))
        self.folder = cache(partial(scopes.working_folder, db))
        self.current = cache(partial(scopes.current, db))


def check_ties(
    projects: Projects, claim: str, scope: str | None, files: object, field: str
) -> tuple[Tie, ...]:
    """The ties to the given paths, for a claim in this stored scope."""
    if files is None:
        return ()
    given = [limits.text(path, field, limits.TITLE) for path in limits.batch(files, field)]  # type: ignore[arg-type, var-annotated]
    if len(given) > MOST:
        raise limits.invalid(field, f"has {len(given):,} paths; the limit is {MOST}")
    project = projects.folder(scope)
    paths = [_as_stored(projects, path, scope) for path in given]
    for path in filter(is_outside, paths if project else ()):
        raise limits.invalid(field, f"names {path}, which is outside the project at {project}")
    return tuple(tie_to(path, claim, project) for path in dict.fromkeys(paths))


def named_ties(
    projects: Projects, claim: str, scope: str | None, provenance: str | None
) -> tuple[Tie, ...]:
    """The ties to the project's files that a provenance names."""
    project = projects.folder(scope) if provenance else None
    if not (project and provenance):
        return ()
    parts = re.split(r" > |; ", provenance)
    words = [*parts, *re.findall(r"""[^\s,;()\[\]"'`<>]+""", provenance)][:_MOST_WORDS_TRIED]
    names = (re.sub(_PLACE_IN_FILE, "", word) for word in words)
    # In "ran the test", no file is meant, even if one has that name.
    files = (located(name, project) for name in names if re.search("[./]|^[A-Z]", name))
    paths = (stored_path(file, project) for file in files if file and os.path.isfile(file))  # noqa: PTH113
    inside = dict.fromkeys(path for path in paths if not is_outside(path))
    return tuple(tie_to(path, claim, project) for path in inside)


def tie_to(path: str, claim: str, project: Path | None) -> Tie:
    """A tie to the file as it is now."""
    file = located(path, project)
    contents = file and contents_of(file)
    if not contents:
        return Tie(path, None, None)
    return Tie(path, None, "\n".join(filter(contents.has_name, identifiers(claim))))


def add_ties(
    db: sqlite3.Connection, ties: Iterable[tuple[int, Tie]], *, renew: bool = False
) -> None:
    """Give each belief its tie. One that it has to that path stays as it is, unless `renew`."""
    renewal = """UPDATE SET line = excluded.line, marks = excluded.marks
        WHERE line IS NOT excluded.line OR marks IS NOT excluded.marks"""
    sql = f"""INSERT INTO codex_ties (belief_id, path, line, marks) VALUES (?, ?, ?, ?)
        ON CONFLICT (belief_id, path) DO {renewal if renew else "NOTHING"}"""
    execute_many(db, sql, ((key, *tie) for key, tie in ties))


def ties_of(db: sqlite3.Connection, ids: Iterable[int]) -> list[Tie]:
    sql = f"SELECT path, line, marks FROM codex_ties WHERE belief_id {among()} ORDER BY path"
    return [Tie(*found) for found in rows(db, sql, (json_list(ids),))]


def imported_lines(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, tuple[str, int]]:
    """The path and the line of those beliefs that were imported."""
    sql = f"""SELECT belief_id, path, line FROM codex_ties
        WHERE belief_id {among()} AND line IS NOT NULL ORDER BY path DESC"""
    return {key: (path, line) for key, path, line in rows(db, sql, (json_list(ids),))}


def carried_over(
    db: sqlite3.Connection, ids: Iterable[int], claim: str, scope: str | None
) -> tuple[Tie, ...]:
    """The ties of earlier beliefs, for the claim that follows them."""
    paths = dict.fromkeys(tie.path for tie in ties_of(db, ids))
    project = scopes.working_folder(db, scope) if paths else None
    return tuple(tie_to(path, claim, project) for path in paths)


def hand_over_lines(db: sqlite3.Connection, old_id: int, new_id: int) -> None:
    """A successor with the same claim follows the imported lines that their files still have."""
    changed = changed_files(db, [old_id]).get(old_id, ())
    kept = {tie.path for tie in ties_of(db, [new_id])}.difference(changed)
    for tie in ties_of(db, [old_id]):
        if tie.line and tie.marks and tie.path in kept:
            add_ties(db, [(new_id, tie), (old_id, tie._replace(marks=None))], renew=True)


def accept_files(db: sqlite3.Connection, belief_id: int, claim: str, scope: str | None) -> None:
    """The belief was found to hold, so its files are judged from here on as they are now."""
    found = judge(db, f"b.id {among(':ids')}", {"ids": json_list([belief_id])})
    unseen = (tie.path for tie in ties_of(db, [belief_id]) if tie.marks is None)
    paths = {*found.changed.get(belief_id, ()), *unseen}
    project = scopes.working_folder(db, scope) if paths else None
    add_ties(db, ((belief_id, tie_to(path, claim, project)) for path in paths), renew=True)


def changed_files(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, list[str]]:
    """For those of the beliefs that have any, the files that no longer bear them out."""
    return judge(db, f"b.id {among(':ids')}", {"ids": json_list(ids)}).changed


def judge(db: sqlite3.Connection, condition: str, params: Mapping[str, object]) -> Verdicts:
    """Look at the files of the active beliefs `b` that meet the condition."""
    sql = f"""SELECT b.id, b.scope, t.path, t.line, t.marks
        FROM codex_ties t CROSS JOIN codex_beliefs b ON b.id = t.belief_id
        WHERE t.marks IS NOT NULL AND b.ended_at IS NULL AND {condition}"""
    project_of = Projects(db).folder

    @cache
    def look_at(scope: str | None, path: str) -> tuple[bool, Contents | None]:
        file = located(path, project_of(scope))
        return bool(file), contents_of(file) if file else None

    verdicts = Verdicts({}, set())
    for key, scope, path, line, marks in rows(db, sql, params):
        is_here, contents = look_at(scope, path)
        # An imported file outside any project may have been a download, or be another machine's.
        if not is_here or (line and not contents and is_outside(path)):
            continue
        holds = contents and (contents.has_line if line else contents.has_name)
        if not (holds and all(map(holds, marks.splitlines()))):
            verdicts.changed.setdefault(key, []).append(path)
        elif line:
            verdicts.upheld.add(key)
    return verdicts


def paths_over(db: sqlite3.Connection, file: Path, scope: str | None) -> Iterator[str]:
    """The stored paths that cover the file: its own, and those of the folders that it is in."""
    project = scopes.working_folder(db, scope)
    whole = (project or Path.cwd()) / file
    for path in dict.fromkeys(stored_path(whole, base) for base in (project, None)):
        yield from (path, *map(str, PurePosixPath(path).parents))


def tie_older_beliefs(db: sqlite3.Connection) -> None:
    """Tie the current project's beliefs from before there were ties, unless the file is busy."""
    sql = """SELECT b.id, claim, scope, provenance
        FROM codex_untied CROSS JOIN codex_beliefs b ON b.id = belief_id WHERE scope = ?"""
    scope = scopes.current(db)
    waiting = rows(db, sql, (scope,)) if scope else []
    projects = Projects(db)
    if not waiting or not projects.folder(scope):
        return
    found = [
        (key, _as_imported(tie, claim, provenance, projects.folder(stored)))
        for key, claim, stored, provenance in waiting
        if not re.match(_IMPORTED_DUMP, provenance or "")
        for tie in named_ties(projects, claim, stored, provenance)
    ]

    def save() -> None:
        add_ties(db, found)
        done = json_list(each[0] for each in waiting)
        execute(db, f"DELETE FROM codex_untied WHERE belief_id {among()}", (done,))

    write_if_free(db, save)


def _as_imported(tie: Tie, claim: str, provenance: str, project: Path | None) -> Tie:
    """The tie to its line, if the belief was imported from the file and a line still says it."""
    file = located(tie.path, project) if provenance.startswith(f"{tie.path} > ") else None
    contents = contents_of(file) if file else None
    # What stands before a dash may be a heading that the claim took along.
    for mark in line_marks([claim, claim.rpartition(" — ")[2]]):
        if contents and mark in contents.line_numbers:
            return Tie(tie.path, contents.line_numbers[mark], mark)
    return tie


def _as_stored(projects: Projects, path: str, scope: str | None) -> str:
    """Without its project's folder, a belief's paths start where its writer works."""
    project = projects.folder(scope)
    start = project or projects.folder(projects.current()) or Path.cwd()
    file = located(path, start) or start
    if scope and not project and not is_outside(path) and not os.path.lexists(file):
        return PurePosixPath(path).as_posix()
    return stored_path(file, project)
