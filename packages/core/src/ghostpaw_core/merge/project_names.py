"""Matching projects across copies, where one project may have a different name in each.

Two projects are the same if they share a name, a former name, or their repository's origin.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import fetch_rows, uncounted_changes
from ghostpaw_core.tools.envelope import Json


class ProjectIdentity(NamedTuple):
    """A project as another copy knows it."""

    scope: str
    origins: list[str]
    former_names: list[str]
    renamed_at: int


def projects_to_json(db: sqlite3.Connection, scopes: Iterable[str | None]) -> list[Json]:
    """Those of the projects about which more is known than their name."""
    wanted = set(scopes)
    sql = "SELECT scope, renamed_at FROM ghostpaw_projects ORDER BY 1"
    projects = []
    for scope, renamed_at in fetch_rows(db, sql):
        if scope not in wanted:
            continue
        details: Json = {}
        if origins := registry.marks_of(db, scope, "origin"):
            details["origins"] = origins
        if former_names := registry.marks_of(db, scope, "name"):
            details["names"] = former_names
        if renamed_at:
            details["renamedAt"] = renamed_at
        if details:
            projects.append({"scope": scope, **details})
    return projects


def parse_projects(data: object) -> list[ProjectIdentity]:
    if not isinstance(data, list) or not all(isinstance(item, dict) for item in data):
        raise limits.invalid_field("projects", "must be a list of objects")
    return [_parse_project(item) for item in data]


def merge_projects(db: sqlite3.Connection, projects: Sequence[ProjectIdentity]) -> None:
    """Join each of another copy's projects with its matches here. The latest name holds."""
    for project in projects:
        rename_times = _rename_times_of_matches(db, project)
        latest_name = max(rename_times, key=lambda name: rename_times[name])
        marks = [("origin", origin) for origin in project.origins]
        for name in (project.scope, *project.former_names):
            if name != latest_name:
                marks.append(("name", name))

        with uncounted_changes(db):
            for name in rename_times:
                if name != latest_name:
                    registry.move_project(db, name, latest_name)
            registry.save_project(db, latest_name, marks, renamed_at=rename_times[latest_name])
            if project.origins:
                registry.save_project(db, latest_name, is_repository=1)


def use_local_names(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Give the entries' projects the names that they now have here."""
    sql = "SELECT mark, scope FROM ghostpaw_project_marks WHERE kind = 'name'"
    current_names = {row["mark"]: row["scope"] for row in fetch_rows(db, sql)}
    if not current_names:
        return
    for entry in entries:
        if "scope" in entry.layout.columns:
            entry.convert_column("scope", lambda name: current_names.get(name, name))


def with_local_names(db: sqlite3.Connection, tombstones: Iterable[Tombstone]) -> list[Tombstone]:
    """The tombstones, with the names that their projects now have here."""
    renamed = []
    for tombstone in tombstones:
        name = registry.find_project_by_mark(db, "name", tombstone.scope)
        renamed.append(tombstone._replace(scope=name or tombstone.scope))
    return renamed


def _parse_project(data: Json) -> ProjectIdentity:
    _, latest_time = clock.MS_RANGE
    return ProjectIdentity(
        scope=limits.text(data.get("scope"), "scope", limits.TITLE),
        origins=_parse_texts(data, "origins"),
        former_names=_parse_texts(data, "names"),
        renamed_at=limits.integer(data.get("renamedAt", 0), "renamedAt", 0, latest_time),
    )


def _parse_texts(data: Json, key: str) -> list[str]:
    items = limits.batch(data.get(key, ()), key)
    return [limits.text(item, key, limits.SENTENCE) for item in items]


def _rename_times_of_matches(db: sqlite3.Connection, project: ProjectIdentity) -> dict[str, int]:
    """When each name was given: those of its matches here, which win a tie, and then its own."""
    names = []
    for origin in project.origins:
        if name := registry.find_project_by_mark(db, "origin", origin):
            names.append(name)
    names.append(project.scope)
    names.extend(project.former_names)

    rename_times: dict[str, int] = {}
    for name in names:
        if match := registry.find_project(db, name):
            rename_times[match["scope"]] = match["renamed_at"]
    rename_times[project.scope] = max(project.renamed_at, rename_times.get(project.scope, 0))
    return rename_times
