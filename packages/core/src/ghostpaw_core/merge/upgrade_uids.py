"""Upgrade step: uids and stamps for records that have none.

Those are the records of format 1 and of the npm packages, and the rows that a migration adds.
Two copies of one file must give each record the same uid, so it is derived, not random. Changing
how would double records: files and exports that were upgraded earlier have the uids made here.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from ghostpaw_core.merge.entries import STAMPS_PER_MS
from ghostpaw_core.merge.tables import EVERY_FIELD, TableLayout
from ghostpaw_core.storage import execute_many, fetch_rows, uids

# A uid outlives an erasure, so it takes too little from a text to confirm a guess at that text.
_TEXT_HASH_RANGE = 4096


def derive_record_uid(layout: TableLayout, record_id: int, values: Mapping[str, Any]) -> int:
    """The references in `values` must be uids."""
    spec = layout.spec
    if spec.occurrence_key:
        series_column, time_column = spec.occurrence_key
        series_uid = values.get(series_column)
        occurs_at = values.get(time_column)
        if series_uid is not None and occurs_at is not None:
            return uids.recurring_uid(series_uid, occurs_at)

    facts = []
    for column in spec.identity_columns:
        value = values[column]
        if isinstance(value, str):
            value = crc32(value.encode()) % _TEXT_HASH_RANGE
        facts.append(value)
    is_only_part = spec.identity_columns == (layout.owner,)
    if not is_only_part:
        facts.append(record_id)
    return uids.derive_uid(layout.kind, *facts)


def derive_record_stamp(layout: TableLayout, values: Mapping[str, Any]) -> int | None:
    """One stamp for all fields, from the record's last change. None if it was never changed."""
    changed_at: int = max((values[column] or 0 for column in layout.spec.change_times), default=0)
    created_at = values.get("created_at") or 0
    if changed_at <= max(0, created_at):
        return None
    return changed_at * STAMPS_PER_MS


def add_missing_uids(db: sqlite3.Connection, layout: TableLayout) -> None:
    """Give a uid and a stamp to each record without a uid. Its owner must have one already."""
    uid_rows = []
    stamp_rows = []
    for record in _records_without_uid(db, layout):
        uid = derive_record_uid(layout, record["id"], record)
        uid_rows.append((layout.kind, record["id"], uid))
        if stamp := derive_record_stamp(layout, record):
            stamp_rows.append((layout.kind, record["id"], EVERY_FIELD, stamp))
    execute_many(db, "INSERT INTO ghostpaw_uids VALUES (?, ?, ?, NULL)", uid_rows)
    execute_many(db, "INSERT INTO ghostpaw_edits VALUES (?, ?, '', ?, ?, NULL)", stamp_rows)


def _records_without_uid(db: sqlite3.Connection, layout: TableLayout) -> list[dict[str, Any]]:
    """The columns that a uid and a stamp are derived from, with references as uids."""
    spec = layout.spec
    needed = {"created_at", *spec.identity_columns, *spec.change_times}
    if spec.occurrence_key:
        needed.update(spec.occurrence_key)
    selected = ["id"]
    for column in needed & layout.columns.keys():
        if kind := layout.references.get(column):
            uid = f"SELECT uid FROM ghostpaw_uids WHERE kind = '{kind}' AND id = record.{column}"
            selected.append(f"({uid}) AS {column}")
        else:
            selected.append(column)
    sql = f"""SELECT {", ".join(selected)} FROM {layout.name} AS record
        WHERE id NOT IN (SELECT id FROM ghostpaw_uids WHERE kind = ?)"""
    return [dict(row) for row in fetch_rows(db, sql, (layout.kind,))]
