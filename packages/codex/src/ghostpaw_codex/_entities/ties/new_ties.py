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
    ties_of,
)
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes

_MOST_PATHS = 20
_MOST_WORDS_TRIED = 40
# `src/app.py:42`, `src/app.py#L3` and `tests/test_app.py::test_start` all name a file.
_PLACE_IN_FILE = r"(?::\d.*|::.*|#.*|[.:]+)$"


class ProjectLookup:
    """Where scopes and their folders are, asked once for all the beliefs of a call."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.stored_scope = cache(partial(scopes.for_writing, db))
        self.folder = cache(partial(scopes.working_folder, db))
        self.current_scope = cache(partial(scopes.current, db))


def ties_from_paths(
    projects: ProjectLookup, claim: str, scope: str | None, files: object, field: str
) -> tuple[Tie, ...]:
    """The ties to the given paths, for a claim in this stored scope."""
    if files is None:
        return ()
    given = [limits.text(path, field, limits.TITLE) for path in limits.batch(files, field)]  # type: ignore[arg-type, var-annotated]
    if len(given) > _MOST_PATHS:
        raise limits.invalid(field, f"has {len(given):,} paths; the limit is {_MOST_PATHS}")
    project = projects.folder(scope)
    paths = [_as_stored(projects, path, scope) for path in given]
    for path in filter(is_outside_project, paths if project else ()):
        raise limits.invalid(field, f"names {path}, which is outside the project at {project}")
    return tuple(tie_to_file(path, claim, project) for path in dict.fromkeys(paths))


def ties_from_provenance(
    projects: ProjectLookup, claim: str, scope: str | None, provenance: str | None
) -> tuple[Tie, ...]:
    """The ties to the project's files that a provenance names."""
    project = projects.folder(scope) if provenance else None
    if not (project and provenance):
        return ()
    parts = re.split(r" > |; ", provenance)
    words = [*parts, *re.findall(r"""[^\s,;()\[\]"'`<>]+""", provenance)][:_MOST_WORDS_TRIED]
    names = (re.sub(_PLACE_IN_FILE, "", word) for word in words)
    # In "ran the test", no file is meant, even if one has that name.
    files = (locate_file(name, project) for name in names if re.search("[./]|^[A-Z]", name))
    paths = (stored_path(file, project) for file in files if file and os.path.isfile(file))  # noqa: PTH113
    inside = dict.fromkeys(path for path in paths if not is_outside_project(path))
    return tuple(tie_to_file(path, claim, project) for path in inside)


def tie_to_file(path: str, claim: str, project: Path | None) -> Tie:
    """A tie to the file as it is now."""
    file = locate_file(path, project)
    contents = file and read_contents(file)
    if not contents:
        return Tie(path, None, None)
    return Tie(path, None, "\n".join(filter(contents.has_name, identifiers_in(claim))))


def inherit_ties(
    db: sqlite3.Connection, ids: Iterable[int], claim: str, scope: str | None
) -> tuple[Tie, ...]:
    """The ties of earlier beliefs, for the claim that follows them."""
    paths = dict.fromkeys(tie.path for tie in ties_of(db, ids))
    project = scopes.working_folder(db, scope) if paths else None
    return tuple(tie_to_file(path, claim, project) for path in paths)


def _as_stored(projects: ProjectLookup, path: str, scope: str | None) -> str:
    """Without its project's folder, a belief's paths start where its writer works."""
    project = projects.folder(scope)
    start = project or projects.folder(projects.current_scope()) or Path.cwd()
    file = locate_file(path, start) or start
    if scope and not project and not is_outside_project(path) and not os.path.lexists(file):
        return PurePosixPath(path).as_posix()
    return stored_path(file, project)
