"""Upgrade step: keys for the projects in a file of format 1 or 2.

Such a project is matched by its origin, else by its name if the user chose that, else by the
records that both copies have.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.project_lines import ProjectLine
from ghostpaw_core.merge.stored_scopes import StoredScopes
from ghostpaw_core.projects import registry
from ghostpaw_core.projects.checkout_ids import digest
from ghostpaw_core.projects.registry import Mark
from ghostpaw_core.projects.upgrade_projects import RecordAge, chosen_names, derive_keys


def add_keys(
    db: sqlite3.Connection, lines: list[ProjectLine], entries: Sequence[Entry]
) -> list[ProjectLine]:
    if all(line.marks is not None for line in lines):
        return lines
    entries_by_scope = defaultdict(list)
    for entry in entries:
        entries_by_scope[entry.values.get("scope")].append(entry)
    upgraded = []
    for line in lines:
        if line.marks is None:
            upgraded.append(_upgrade_line(db, line, entries_by_scope[line.scope]))
        else:
            upgraded.append(line)
    return upgraded


def record_former_origins(db: sqlite3.Connection, line: ProjectLine, scope: str) -> None:
    """Have the brief name the project, in the clones of the origins that it didn't keep."""
    if line.marks is None:
        origins = set(line.origins) - set(registry.origins_of(db, scope))
        registry.save_project(db, scope, [("former origin", origin) for origin in origins])


def _upgrade_line(db: sqlite3.Connection, line: ProjectLine, entries: list[Entry]) -> ProjectLine:
    owners = {registry.find_project_by_mark(db, "origin", origin) for origin in line.origins}
    if len(owners) == 1 and None not in owners:
        return line._replace(marks=[])
    names = chosen_names(line.scope, line.former_names, line.renamed_at)
    if names and not line.origins:
        return line._replace(marks=[("chosen", name) for name in names])

    scope = _find_by_records(db, entries)
    if scope and line.origins and not _may_take_records_of_an_origin(db, scope):
        scope = None
    keys = registry.keys_of(db, scope) if scope else []
    if len(line.origins) == 1:
        return line._replace(marks=keys)
    # Several origins may have been joined by a guess, so none of them leads to the project.
    return line._replace(origins=[], marks=keys or _derive_keys(line, entries))


def _may_take_records_of_an_origin(db: sqlite3.Connection, scope: str) -> bool:
    """Not if it has an origin or a folder here: an equal path may have joined the two."""
    project = registry.find_project(db, scope)
    return project is not None and not project["folder"] and not registry.origins_of(db, scope)


def _find_by_records(db: sqlite3.Connection, entries: list[Entry]) -> str | None:
    """The project that has most of these records here, of those that neither copy moved since."""
    stored_scopes = StoredScopes(db)
    votes: Counter[str] = Counter()
    for entry in entries:
        stamp = entry.candidates("scope")[0].stamp
        if scope := stored_scopes.by_stamp(entry).get(stamp):
            votes[scope] += 1
    return max(sorted(votes), key=lambda scope: votes[scope], default=None)


def _derive_keys(line: ProjectLine, entries: list[Entry]) -> list[Mark]:
    """The keys that the other copy will give the project when it is upgraded."""
    ages: dict[str, list[RecordAge]] = defaultdict(list)
    for entry in entries:
        ages[entry.layout.kind].append((entry.values.get("created_at") or 0, entry.uid or 0))
    keys = derive_keys([line.scope, *line.former_names], map(min, ages.values()))
    return keys or [("key", digest(line))]
