"""Making the ties for a new claim, from its paths, its provenance or its earlier versions."""

import os
import re
import sqlite3
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path, PurePosixPath

from ghostpaw_codex._entities.ties.project_files import (
    identifiers_in,
    is_outside_project,
    locate_file,
    read_contents,
    stored_path,
)
from ghostpaw_codex._entities.ties.tie import (
    Tie,
    list_inheritable_paths,
)
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes

_MOST_PATHS = 20
_MOST_WORDS_TRIED = 40
# `src/app.py:42`, `src/app.py#L3` and `tests/test_app.py::test_start` all name a file.
_PLACE_IN_FILE = r"(?::\d.*|::.*|#.*|[.:]+)$"
# The separators in "CLAUDE.md > Testing; README.md". The parts between them may have spaces.
_PROVENANCE_SEPARATOR = r" > |; "
_PROVENANCE_WORD = r"""[^\s,;()\[\]"'`<>]+"""
# `app.py`, `src/app` or `Makefile`. In "ran the test", no file is meant, even if one has that name.
_LIKE_A_FILE_NAME = r"[./]|^[A-Z]"


class ProjectLookup:
    """Where scopes and their folders are, asked once for all the beliefs of a call."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.stored_scope = cache(partial(scopes.resolve_for_writing, db))
        self.folder = cache(partial(scopes.working_folder, db))
        self.current_scope = cache(partial(scopes.current_scope, db))


def ties_from_paths(
    projects: ProjectLookup, claim: str, scope: str | None, files: object, field: str
) -> tuple[Tie, ...]:
    """The ties to the given paths, for a claim in this stored scope."""
    if files is None:
        return ()
    values = limits.batch(files, field)  # type: ignore[arg-type, var-annotated]
    names = [limits.text(value, field, limits.TITLE) for value in values]
    if len(names) > _MOST_PATHS:
        raise limits.invalid_field(field, f"has {len(names):,} paths; the limit is {_MOST_PATHS}")
    project = projects.folder(scope)
    paths = [_path_to_store(projects, name, scope) for name in names]
    for path in paths:
        if project and is_outside_project(path):
            raise limits.invalid_field(
                field, f"names {path}, which is outside the project at {project}"
            )
    return _tie_to_files(paths, claim, project)


def ties_from_provenance(
    projects: ProjectLookup, claim: str, scope: str | None, provenance: str | None
) -> tuple[Tie, ...]:
    """The ties to the project's files that a provenance names."""
    if not provenance:
        return ()
    project = projects.folder(scope)
    if not project:
        return ()
    words = re.split(_PROVENANCE_SEPARATOR, provenance) + re.findall(_PROVENANCE_WORD, provenance)
    paths = []
    for word in words[:_MOST_WORDS_TRIED]:
        name = re.sub(_PLACE_IN_FILE, "", word)
        if not re.search(_LIKE_A_FILE_NAME, name):
            continue
        file = locate_file(name, project)
        if file and os.path.isfile(file):  # noqa: PTH113
            path = stored_path(file, project)
            if not is_outside_project(path):
                paths.append(path)
    return _tie_to_files(paths, claim, project)


def tie_to_file(path: str, claim: str, project: Path | None) -> Tie:
    """A tie to the file as it is now."""
    file = locate_file(path, project)
    if file is None:
        return Tie(path, line=None, marks=None)
    contents = read_contents(file)
    if contents is None:
        return Tie(path, line=None, marks=None)
    names = [name for name in identifiers_in(claim) if contents.has_name(name)]
    return Tie(path, line=None, marks="\n".join(names))


def inherit_ties(
    db: sqlite3.Connection, ids: Iterable[int], claim: str, scope: str | None
) -> tuple[Tie, ...]:
    """The ties of earlier beliefs, for the claim that follows them."""
    paths = list_inheritable_paths(db, ids)
    if not paths:
        return ()
    return _tie_to_files(paths, claim, scopes.working_folder(db, scope))


def _tie_to_files(paths: list[str], claim: str, project: Path | None) -> tuple[Tie, ...]:
    return tuple(tie_to_file(path, claim, project) for path in dict.fromkeys(paths))


def _path_to_store(projects: ProjectLookup, path: str, scope: str | None) -> str:
    """Without its project's folder, a belief's paths start where its writer works."""
    project = projects.folder(scope)
    start = project or projects.folder(projects.current_scope()) or Path.cwd()
    file = locate_file(path, start) or start
    is_project_elsewhere = bool(scope) and not project
    if is_project_elsewhere and not is_outside_project(path) and not os.path.lexists(file):
        return PurePosixPath(path).as_posix()
    return stored_path(file, project)
