"""Writing a product's own export: a header, and then one JSON line for each row of its tables."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.merge import text_limits
from ghostpaw_core.merge.loading import StoredEntries
from ghostpaw_core.merge.project_lines import projects_to_json, scopes_in
from ghostpaw_core.merge.selection import IdsByKind, with_parts
from ghostpaw_core.merge.serialization import entry_to_export_json, format_line, tombstone_to_json
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.merge.tombstones import Tombstone, list_tombstones
from ghostpaw_core.merge.writing import last_id
from ghostpaw_core.storage import Schema
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.header import format_name


class ProjectSelection(NamedTuple):
    """The records to export of one project, or of the global ones."""

    # Empty for the global records. A project that is yet to be joined from several has several.
    scopes: list[str]
    records: IdsByKind


def export_lines(
    db: sqlite3.Connection,
    schema: Schema,
    layouts: LayoutsByKind,
    now: datetime,
    selection: ProjectSelection | None = None,
) -> Iterator[str]:
    """Everything, or the selected records with their parts."""
    inside = None
    if selection:
        inside = with_parts(db, layouts, selection.records)
    entries = StoredEntries(db, layouts, inside)
    body = []
    removed_links = []
    scopes: set[str] = set()
    long_text_digests: set[str] = set()
    for entry in entries:
        data = entry_to_export_json(entry, entries.ids_by_uid)
        scopes.update(scopes_in(entry))
        long_text_digests |= text_limits.digest_long_texts([entry])
        if entry.exists:
            body.append(format_line(data))
        else:
            removed_links.append(data)

    header: Json = {
        "format": format_name(schema),
        "version": schema.version,
        "exportedAt": clock.to_ms(now),
        "records": len(body),
        "lastIds": {},
    }
    if selection is None:
        header["lastIds"] = _last_ids(db, layouts)
    # What is no row goes into the header, where a program that reads the rows won't meet it.
    tombstones = _tombstones_to_export(db, layouts, selection)
    scopes.update(tombstone.scope for tombstone in tombstones if tombstone.scope)
    if projects := projects_to_json(db, scopes):
        header["projects"] = projects
    if removed_links:
        header["removed"] = removed_links
    if tombstones:
        header["erased"] = [tombstone_to_json(tombstone) for tombstone in tombstones]
    if long_text_digests:
        header[text_limits.HEADER_KEY] = sorted(long_text_digests)
    yield format_line(header)
    yield from body


def _last_ids(db: sqlite3.Connection, layouts: LayoutsByKind) -> dict[str, int]:
    last_ids = {}
    for kind, layout in layouts.items():
        if layout.is_link:
            continue
        if highest_id := last_id(db, layout):
            last_ids[kind] = highest_id
    return last_ids


def _tombstones_to_export(
    db: sqlite3.Connection, layouts: LayoutsByKind, selection: ProjectSelection | None
) -> list[Tombstone]:
    if selection is None:
        return list_tombstones(db, layouts)
    # The global records get none, as a tombstone without a project may also be from another copy.
    tombstones: set[Tombstone] = set()
    for scope in selection.scopes:
        tombstones.update(list_tombstones(db, layouts, scope))
    return sorted(tombstones, key=lambda tombstone: tombstone.uid)
