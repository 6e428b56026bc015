"""The projects as people see them: listed with their counts, renamed and merged."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits, notices
from ghostpaw_core.errors import ConflictError, NotFoundError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.earlier_projects import find_earlier_projects
from ghostpaw_core.storage import atomic, fetch_column, fetch_rows, fetch_value, snapshot
from ghostpaw_core.text import clip, format_count

_MOST_PROJECTS_NAMED = 3
_LONGEST_NAME_SHOWN = 40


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


class OutsideRecords(NamedTuple):
    """What a product keeps by project outside its file."""

    # Given a name, registers its project if only those records know it.
    register_project: Callable[[sqlite3.Connection, str], Any]
    # Takes the source, the target and the user's confirmation. Returns what it moved, in words.
    move: Callable[[sqlite3.Connection, str, str, bool], Any]
    # Returns a `Project` for each that has such records, with only their counts.
    list_projects: Callable[[sqlite3.Connection], Any]


@dataclass(frozen=True)
class ProjectCatalogue:
    """A product's projects. `kinds` maps each kind of record to the SQL that follows `FROM`."""

    kinds: Mapping[str, str]
    # The product's command, such as `ghostpaw-codex`.
    command: str = ""
    outside: OutsideRecords | None = None
    # Given a project that has got another's records, says which it now has twice, if any.
    describe_duplicates: Callable[[sqlite3.Connection, str], str | None] | None = None

    def list_projects(self, db: sqlite3.Connection) -> list[Project]:
        """The projects that have records, the largest first, and "global" if it has any."""
        projects = {project.scope: project for project in self._list_inside_projects(db)}
        if self.outside:
            for outside in self.outside.list_projects(db):
                project = projects.get(outside.scope, outside)
                if outside.scope not in projects and registry.find_project(db, outside.scope):
                    project = _build_project(db, outside.scope, records={})
                records = {**project.records, **outside.records}
                projects[project.scope] = replace(project, records=records)
        return _sort_by_size(projects.values())

    def _list_inside_projects(self, db: sqlite3.Connection) -> list[Project]:
        # This first saves what is new about the caller's folder, which may merge projects.
        scopes.current_scope(db)
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        with snapshot(db):
            for kind, source in self.kinds.items():
                for scope, count in fetch_rows(
                    db, f"SELECT scope, count(*) FROM {source} GROUP BY 1"
                ):
                    counts[scope][kind] = count
            projects = [_build_project(db, scope, dict(counts[scope])) for scope in counts]
        return _sort_by_size(projects)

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
            raise limits.invalid_field("name", 'must not be a path, "global" or "all"')
        with atomic(db):
            self.register_outside_projects(db, project)
            old_name = get_existing_scope(db, project)
            if self._is_name_taken(db, name, except_by=old_name):
                raise ConflictError(
                    f"Another project is called {name}.", recovery="Merge them, or choose another."
                )
            if name != old_name:
                registry.move_project(db, old_name, name)
                registry.save_project(db, name, renamed_at=clock.to_ms(clock.now(now)))
            return self.get_project(db, name)

    def merge_projects(self, db: sqlite3.Connection, project: str, into: str) -> Project:
        """Move all of a project into another, for good. Its names and folders then mean that one.

        Raises:
            NotFoundError: There is no such project.
        """
        with atomic(db):
            self.register_outside_projects(db, project, into)
            source = get_existing_scope(db, project)
            target = get_target_scope(db, into)
            if source != target:
                merge_id = registry.random_key()
                new_merge_ids = [*registry.merge_ids(db, source), merge_id]
                registry.accept_merge_at_places(db, target, new_merge_ids)
                registry.merge_project(db, source, target, merge_id)
            return self.get_project(db, target)

    def register_outside_projects(self, db: sqlite3.Connection, *names: str) -> None:
        if self.outside:
            for name in names:
                self.outside.register_project(db, limits.text(name, "scope", limits.SENTENCE))

    def warn_if_empty(self, db: sqlite3.Connection, scope: str | None) -> None:
        """After a search that found nothing, say where else the records may be."""
        if self.warn_of_earlier_projects(db, scope):
            return
        if message := self._describe_other_projects(db, scope):
            notices.add("project_empty", message)

    def warn_of_earlier_projects(self, db: sqlite3.Connection, scope: str | None = None) -> bool:
        """Returns whether there are any."""
        message = self.describe_earlier_projects(db, scope)
        if message:
            notices.add("earlier_project", message)
        return message is not None

    def describe_if_empty(self, db: sqlite3.Connection, scope: str | None = None) -> str | None:
        """A brief's note on where else the project's records may be, or None."""
        earlier = self.describe_earlier_projects(db, scope)
        return earlier or self._describe_other_projects(db, scope)

    def describe_earlier_projects(
        self, db: sqlite3.Connection, scope: str | None = None
    ) -> str | None:
        """Name the projects that the folder was in before, while they have records."""
        earlier = find_earlier_projects(db, scopes.match_scope(db, scope))
        earlier = [name for name in earlier if self._has_records(db, name)]
        if not earlier:
            return None
        earlier = earlier[:_MOST_PROJECTS_NAMED]
        sentences = [f"This folder was in another project before: {', '.join(earlier)}."]
        sentences.extend(self._advise_on_earlier_project(db, name) for name in earlier)
        return " ".join(sentences)

    def _advise_on_earlier_project(self, db: sqlite3.Connection, name: str) -> str:
        # Imported here, as few briefs need it.
        import shlex

        command = f"{self.command} projects".strip()
        arguments = f"{shlex.quote(name)} ."
        if registry.has_team_place(db, name):
            # `projects move` would refuse.
            return (
                "Only if the user says that this is the same repository, renamed, "
                f"`{command} merge {arguments}` brings its records and its team along, for good."
            )
        return f"If the user wants that, `{command} move {arguments}` brings its records along."

    def _describe_other_projects(self, db: sqlite3.Connection, scope: str | None) -> str | None:
        """The message for a project that has no records while others have some."""
        reader_scope = scopes.resolve_for_reading(db, scope)
        if reader_scope in (None, scopes.GLOBAL) or self._has_records(db, reader_scope):
            return None
        projects = self._list_inside_projects(db)
        others = [project for project in projects if project.scope != scopes.GLOBAL]
        if not others:
            return None
        names = [
            f"{clip(project.name, _LONGEST_NAME_SHOWN)} ({_record_count(project):,})"
            for project in others[:_MOST_PROJECTS_NAMED]
        ]
        if len(others) > _MOST_PROJECTS_NAMED:
            names.append("…")
        return (
            "This project is empty, but records exist in "
            f"{format_count(len(others), 'other project')}: {', '.join(names)}. "
            "If one of them is this one, `projects move NAME .` brings its records."
        )

    def _has_records(self, db: sqlite3.Connection, reader_scope: str | None) -> bool:
        """Whether the reader sees any record that isn't global."""
        condition = f"scope NOT NULL AND {scopes.visible_sql()}"
        for source in self.kinds.values():
            sql = f"SELECT 1 FROM (SELECT scope FROM {source}) WHERE {condition} LIMIT 1"
            if fetch_value(db, sql, {"scope": reader_scope}):
                return True
        return False

    def _is_name_taken(self, db: sqlite3.Connection, name: str, *, except_by: str) -> bool:
        """Whether a project has this as its current, earlier or short name."""
        owner = registry.find_project(db, name)
        if owner and owner["scope"] != except_by:
            return True
        projects = self._list_inside_projects(db)
        return any(project.name == name and project.scope != except_by for project in projects)

    def get_project(self, db: sqlite3.Connection, scope: str) -> Project:
        for project in self._list_inside_projects(db):
            if project.scope == scope:
                return project
        return _build_project(db, scope, records={})


