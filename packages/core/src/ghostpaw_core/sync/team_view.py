"""A few records as a team's place gets them, taken from the entries that a sync would send."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.selection import IdsByKind, with_parts
from ghostpaw_core.merge.serialization import parse_rivals
from ghostpaw_core.merge.tables import LayoutsByKind, read_layouts
from ghostpaw_core.storage import fetch_rows, fetch_value, in_json_list, json_list
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.outgoing import entries_for_team, record_of
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.transfer import Transfer


@dataclass
class OutgoingRecord:
    entry: Entry
    # Its parts and links.
    parts: list[Entry] = field(default_factory=list)
    has_secret: bool = False


class TeamView(NamedTuple):
    # Those of the records that the place gets.
    records: list[OutgoingRecord]
    # The place's other records that refer to them, with only the parts and links that do.
    referring: list[OutgoingRecord]
    # Everything that the entries above refer to.
    entries_by_uid: dict[int | None, Entry]


def view_as_team(
    db: sqlite3.Connection, transfer: Transfer, place: StoredPlace, records: IdsByKind
) -> TeamView:
    """Call this in a transaction. It writes nothing."""
    layouts = read_layouts(db, transfer.tables)
    inside = records_inside(db, transfer, layouts, place) or {}
    wanted = _intersect(with_parts(db, layouts, records), inside)
    # Preparing a whole project takes seconds. An entry depends only on what it refers to.
    nearby = _intersect(with_parts(db, layouts, _with_neighbours(db, layouts, wanted)), inside)
    entries, with_secrets = entries_for_team(db, transfer, layouts, place, nearby)

    entries_by_uid = {entry.uid: entry for entry in entries if entry.uid is not None}
    view = TeamView([], [], dict(entries_by_uid.items()))
    wanted_uids = {
        uid for uid, entry in entries_by_uid.items() if entry.id in wanted[entry.layout.kind]
    }
    outgoing_by_uid: dict[int | None, OutgoingRecord] = {}
    for entry in entries:
        record = record_of(entry, view.entries_by_uid)
        is_wanted = record.uid in wanted_uids
        if not is_wanted and wanted_uids.isdisjoint(_referenced_uids(entry)):
            continue
        if record.uid not in outgoing_by_uid:
            outgoing = OutgoingRecord(record)
            outgoing_by_uid[record.uid] = outgoing
            if is_wanted:
                outgoing.has_secret = (record.layout.kind, record.id) in with_secrets
                view.records.append(outgoing)
            else:
                view.referring.append(outgoing)
        if entry is not record:
            outgoing_by_uid[record.uid].parts.append(entry)
    return view


def _intersect(records: IdsByKind, inside: IdsByKind) -> IdsByKind:
    return {kind: ids & inside[kind] for kind, ids in records.items()}


def _referenced_uids(entry: Entry) -> list[int]:
    return [entry.values[column] for column in entry.layout.references]


def _with_neighbours(
    db: sqlite3.Connection, layouts: LayoutsByKind, records: IdsByKind
) -> IdsByKind:
    """The records, and all that share a row with one, or with a rival value of one."""
    found = defaultdict(set, {kind: set(ids) for kind, ids in records.items()})
    for kind, record_id in [
        *_list_row_mates(db, layouts, records),
        *_list_rival_targets(db, layouts),
    ]:
        if record_id not in found[kind]:
            found[kind].add(record_id)
            top_kind, top_id = find_top_record(db, layouts, kind, record_id)
            found[top_kind].add(top_id)
    return found


def _list_row_mates(
    db: sqlite3.Connection, layouts: LayoutsByKind, records: IdsByKind
) -> Iterator[tuple[str, int]]:
    for layout in layouts.values():
        kinds_by_column = dict(layout.references)
        if not layout.is_link:
            kinds_by_column["id"] = layout.kind
        condition = " OR ".join(f"{column} {in_json_list()}" for column in kinds_by_column)
        sql = f"SELECT {', '.join(kinds_by_column)} FROM {layout.name} WHERE {condition}"
        params = [json_list(records[kind]) for kind in kinds_by_column.values()]
        rows: list[sqlite3.Row] = fetch_rows(db, sql, params)
        if layout.is_link and layout.references.keys() >= set(layout.key):
            # A link that was removed is published too, and only its edits are left of it.
            first, second = layout.key
            sql = f"""SELECT a AS {first}, b AS {second} FROM ghostpaw_edits
                WHERE kind = ? AND (a {in_json_list()} OR b {in_json_list()})"""
            ends = [json_list(records[layout.references[column]]) for column in layout.key]
            rows += fetch_rows(db, sql, (layout.kind, *ends))
        for row in rows:
            for column, record_id in dict(row).items():
                if record_id is not None:
                    yield kinds_by_column[column], record_id


def _list_rival_targets(db: sqlite3.Connection, layouts: LayoutsByKind) -> list[tuple[str, int]]:
    """What the rivals in open clashes refer to. They are few, so all records count."""
    sql = "SELECT rivals, kind, field FROM ghostpaw_rivals WHERE kind " + in_json_list()
    uids = []
    for stored_json, kind, name in fetch_rows(db, sql, (json_list(layouts),)):
        layout = layouts[kind]
        for rival in parse_rivals(layout, name, json.loads(stored_json)):
            for column, value in zip(layout.fields[name], rival.values, strict=True):
                if column in layout.references and value is not None:
                    uids.append(value)
    sql = f"SELECT kind, id FROM ghostpaw_uids WHERE uid {in_json_list()}"
    return [(row["kind"], row["id"]) for row in fetch_rows(db, sql, (json_list(uids),))]


def find_top_record(
    db: sqlite3.Connection, layouts: LayoutsByKind, kind: str, record_id: int
) -> tuple[str, int]:
    """The kind and id of the record that this is a part of, or else its own."""
    layout = layouts[kind]
    while layout.owner:
        sql = f"SELECT {layout.owner} FROM {layout.name} WHERE id = ?"
        record_id = fetch_value(db, sql, (record_id,))
        layout = layouts[layout.references[layout.owner]]
    return layout.kind, record_id
