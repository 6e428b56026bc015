"""Naming the records that a teammate has changed, in a sync's report."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ghostpaw_core.merge.merger import EntryResult, Merger
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.merge.teammate_moves import Reaction
from ghostpaw_core.storage import FullText, fetch_value
from ghostpaw_core.storage.uids import format_key, key_of
from ghostpaw_core.sync.reports import ChangedRecord, RecordChange, SyncReport
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets

_MAX_TITLE_CHARS = 80


@dataclass
class ChangeReporter:
    """Adds what one teammate's file has changed to the `report`, which has each record once."""

    db: sqlite3.Connection
    layouts: LayoutsByKind
    indexes: Sequence[FullText]
    report: SyncReport
    author: str
    # For `log_team_changes`, with the new records too.
    logged: list[tuple[str, str, str, str]] = field(default_factory=list, init=False)

    def add_merge(self, merger: Merger) -> None:
        """A change to a part or a link counts for its record. New records aren't named."""
        new_uids = {result.entry.uid for result in merger.results if result.status == "added"}
        changed: dict[tuple[str, int], None] = {}
        for result in merger.results:
            if record := self._find_changed_record(result, new_uids):
                changed[record] = None
        records = [self._describe(kind, record_id, "changed") for kind, record_id in changed]
        for kind, record_id, key in merger.eraser.erased_records:
            erased = ChangedRecord(
                kind=kind, id=record_id, key=key, change="erased", author=self.author, title=None
            )
            records.append(erased)
        self._add_records(records)
        self._log_new_records(merger.results)

    def add_reactions(self, reactions: Iterable[Reaction]) -> None:
        self._add_records(
            [
                self._describe(entry.layout.kind, entry.id or 0, change)
                for change, entry in reactions
            ]
        )

    def _log_new_records(self, results: Iterable[EntryResult]) -> None:
        titled_tables = {index.table for index in self.indexes}
        for entry, status, _ in results:
            layout = entry.layout
            is_titled = layout.name in titled_tables and not layout.owner
            if status == "added" and is_titled and entry.uid is not None:
                key = format_key(layout.kind, entry.uid)
                self.logged.append((key, entry.author or self.author, "added", layout.kind))

    def _add_records(self, records: list[ChangedRecord]) -> None:
        """What a record is reported for stays, unless it has since left or been erased."""
        reported = {(record.kind, record.id): record for record in self.report.changed_records}
        for record in records:
            if record.key:
                self.logged.append((record.key, record.author, record.change, record.kind))
            if record.change != "changed" or (record.kind, record.id) not in reported:
                reported[record.kind, record.id] = record
        self.report.changed_records = list(reported.values())

    def _find_changed_record(
        self, result: EntryResult, new_uids: set[int | None]
    ) -> tuple[str, int] | None:
        """The kind and id of the record that the entry has changed, if it was here before."""
        if result.status not in ("added", "changed"):
            return None
        layout = result.entry.layout
        uid = result.entry.uid
        if layout.owner:
            uid = result.entry.values[layout.owner]
            layout = self.layouts[layout.references[layout.owner]]
        if uid in new_uids:
            return None
        record_id = fetch_value(self.db, "SELECT id FROM ghostpaw_uids WHERE uid = ?", (uid,))
        while layout.owner:
            sql = f"SELECT {layout.owner} FROM {layout.name} WHERE id = ?"
            record_id = fetch_value(self.db, sql, (record_id,))
            layout = self.layouts[layout.references[layout.owner]]
        if record_id is None:
            return None
        return layout.kind, record_id

    def _describe(self, kind: str, record_id: int, change: RecordChange) -> ChangedRecord:
        return ChangedRecord(
            kind=kind,
            id=record_id,
            key=key_of(self.db, kind, record_id),
            change=change,
            author=self.author,
            title=self._load_title(kind, record_id),
        )

    def _load_title(self, kind: str, record_id: int) -> str | None:
        """A record's title is the first column by which it is searched."""
        table = self.layouts[kind].name
        for index in self.indexes:
            if index.table == table:
                sql = f"SELECT {index.columns[0]} FROM {table} WHERE id = ?"
                title = fetch_value(self.db, sql, (record_id,)) or ""
                return clip(one_line(mask_secrets(title)), _MAX_TITLE_CHARS)
        return None
