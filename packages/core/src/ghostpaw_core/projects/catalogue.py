"""The projects as people see them: listed with their counts, renamed and merged."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, limits, notices
from ghostpaw_core.errors import ConflictError, NotFoundError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, column, rows, scalar, snapshot
from ghostpaw_core.text import clip, format_count

_NAMED = 3


@dataclass(frozen=True, kw_only=True)
class Project:
    """`scope` is what its records carry, and `name` the shortest form that also means it.

    `records` counts them by kind. `folder` is where it was last seen on this machine.
    """

    name: str
    scope: str
    records: Mapping[str, int]
    folder: str | None = None
    origin: str | None = None
    earlier_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProjectCatalogue:
    """`kinds` gives the table, with any condition, of each kind of record that is counted."""

    kinds: Mapping[str, str]

    def list_projects(self, db: sqlite3.Connection) -> list[Project]:
        """The projects that have records, the largest first, and "global" if it has any."""
        scopes.current(db)
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        with snapshot(db):
            for kind, source in self.kinds.items():
                for scope, count in rows(db, f"SELECT scope, count(*) FROM {source} GROUP BY 1"):
                    counts[scope][kind] = count
            found = [_described(db, scope, dict(records)) for scope, records in counts.items()]
        return sorted(found, key=lambda each: (-sum(each.records.values()), each.name))

    def rename_project(
        self, db: sqlite3.Connection, project: str, name: str, *, now: datetime | None = None
    ) -> Project:
        """Give a project, named or given as a folder, another name. The old one keeps working.

        Raises:
            NotFoundError: There is no such project.
            ConflictError: Another project has or had that name.
        """
        name = limits.text(name, "name", limits.TITLE)
        if scopes.is_folder(name) or name.lower() in (scopes.GLOBAL, scopes.ALL):
            raise limits.invalid("name", 'must not be a path, "global" or "all"')
        with atomic(db):
            old, holder = _known(db, project), registry.find(db, name)
            others = (each.name for each in self.list_projects(db) if each.scope != old)
            if (holder and holder["scope"] != old) or name in others:
                raise ConflictError(
                    f"Another project is called {name}.", recovery="Merge them, or choose another."
                )
            if name != old:
                registry.absorb(db, old, name)
                registry.enter(db, name, renamed_at=clock.to_ms(clock.now(now)))
            return self._one(db, name)

    def merge_projects(self, db: sqlite3.Connection, project: str, into: str) -> Project:
        """Move all of a project into another, for good. Its names and folders then mean that one.

        Raises:
            NotFoundError: There is no such project.
        """
        with atomic(db):
            source = _known(db, project)
            target = scopes.for_writing(db, into) if scopes.is_folder(into) else _known(db, into)
            if target and source != target:
                registry.absorb(db, source, target)
            return self._one(db, target or source)

    def tell_of_emptiness(self, db: sqlite3.Connection, scope: str | None) -> None:
        """For a search that found nothing."""
        if words := self.emptiness(db, scope):
            notices.add("project_empty", words)

    def emptiness(self, db: sqlite3.Connection, scope: str | None = None) -> str | None:
        """Words for a project that has no records while others have some."""
        visible = scopes.for_reading(db, scope)
        if visible in (None, scopes.GLOBAL):
            return None
        own = f"scope NOT NULL AND {scopes.visible_sql()}"
        for source in self.kinds.values():
            if scalar(
                db,
                f"SELECT 1 FROM (SELECT scope FROM {source}) WHERE {own} LIMIT 1",
                {"scope": visible},
            ):
                return None
        others = [each for each in self.list_projects(db) if each.scope != scopes.GLOBAL]
        named = [f"{clip(each.name, 40)} ({sum(each.records.values()):,})" for each in others]
        listed = ", ".join(named[:_NAMED] + ["…"] * (len(named) > _NAMED))
        return (
            "This project is empty, but records exist in "
            f"{format_count(len(others), 'other project')}: "
            f"{listed}. If one of them is this one, `projects merge NAME .` joins them."
            if others
            else None
        )

    def _one(self, db: sqlite3.Connection, scope: str) -> Project:
        listed = (each for each in self.list_projects(db) if each.scope == scope)
        return next(listed, None) or _described(db, scope, {})


def _known(db: sqlite3.Connection, given: str) -> str:
    scope = scopes.for_writing(db, given)
    if scope is None:
        raise limits.invalid("global", "is no project; records are moved out of it one by one")
    if registry.find(db, scope) is None:
        known = column(db, "SELECT scope FROM ghostpaw_projects")
        raise NotFoundError(
            limits.unknown("project", given, known).message, recovery="`projects` lists them."
        )
    return scope


def _described(db: sqlite3.Connection, scope: str | None, records: Mapping[str, int]) -> Project:
    if scope is None:
        return Project(name=scopes.GLOBAL, scope=scopes.GLOBAL, records=records)
    known = registry.find(db, scope)
    return Project(
        name=scopes.label(db, scope),
        scope=scope,
        records=records,
        folder=known["folder"] if known else None,
        origin=next(iter(registry.marks_of(db, scope, "origin")), None),
        earlier_names=tuple(registry.marks_of(db, scope, "name")),
    )
