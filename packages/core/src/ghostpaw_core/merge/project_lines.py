"""What an export or an `--all` place says about each project that its records name."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.storage import fetch_rows
from ghostpaw_core.tools.envelope import Json

# The kinds of mark under `keys`. Origins and earlier names have fields of their own.
_KINDS = ("id", "key", "chosen", "holder", "handed", "merge")
_FIRST_FORMAT_WITH_KEYS = 3


class ProjectLine(NamedTuple):
    """A project as another copy knows it. `scope` is its name in that copy's records."""

    scope: str
    origins: list[str]
    former_names: list[str]
    renamed_at: int
    # None in a line of formats 1 and 2.
    marks: list[Mark] | None

    def values_of(self, *kinds: str) -> set[str]:
        return {value for kind, value in self.marks or () if kind in kinds}


def scopes_in(entry: Entry) -> set[str]:
    """The projects that an entry names, also as a rival."""
    if "scope" not in entry.layout.columns:
        return set()
    scopes = {entry.values["scope"]}
    scopes.update(rival.values[0] for rival in entry.rivals.get("scope", ()))
    return scopes - {None}


def projects_to_json(db: sqlite3.Connection, scopes: Iterable[str]) -> list[Json]:
    wanted = set(scopes)
    sql = "SELECT scope, renamed_at FROM ghostpaw_projects ORDER BY 1"
    projects = []
    for scope, renamed_at in fetch_rows(db, sql):
        if scope in wanted:
            projects.append(_project_to_json(db, scope, renamed_at))
    return projects


def parse_projects(data: object, version: int) -> list[ProjectLine]:
    if not isinstance(data, list) or not all(isinstance(item, dict) for item in data):
        raise limits.invalid_field("projects", "must be a list of objects")
    return [_parse_project(item, version) for item in data]


def _project_to_json(db: sqlite3.Connection, scope: str, renamed_at: int) -> Json:
    project: Json = {"scope": scope}
    if origins := registry.marks_of(db, scope, "origin"):
        project["origins"] = origins
    if former_names := registry.marks_of(db, scope, "name"):
        project["names"] = former_names
    if renamed_at:
        project["renamedAt"] = renamed_at
    keys = {}
    for kind in _KINDS:
        if values := registry.marks_of(db, scope, kind):
            keys[kind] = values
    if registry.keys_of(db, scope) == [("chosen", scope)]:
        keys["chosen"] = [scope]
    if keys:
        project["keys"] = keys
    return project


def _parse_project(data: Json, version: int) -> ProjectLine:
    _, latest_time = clock.MS_RANGE
    return ProjectLine(
        scope=limits.text(data.get("scope"), "scope", limits.TITLE),
        origins=_parse_texts(data, "origins"),
        former_names=_parse_texts(data, "names"),
        renamed_at=limits.integer(data.get("renamedAt", 0), "renamedAt", 0, latest_time),
        marks=_parse_marks(data, version),
    )


def _parse_marks(data: Json, version: int) -> list[Mark] | None:
    keys = data.get("keys")
    if keys is None:
        has_only_origins = version >= _FIRST_FORMAT_WITH_KEYS and data.get("origins")
        return [] if has_only_origins else None
    if not isinstance(keys, dict):
        raise limits.invalid_field("keys", "must be an object")
    marks = [(kind, value) for kind in _KINDS for value in _parse_texts(keys, kind)]
    if not data.get("origins") and not any(kind in registry.KEY_KINDS for kind, _ in marks):
        raise limits.invalid_field("keys", "must have a key, as the project has no origin")
    return marks


def _parse_texts(data: Json, key: str) -> list[str]:
    items = limits.batch(data.get(key, ()), key)
    return [limits.text(item, key, limits.SENTENCE) for item in items]
