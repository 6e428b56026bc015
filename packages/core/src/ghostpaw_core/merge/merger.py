"""Bringing another copy's entries into this one."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from ghostpaw_core.errors import GhostPawError, InvalidInputError, StorageError
from ghostpaw_core.merge import masking, moved_parts, text_limits, writing
from ghostpaw_core.merge.clash_reports import report_remaining_conflicts, report_unmoved_text
from ghostpaw_core.merge.entries import Entry, FieldConflict, Values
from ghostpaw_core.merge.eraser import Eraser
from ghostpaw_core.merge.id_map import PENDING_ID, Boundary, IdMap
from ghostpaw_core.merge.loading import load_entry
from ghostpaw_core.merge.moved_texts import set_aside_unmoved_texts
from ghostpaw_core.merge.resolution import merge_entries
from ghostpaw_core.merge.rules import Clash, MergeBatch, MergeRules
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind, TableLayout
from ghostpaw_core.merge.teammate_moves import repeat_move, undo_hiding
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.storage import FullText, atomic, execute, extra_terms

# "erased": it or its owner is erased here. "outside": it is beyond the place's boundary, or needs a
# record that is, or that this copy doesn't have.
EntryStatus = Literal["added", "changed", "unchanged", "erased", "outside"]


class EntryResult(NamedTuple):
    """What became of an arriving entry."""

    entry: Entry
    status: EntryStatus
    # The record's id in this copy.
    id: int | None = None


class Merger:
    """One merge. Call `find_changes` first, which only reads, and needs no write lock.

    Then, under the lock, call `eraser.apply_tombstones` and `reserve_ids`, and `write_entries`
    once or for one group of the changes after another.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        layouts: LayoutsByKind,
        rules: MergeRules,
        indexes: Sequence[FullText],
        now: datetime,
        boundary: Boundary | None = None,
    ) -> None:
        self.layouts = layouts
        self.rules = rules
        self.results: list[EntryResult] = []
        self.clashes: list[Clash] = []
        # One for each entry that was left out, as a text in it is too long.
        self.length_errors: list[InvalidInputError] = []
        self._db = db
        self._indexes = indexes
        self._now = now
        self._boundary = boundary
        self._ids = IdMap(db, boundary)
        self.eraser = Eraser(layouts, rules, self._ids)
        self._new_ids: dict[str, set[int]] = defaultdict(set)

    def find_changes(
        self,
        entries: Iterable[Entry],
        erased: Sequence[Tombstone],
        allowance: text_limits.LongTextAllowance = text_limits.NO_ALLOWANCE,
    ) -> list[Entry]:
        """The entries that would change something here. Owners must come before their parts.

        The entries lose the references that they may not make.
        """
        self._ids.erased_uids = self.eraser.uids_to_erase(erased)
        accepted = []
        for entry in entries:
            if status := self._refusal_status(entry):
                self.results.append(EntryResult(entry, status))
                continue
            if error := self._length_error(entry, allowance):
                self.length_errors.append(error)
                continue
            kind = entry.layout.kind
            if entry.uid is not None and self._ids.stored_id(kind, entry.uid) is None:
                self._ids.new_records[entry.uid] = (kind, PENDING_ID)
            accepted.append(entry)

        # A second pass, as an entry may refer to a new record that comes after it.
        changes = []
        for entry in accepted:
            if not self._confine_to_boundary(entry):
                if entry.uid is not None:
                    self._ids.new_records.pop(entry.uid, None)
                self.results.append(EntryResult(entry, "outside"))
            elif ours := self._stored_entry_that_covers(entry):
                self.results.append(EntryResult(entry, "unchanged", ours.id))
            else:
                changes.append(entry)
        return changes

    def reserve_ids(self, entries: Sequence[Entry]) -> None:
        """Give the new records ids, in their order. An export's own are kept if they are free."""
        last_ids = {
            kind: writing.last_id(self._db, layout) for kind, layout in self.layouts.items()
        }
        for entry in entries:
            if entry.uid is not None and entry.uid in self._ids.new_records:
                kind = entry.layout.kind
                last_ids[kind] = max(entry.id or 0, last_ids[kind] + 1)
                self._ids.new_records[entry.uid] = (kind, last_ids[kind])
        for kind, last_id in last_ids.items():
            writing.reserve_ids_through(self._db, self.layouts[kind], last_id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """If it fails, the results and clashes that were added in it are taken back too."""
        result_count = len(self.results)
        clash_count = len(self.clashes)
        try:
            with atomic(self._db):
                yield
        except BaseException:
            del self.results[result_count:]
            del self.clashes[clash_count:]
            raise

    def write_entries(self, entries: Iterable[Entry]) -> None:
        """Write the entries and apply the product's rules, within the caller's transaction."""
        # A record may refer to a later one, as a belief does to its successor.
        execute(self._db, "PRAGMA defer_foreign_keys = ON")
        batch = MergeBatch(self._db, self._now, self._new_ids)
        results = []
        for entry in entries:
            try:
                results.append(self._write_entry(entry, batch))
            except StorageError:
                raise
            except GhostPawError as error:
                raise InvalidInputError(error.message, details={"line": entry.line}) from error
        self.rules.restore_invariants(batch)
        report_remaining_conflicts(batch, self.layouts)
        self.results.extend(results)
        self.clashes.extend(batch.clashes)

    def _refusal_status(self, entry: Entry) -> EntryStatus | None:
        """Why the entry must not be merged at all, or None if it may be."""
        layout = entry.layout
        erased_uids = self._ids.erased_uids
        if entry.uid is not None:
            if entry.uid in erased_uids or self.eraser.stays_erased(entry):
                # Its parts and links, which come later, are refused too.
                erased_uids.add(entry.uid)
                return "erased"
            record_id = self._ids.stored_id(layout.kind, entry.uid)
            if record_id is not None and not self._ids.is_inside(layout.kind, record_id):
                return "outside"

        if layout.owner is None:
            return None
        owner_uid = entry.values[layout.owner]
        if owner_uid is None:
            # A part without an owner is in no project.
            return "outside" if self._boundary else None
        if owner_uid in erased_uids:
            return "erased"
        if not self._ids.may_refer_to(layout.references[layout.owner], owner_uid):
            return "outside"
        return None

    def _length_error(
        self, entry: Entry, allowance: text_limits.LongTextAllowance
    ) -> InvalidInputError | None:
        """A text that this copy holds already may have any length."""
        long_texts = text_limits.find_long_texts(entry)
        if not long_texts:
            return None
        if ours := load_entry(self._db, entry.layout, self._ids.address_of(entry)):
            long_texts -= text_limits.find_long_texts(ours)
        for column, text in sorted(long_texts):
            if allowance.covers(text):
                continue
            if not text_limits.is_stored(self._db, entry.layout, column, text):
                return text_limits.too_long_error(entry, column, text)
        return None

    def _confine_to_boundary(self, entry: Entry) -> bool:
        """Put the entry in the place's project, and clear the references that it may not make.

        Returns False if it can't do without one of those.
        """
        layout = entry.layout
        if self._boundary and "scope" in layout.columns:
            entry.reset_field("scope", self._boundary.scope)
            if PRIVATE in layout.columns:
                entry.reset_field(PRIVATE)
        if self._boundary:
            moved_parts.accept_from_team(self._db, self.layouts, entry)
        for column, kind in layout.references.items():
            had_value = entry.values[column] is not None
            if had_value or entry.rivals:
                entry.convert_column(column, partial(self._uid_if_allowed, kind))
            was_cleared = had_value and entry.values[column] is None
            if was_cleared and (layout.columns[column].required or column == layout.owner):
                return False
        return True

    def _uid_if_allowed(self, kind: str, uid: int) -> int | None:
        return uid if self._ids.may_refer_to(kind, uid) else None

    def _uid_if_present(self, kind: str, uid: int) -> int | None:
        return None if self._ids.local_id(kind, uid) is None else uid

    def _stored_entry_that_covers(self, theirs: Entry) -> Entry | None:
        """Our state of the entry, if merging theirs into it would change nothing."""
        address = self._ids.address_of(theirs)
        if address[0] == PENDING_ID:
            return None
        ours = load_entry(self._db, theirs.layout, address)
        if ours is None:
            return None
        merged, _ = self._merge(ours, theirs)
        return ours if merged == ours else None

    def _merge(self, ours: Entry, theirs: Entry) -> tuple[Entry, list[FieldConflict]]:
        layout = ours.layout
        # A rival may still refer to a record that has since been erased.
        if ours.rivals:
            for column, kind in layout.references.items():
                ours.convert_column(column, partial(self._uid_if_present, kind))
        # Only this copy decides which project its record is in, so a team's agrees with ours.
        if self._boundary and "scope" in layout.columns:
            if ours.uid in self._boundary.arrivals:
                repeat_move(theirs, self._boundary.scope, self._boundary.arrivals[ours.uid])
                theirs.edits["scope"] |= ours.edits.get("scope", {})
            else:
                _agree_on_field(theirs, ours, "scope")
        # Nor does a team say whether it is private, or a line from before there was such a column.
        if PRIVATE in layout.columns and theirs.values[PRIVATE] is None:
            _agree_on_field(theirs, ours, PRIVATE)
        if self._boundary:
            masking.restore_secrets(theirs, ours)
        merged, conflicts = merge_entries(ours, theirs, self.rules.rank_rival)
        by_field = {conflict.field: conflict for conflict in conflicts}
        for conflict in set_aside_unmoved_texts(merged, ours, theirs):
            by_field[conflict.field] = conflict
        return merged, list(by_field.values())

    def _write_entry(self, theirs: Entry, batch: MergeBatch) -> EntryResult:
        # Since `find_changes`, another writer may have erased it, or a record that it needs.
        if self._refusal_status(theirs) or not self._confine_to_boundary(theirs):
            return EntryResult(theirs, "erased")

        layout = theirs.layout
        address = self._ids.address_of(theirs)
        ours = None
        if not self._ids.is_unwritten(theirs):
            ours = load_entry(self._db, layout, address)

        merged = theirs
        conflicts: list[FieldConflict] = []
        old_row = None
        if ours:
            merged, conflicts = self._merge(ours, theirs)
            if ours.exists:
                old_row = self._ids.row_of(ours)
        new_row = self._ids.row_of(merged)
        if merged.exists:
            self._apply_row_rules(merged, new_row, old_row)
            self._update_search_terms(layout, new_row, old_row)
        writing.write_entry(self._db, merged, address, new_row, old_row)
        self.eraser.delete_outlived_tombstone(theirs)
        if ours:
            moved_parts.follow_merged_move(self._db, self.layouts, ours, merged)

        status = _status_of_write(merged, new_row, old_row)
        _note_changed_owner(batch, layout, new_row)
        if layout.is_link:
            if status == "added":
                batch.new_links[layout.kind].append(new_row)
            return EntryResult(theirs, status)

        record_id = address[0]
        batch.changed_ids[layout.kind].add(record_id)
        if status == "added":
            self._register_new_record(layout.kind, record_id)
        for conflict in conflicts:
            if ours and _is_new_conflict(conflict, ours, merged):
                self._add_conflict(batch, layout, record_id, conflict)
        return EntryResult(theirs, status, record_id)

    def _apply_row_rules(self, entry: Entry, new_row: Values, old_row: Values | None) -> None:
        """Let the product check and adjust the row. A field that it changes counts as edited."""
        before = dict(new_row)
        undo_hiding(entry, new_row)
        self.rules.prepare_row(self._db, entry.layout.kind, new_row, old_row)
        if new_row == before:
            return
        for name, columns in entry.layout.fields.items():
            if any(new_row.get(column) != before.get(column) for column in columns):
                # Not from the clock: every copy that makes this change gives it the same stamp.
                stamp = max(entry.seen_stamps(name)) + 1
                entry.edits.setdefault(name, {})[stamp] = None
                entry.rivals.pop(name, None)

    def _update_search_terms(
        self, layout: TableLayout, new_row: Values, old_row: Values | None
    ) -> None:
        for index in self._indexes:
            if index.table != layout.name:
                continue
            texts = [new_row.get(column) for column in index.columns]
            if old_row is None or texts != [old_row.get(column) for column in index.columns]:
                new_row["terms"] = extra_terms(*texts)

    def _register_new_record(self, kind: str, record_id: int) -> None:
        self._new_ids[kind].add(record_id)
        if self._boundary:
            self._boundary.inside[kind].add(record_id)

    def _add_conflict(
        self, batch: MergeBatch, layout: TableLayout, record_id: int, conflict: FieldConflict
    ) -> None:
        kept = self._ids.with_ids(layout, conflict.kept)
        lost = [self._ids.with_ids(layout, values) for values in conflict.lost]
        with_ids = FieldConflict(conflict.field, kept, lost)
        if conflict.crosses_move:
            # The product doesn't get it, as it might copy the lost text to where a team reads.
            report_unmoved_text(batch, layout.kind, record_id, with_ids)
        else:
            batch.conflicts[layout.kind, record_id, conflict.field] = with_ids


def _agree_on_field(theirs: Entry, ours: Entry, name: str) -> None:
    theirs.values[name] = ours.values[name]
    theirs.rivals[name] = ours.candidates(name)


def _is_new_conflict(conflict: FieldConflict, ours: Entry, merged: Entry) -> bool:
    """An edit that stayed behind at a move comes again with each state from before that move."""
    if not conflict.crosses_move or merged.lost != ours.lost:
        return True
    return any(ours.values[column] != value for column, value in conflict.kept.items())


def _note_changed_owner(batch: MergeBatch, layout: TableLayout, row: Values) -> None:
    if layout.owner and row[layout.owner]:
        batch.changed_ids[layout.references[layout.owner]].add(row[layout.owner])


def _status_of_write(merged: Entry, new_row: Values, old_row: Values | None) -> EntryStatus:
    if old_row is None:
        return "added" if merged.exists else "unchanged"
    # A removed link keeps its key, so its row may look the same as before.
    if merged.exists and new_row == old_row:
        return "unchanged"
    return "changed"
