"""Selecting the records that belong to a project, or to other records."""

import sqlite3
from collections.abc import Mapping, Set

from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind
from ghostpaw_core.storage import fetch_column, fetch_rows

# The ids of some records, by their kind.
IdsByKind = Mapping[str, Set[int]]


def records_in_project(
    db: sqlite3.Connection, layouts: LayoutsByKind, scope: str | None
) -> IdsByKind:
    """A project's own records, without their parts. For None, the global ones."""
    ids = {}
    for kind, layout in layouts.items():
        if "scope" in layout.columns:
            ids[kind] = set(
                fetch_column(db, f"SELECT id FROM {layout.name} WHERE scope IS ?", (scope,))
            )
    return ids


def shared_in_project(db: sqlite3.Connection, layouts: LayoutsByKind, scope: str) -> IdsByKind:
    """A project's own records that aren't private, without their parts."""
    ids = {}
    for kind, layout in layouts.items():
        if "scope" not in layout.columns:
            continue
        sql = f"SELECT id FROM {layout.name} WHERE scope = ?"
        if PRIVATE in layout.columns:
            sql += f" AND NOT {PRIVATE}"
        ids[kind] = set(fetch_column(db, sql, (scope,)))
    return ids


def with_parts(
    db: sqlite3.Connection, layouts: LayoutsByKind, records: IdsByKind
) -> dict[str, set[int]]:
    """The records and all of their parts, with a key for every kind.

    A part is in the result only if its owner is, whether or not it was among `records`.
    """
    ids = {kind: set(records.get(kind, ())) for kind in layouts}
    for kind, layout in layouts.items():
        if layout.owner and not layout.is_link:
            owner_ids = ids[layout.references[layout.owner]]
            parts = fetch_rows(db, f"SELECT id, {layout.owner} FROM {layout.name}")
            ids[kind] = {part_id for part_id, owner_id in parts if owner_id in owner_ids}
    return ids
