"""Which project this copy has a record in, to compare with what another copy says."""

import sqlite3

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.loading import load_entry
from ghostpaw_core.merge.tables import TableLayout
from ghostpaw_core.storage import fetch_rows


class StoredScopes:
    """Reads each table once, so use it while they don't change."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # By kind and uid, a record's id and scope.
        self._records: dict[str, dict[int | None, tuple[int, str | None]]] = {}

    def may_differ(self, entry: Entry) -> bool:
        """Whether the record is here, and perhaps in another project than the entry's."""
        record = self._records_of(entry.layout).get(entry.uid)
        if record is None:
            return False
        _, scope = record
        return scope != entry.values["scope"] or "scope" in entry.rivals

    def by_stamp(self, entry: Entry) -> dict[int, str | None]:
        """The record's project here and its rivals, by the stamp of the edit that put it there."""
        record = self._records_of(entry.layout).get(entry.uid)
        if record is None:
            return {}
        record_id, _ = record
        stored = load_entry(self._db, entry.layout, (record_id, ""))
        if stored is None:
            return {}
        return {rival.stamp: rival.values[0] for rival in reversed(stored.candidates("scope"))}

    def _records_of(self, layout: TableLayout) -> dict[int | None, tuple[int, str | None]]:
        if layout.kind not in self._records:
            sql = f"""SELECT uid, id, scope FROM {layout.name} JOIN ghostpaw_uids AS uids USING (id)
                WHERE uids.kind = ?"""
            rows = fetch_rows(self._db, sql, (layout.kind,))
            self._records[layout.kind] = {uid: (record_id, scope) for uid, record_id, scope in rows}
        return self._records[layout.kind]
