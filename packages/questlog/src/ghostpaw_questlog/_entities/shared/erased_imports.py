"""Remembering erased records by their ids in other programs' files, so that no import revives one.

A tombstone does that only for a record whose uid an import derives again. That leaves checklists,
records that were stored with a random uid, and our own calendar export. So each copy that erases a
record keeps a digest of the id, without any text.
"""

import sqlite3

from ghostpaw_core import storage
from ghostpaw_core.projects import registry
from ghostpaw_core.storage.uids import derive_uid
from ghostpaw_questlog._entities.shared.record_table import RecordTable


def export_key(table: RecordTable, record_id: int, created_at: int) -> str:
    """A record's id in an exported file. Importing that file finds the record by it."""
    return f"{table.kind}-{record_id}-{created_at}@ghostpaw"


def remember_erased(db: sqlite3.Connection, table: RecordTable, row: sqlite3.Row) -> None:
    key = row["external_id"] or export_key(table, row["id"], row["created_at"])
    # We don't know whether its file tells when it was created.
    for created_at in (row["created_at"], None):
        digest = _derive_digest(row["scope"], table, key, created_at)
        storage.execute(db, "INSERT OR IGNORE INTO questlog_erased_imports VALUES (?)", (digest,))


class ErasedImports:
    """What was erased from one project, under any of its names, or from the global records."""

    def __init__(self, db: sqlite3.Connection, scope: str | None) -> None:
        self._digests = set(storage.fetch_column(db, "SELECT digest FROM questlog_erased_imports"))
        self._scopes: list[str | None] = [None]
        if scope:
            self._scopes += [scope, *registry.marks_of(db, scope, "name")]

    def includes(self, table: RecordTable, key: str, created_at: int | None) -> bool:
        """`created_at` tells apart the things to which two trackers gave one id."""
        if not self._digests:
            return False
        return any(
            _derive_digest(scope, table, key, created_at) in self._digests for scope in self._scopes
        )


def _derive_digest(scope: str | None, table: RecordTable, key: str, created_at: int | None) -> int:
    created_second = None
    if created_at is not None:
        # A calendar has no milliseconds.
        created_second = created_at // 1000
    return derive_uid("erased import", scope, table.kind, key, created_second)