def _sort_by_size(projects: Iterable[Project]) -> list[Project]:
    return sorted(projects, key=lambda project: (-_record_count(project), project.name))


def _record_count(project: Project) -> int:
    return sum(project.records.values())


def get_existing_scope(db: sqlite3.Connection, name_or_folder: str) -> str:
    scope = scopes.resolve_for_writing(db, name_or_folder)
    if scope is None:
        raise limits.invalid_field(
            "global", "is no project; records are moved out of it one by one"
        )
    if registry.find_project(db, scope) is None:
        names = fetch_column(db, "SELECT scope FROM ghostpaw_projects")
        message = limits.unknown_name("project", name_or_folder, names).message
        raise NotFoundError(message, recovery="`projects` lists them.")
    return scope


def get_target_scope(db: sqlite3.Connection, name_or_folder: str) -> str:
    """A folder's project may be new."""
    scope = None
    if scopes.is_folder(name_or_folder):
        scope = scopes.resolve_for_writing(db, name_or_folder)
    return scope or get_existing_scope(db, name_or_folder)


def _build_project(
    db: sqlite3.Connection, scope: str | None, records: Mapping[str, int]
) -> Project:
    if scope is None:
        return Project(name=scopes.GLOBAL, scope=scopes.GLOBAL, records=records)
    row = registry.find_project(db, scope)
    origins = registry.marks_of(db, scope, "origin")
    return Project(
        name=scopes.display_name(db, scope),
        scope=scope,
        records=records,
        folder=row["folder"] if row else None,
        origin=min(origins, default=None),
        earlier_names=tuple(registry.marks_of(db, scope, "name")),
    )
