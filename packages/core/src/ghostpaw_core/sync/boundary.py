"""Which records a place covers."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.selection import IdsByKind, shared_in_project, with_parts
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.team_records import add_team_records
from ghostpaw_core.storage.uids import uid_of
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.transfer import Transfer


def records_inside(
    db: sqlite3.Connection, transfer: Transfer, layouts: LayoutsByKind, place: StoredPlace
) -> dict[str, set[int]] | None:
    """The records that may go to the place, and be changed from it. None means everything.

    This also brings the place's `scope` or `uids` up to date, without saving them.
    """
    if not place.scope and not place.names:
        return None
    shared: IdsByKind = {}
    if place.scope:
        renamed_to = registry.find_project_by_mark(db, "name", place.scope)
        place.scope = renamed_to or place.scope
        shared = shared_in_project(db, layouts, place.scope)
    if not place.names:
        return with_parts(db, layouts, shared)

    records = dict(_named_records(db, transfer, place))
    for kind, ids in records.items():
        if "scope" in layouts[kind].columns:
            records[kind] = ids & shared.get(kind, set())
    return with_parts(db, layouts, records)


def note_records_at_place(
    db: sqlite3.Connection, place: StoredPlace, entries: Iterable[Entry]
) -> int:
    """Remember that a project's team has these. Returns how many of the records are new to that."""
    uids_by_kind: dict[str, list[int]] = defaultdict(list)
    for entry in entries:
        if entry.uid is not None and "scope" in entry.values:
            uids_by_kind[entry.layout.kind].append(entry.uid)
    if not place.scope or not uids_by_kind:
        return 0
    return add_team_records(db, place.scope, uids_by_kind)


def _named_records(db: sqlite3.Connection, transfer: Transfer, place: StoredPlace) -> IdsByKind:
    """The records that have the place's names, and those that the product shares with them."""
    # A record may get its name, or arrive through another place, after this one was added.
    rules = transfer.make_rules()
    uids = set(place.uids)
    for name in place.names:
        if record := rules.find_named_record(db, name):
            kind, record_id = record
            uids.add(uid_of(db, kind, record_id) or 0)
    place.uids = sorted(uids)
    return rules.with_shared_records(db, _records_with_uids(db, place.uids))


def _records_with_uids(db: sqlite3.Connection, uids: list[int]) -> IdsByKind:
    ids: dict[str, set[int]] = defaultdict(set)
    sql = f"SELECT kind, id FROM ghostpaw_uids WHERE uid {in_json_list()}"
    for kind, record_id in fetch_rows(db, sql, (json_list(uids),)):
        ids[kind].add(record_id)
    return dict(ids)
