"""A project has a name of its own in each copy. Its origins and earlier names join them."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import rows, uncounted_changes
from ghostpaw_core.tools.envelope import Json, to_json


class Described(NamedTuple):
    scope: str
    origins: list[str]
    names: list[str]
    renamed_at: int


def describe(db: sqlite3.Connection, scopes: Iterable[str | None]) -> list[Json]:
    """Those of the projects that are more than a name."""
    wanted = set(scopes)
    described = (
        to_json(
            {
                "scope": scope,
                "origins": registry.marks_of(db, scope, "origin") or None,
                "names": registry.marks_of(db, scope, "name") or None,
                "renamedAt": renamed_at or None,
            }
        )
        for scope, renamed_at in rows(
            db, "SELECT scope, renamed_at FROM ghostpaw_projects ORDER BY 1"
        )
        if scope in wanted
    )
    return [each for each in described if len(each) > 1]


def read(given: object) -> list[Described]:
    def texts(project: Json, name: str) -> list[str]:
        listed = limits.batch(project.get(name, ()), name)
        return [limits.text(each, name, limits.SENTENCE) for each in listed]

    if not (isinstance(given, list) and all(isinstance(each, dict) for each in given)):
        raise limits.invalid("projects", "must be a list of objects")
    return [
        Described(
            limits.text(each.get("scope"), "scope", limits.TITLE),
            texts(each, "origins"),
            texts(each, "names"),
            limits.integer(each.get("renamedAt", 0), "renamedAt", 0, clock.MS_RANGE[1]),
        )
        for each in given
    ]


def learn(db: sqlite3.Connection, projects: Sequence[Described]) -> None:
    """Join each of another copy's projects with those here that it is. The later name holds."""
    for project in projects:
        names = [project.scope, *project.names]
        by_origin = (
            registry.find_project_by_mark(db, "origin", origin) for origin in project.origins
        )
        found = (registry.find(db, name) for name in [*filter(None, by_origin), *names])
        same = {each["scope"]: each["renamed_at"] for each in found if each}
        same[project.scope] = max(project.renamed_at, same.get(project.scope, 0))
        scope = max(same, key=same.__getitem__)
        with uncounted_changes(db):
            for other in same.keys() - {scope}:
                registry.absorb(db, other, scope)
            marks = [("origin", origin) for origin in project.origins]
            marks += [("name", name) for name in names if name != scope]
            registry.enter(db, scope, marks, renamed_at=same[scope])
            if project.origins:
                registry.enter(db, scope, is_repository=1)


def localize(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Give the entries' projects the names that they have here."""
    sql = "SELECT mark, scope FROM ghostpaw_project_marks WHERE kind = 'name'"
    later = {each[0]: each[1] for each in rows(db, sql)}
    for entry in entries if later else ():
        if "scope" in entry.layout.columns:
            entry.translate("scope", lambda name: later.get(name, name))
