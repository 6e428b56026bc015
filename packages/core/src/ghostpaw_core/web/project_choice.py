"""The project of an address. Each product has its own list, and may know it by another name."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core import storage
from ghostpaw_core.errors import NotFoundError, StorageError
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.projects.catalogue import ProjectCatalogue
from ghostpaw_core.projects.checkout import path_text
from ghostpaw_core.projects.recognition import ProjectMatch
from ghostpaw_core.web.served_site import ServedSite

# Besides keys, these marks say which project is meant in all files of one machine.
_LOCAL_MARK_KINDS = ("plain", "no id")


class ProjectChoice(NamedTuple):
    # As the address has it.
    name: str
    # The scope to use, by product.
    scopes: dict[str, str]
    # What the switch offers: each project's label by its name.
    labels: dict[str, str]


@dataclass
class _Project:
    name: str
    label: str
    marks: set[registry.Mark]
    # Its stored name in each product that knows it.
    scopes: dict[str, str]


def choose_project(sites: Sequence[ServedSite], wanted: str | None) -> ProjectChoice:
    """`wanted` is anything that `--scope` takes. Without it, `GHOSTPAW_SCOPE` decides."""
    projects: list[_Project] = []
    matches = {}
    for served in sites:
        catalogue = served.site.product.projects
        if not catalogue:
            continue
        # One unreadable file must not take the other products' pages with it.
        with suppress(StorageError), served.file.use() as db:
            names = _list_stored_names(db, catalogue, wanted)
            matches[served.name] = scope.match_scope(db, wanted or None)
            _join_projects(projects, [_read_project(db, served.name, name) for name in names])

    labels = _label_projects(projects)
    project = _find_meant_project(projects, matches, wanted)
    if project:
        scopes = {served.name: _scope_in(served, project, sites) for served in sites}
        return ProjectChoice(project.name, scopes, labels)

    # A new project is stored with its first record.
    match = next(iter(matches.values()), ProjectMatch(wanted or scope.ALL, is_known=False))
    name = match.scope
    if match.folder:
        _check_folder(match.folder)
        # Until then, a name would no longer mean this folder after a restart.
        name = path_text(match.folder)
        labels[name] = path_text(match.folder.name) or name
    elif name not in (scope.ALL, scope.GLOBAL):
        labels[name] = name
    return ProjectChoice(name, {served.name: name for served in sites}, labels)


def _check_folder(folder: Path) -> None:
    """After a typing error, no agent would ever get the project's records."""
    if not os.path.isdir(folder):  # noqa: PTH112 - `is_dir` raises for a name that is too long
        raise NotFoundError(
            f"There is no folder {path_text(folder)}.",
            recovery="Correct the path, or give the project a name.",
        )


def _list_stored_names(
    db: sqlite3.Connection, catalogue: ProjectCatalogue, wanted: str | None
) -> list[str]:
    """Also of the projects that only have records outside the file, such as conversations."""
    names = storage.fetch_column(db, "SELECT scope FROM ghostpaw_projects")
    if not catalogue.outside:
        return names
    for project in catalogue.outside.list_projects(db):
        if project.scope in names:
            continue
        names.append(project.scope)
        if project.scope == wanted:
            # Otherwise a form would take the name for a new project's.
            with storage.uncounted_changes(db), storage.atomic(db):
                catalogue.register_outside_projects(db, project.scope)
    return names


def _read_project(db: sqlite3.Connection, product_name: str, stored: str) -> _Project:
    marks = {("name", stored), *registry.keys_of(db, stored)}
    for kind in _LOCAL_MARK_KINDS:
        marks.update((kind, mark) for mark in registry.marks_of(db, stored, kind))
    return _Project(stored, scope.display_name(db, stored), marks, {product_name: stored})


def _join_projects(projects: list[_Project], next_products: Sequence[_Project]) -> None:
    """Add the next product's projects, each to the one that it shares a mark with, if any."""
    pairs = [(old, new) for old in projects for new in next_products if old.marks & new.marks]
    # After a merge in only one product, two projects of another share its marks.
    pairs.sort(key=lambda pair: (pair[0].name != pair[1].name, pair[0].label != pair[1].label))
    unmatched = {new.name: new for new in next_products}
    for old, new in pairs:
        if new.name in unmatched and old.scopes.keys().isdisjoint(new.scopes):
            old.scopes |= unmatched.pop(new.name).scopes
    projects += unmatched.values()


def _label_projects(projects: Sequence[_Project]) -> dict[str, str]:
    """Sorted. A short name may be clear within each product, and yet not among them."""
    short_labels = [project.label for project in projects]
    labels = {}
    for project in sorted(projects, key=lambda project: (project.label, project.name)):
        is_clear = short_labels.count(project.label) == 1
        labels[project.name] = project.label if is_clear else project.name
    return labels


def _find_meant_project(
    projects: Sequence[_Project], matches: dict[str, ProjectMatch], wanted: str | None
) -> _Project | None:
    for project in projects:
        if project.name == wanted:
            return project
    for product_name, match in matches.items():
        for project in projects:
            if project.scopes.get(product_name) == match.scope:
                return project
    return None


def _scope_in(served: ServedSite, project: _Project, sites: Sequence[ServedSite]) -> str:
    """A product that hasn't met the project gets its folder, as an agent would give it."""
    if served.name in project.scopes:
        return project.scopes[served.name]
    for other in sites:
        if other.name in project.scopes:
            with other.file.use() as db:
                if folder := scope.working_folder(db, project.scopes[other.name]):
                    return str(folder)
    return project.name
