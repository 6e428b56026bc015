"""Giving another copy's records the names that their projects have here.

Two projects are the same if they share a key. A name never joins them.
"""

import sqlite3
from collections.abc import Iterable, Sequence

from ghostpaw_core.merge import upgrade_project_lines
from ghostpaw_core.merge.entries import Entry, Rival
from ghostpaw_core.merge.project_lines import ProjectLine, scopes_in
from ghostpaw_core.merge.stored_scopes import StoredScopes
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.projects import first_origin, naming, registry
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.storage import uncounted_changes


def merge_projects(
    db: sqlite3.Connection, projects: Sequence[ProjectLine], entries: Sequence[Entry]
) -> dict[str, str]:
    """Take in one file's projects, in a transaction. Returns their names here, by those there.

    A project without keys is matched by the `entries`, so pass all of an older file's.
    """
    lines = {project.scope: project for project in projects}
    for entry in entries:
        for scope in scopes_in(entry) - lines.keys():
            lines[scope] = ProjectLine(scope, [], [], 0, marks=None)
    lines_with_keys = upgrade_project_lines.add_keys(db, list(lines.values()), entries)

    names = {}
    with uncounted_changes(db):
        # An id that was handed over must be given up here before another project can have it.
        for line in sorted(lines_with_keys, key=lambda line: not line.values_of("handed")):
            names[line.scope] = _merge_project(db, line)
            upgrade_project_lines.record_former_origins(db, lines[line.scope], names[line.scope])
    # A later line may have joined or renamed an earlier one's project.
    return {theirs: registry.current_name(db, ours) for theirs, ours in names.items()}


def use_local_names(
    db: sqlite3.Connection, entries: Sequence[Entry], names: dict[str, str]
) -> None:
    """Translate the entries' projects. A record that is here already only changes it by a move."""
    stored_scopes = StoredScopes(db)
    for entry in entries:
        if "scope" not in entry.layout.columns:
            continue
        entry.convert_column("scope", lambda name: names.get(name, name))
        if stored_scopes.may_differ(entry):
            _keep_stored_projects(entry, stored_scopes.by_stamp(entry))


def with_local_names(tombstones: Iterable[Tombstone], names: dict[str, str]) -> list[Tombstone]:
    renamed = []
    for tombstone in tombstones:
        if tombstone.scope in names:
            renamed.append(tombstone._replace(scope=names[tombstone.scope]))
        else:
            renamed.append(tombstone)
    return renamed


def _keep_stored_projects(entry: Entry, stored: dict[int, str | None]) -> None:
    """Where both copies have the same edit, and put it in different projects, ours holds."""
    rivals = []
    for rival in entry.candidates("scope"):
        scope = stored.get(rival.stamp, rival.values[0])
        rivals.append(Rival(rival.stamp, (scope,)))
    entry.values["scope"] = rivals[0].values[0]
    if "scope" in entry.rivals:
        entry.rivals["scope"] = list(dict.fromkeys(rivals))


def _merge_project(db: sqlite3.Connection, line: ProjectLine) -> str:
    marks = [("origin", origin) for origin in line.origins]
    marks.extend(line.marks or ())
    heir = _find_heir(db, line)
    if heir:
        marks = [mark for mark in marks if mark[0] not in ("id", "key", "holder")]
    matches = _find_matches(db, marks, heir)
    for follower in _find_followers(db, line):
        first_origin.give_up_ids(db, follower)
        if follower not in matches:
            matches.append(follower)
    if not matches:
        return _add_project(db, line, marks)

    scope = line.scope if line.scope in matches else matches[0]
    origins_before = registry.origins_of(db, scope)
    merges_before = {merge for match in matches for merge in registry.merge_ids(db, match)}
    for match in matches:
        if match != scope:
            registry.move_project(db, match, scope)
    _add_marks(db, scope, marks)

    has_more_origins = origins_before and registry.origins_of(db, scope) != origins_before
    has_new_merge = set(registry.merge_ids(db, scope)) != merges_before
    if (len(matches) > 1 or has_more_origins) and not has_new_merge:
        _add_marks(db, scope, [("merge", registry.random_key())])
    return _merge_names(db, line, scope)


def _find_matches(db: sqlite3.Connection, marks: list[Mark], heir: str | None) -> list[str]:
    matches = [heir] if heir else []
    for mark in marks:
        if mark[0] in registry.KEY_KINDS:
            scope = registry.find_project_by_key(db, mark)
            if scope and scope not in matches:
                matches.append(scope)
    return matches


def _find_heir(db: sqlite3.Connection, line: ProjectLine) -> str | None:
    """The project that this one became here, if the other copy hasn't heard of its origin yet."""
    if line.origins:
        return None
    tokens = line.values_of("holder", "key")
    heirs = {registry.find_project_by_mark(db, "handed", token) for token in tokens}
    return heirs.pop() if len(heirs) == 1 else None


def _find_followers(db: sqlite3.Connection, line: ProjectLine) -> list[str]:
    """The projects here that became this one there. One with a further holder stays apart."""
    if not line.origins:
        return []
    handed = line.values_of("handed")
    candidates = set()
    for token in handed:
        for kind in ("holder", "key"):
            if scope := registry.find_project_by_mark(db, kind, token):
                candidates.add(scope)
    return [
        scope
        for scope in sorted(candidates)
        if first_origin.tokens_of(db, scope) <= handed and not registry.origins_of(db, scope)
    ]


def _add_project(db: sqlite3.Connection, line: ProjectLine, marks: list[Mark]) -> str:
    if _is_name_free(db, line.scope, for_project=None):
        scope = line.scope
        registry.save_project(db, scope, marks=_unused_marks(db, marks), renamed_at=line.renamed_at)
    else:
        scope = naming.unused_name(db, naming.short_name(line.scope) or line.scope, marks)
        registry.save_project(db, scope, marks=_unused_marks(db, marks))
    return _merge_names(db, line, scope)


def _add_marks(db: sqlite3.Connection, scope: str, marks: list[Mark]) -> None:
    keys = registry.keys_of(db, scope)
    new_marks = [mark for mark in _unused_marks(db, marks) if mark not in keys]
    if new_marks:
        # With `keys`, as a chosen name that is the only key isn't stored as a mark.
        registry.save_project(db, scope, [*keys, *new_marks])
        registry.count_change(db)


def _unused_marks(db: sqlite3.Connection, marks: list[Mark]) -> list[Mark]:
    return [mark for mark in marks if registry.find_project_by_mark(db, *mark) is None]


def _merge_names(db: sqlite3.Connection, line: ProjectLine, scope: str) -> str:
    """The later rename holds, and the other names keep working, as far as they are free here."""
    project = registry.find_project(db, scope)
    is_later = project is not None and line.renamed_at > project["renamed_at"]
    if is_later and _is_name_free(db, line.scope, for_project=scope):
        if line.scope != scope:
            registry.move_project(db, scope, line.scope)
        scope = line.scope
        registry.save_project(db, scope, renamed_at=line.renamed_at)
    for name in (line.scope, *line.former_names):
        if registry.find_project(db, name) is None and _is_name_free(db, name, for_project=scope):
            registry.save_project(db, scope, [("name", name)])
    return scope


def _is_name_free(db: sqlite3.Connection, name: str, *, for_project: str | None) -> bool:
    """False also for `shop` while that means a folder's project here, such as `shop-3fa9c1`."""
    if project := registry.find_project(db, name):
        return bool(project["scope"] == for_project)
    for scope in naming.find_by_short_name(db, name):
        if scope != for_project and registry.marks_of(db, scope, "folder"):
            return False
    return True
