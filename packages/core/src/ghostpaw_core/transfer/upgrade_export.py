"""Upgrade step: uids and stamps for the records of an export in format 1, which has none.

A record that this file holds already gets the uid that it has here, so that it isn't doubled.
"""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.loading import StoredEntries
from ghostpaw_core.merge.tables import EVERY_FIELD, LayoutsByKind, TableLayout
from ghostpaw_core.merge.upgrade_uids import derive_record_stamp, derive_record_uid
from ghostpaw_core.storage.uids import derive_uid


class _StoredUids(NamedTuple):
    """The uids of this file's records, in the order of their ids."""

    by_match_key: dict[tuple[Any, ...], deque[int]]
    # A record is listed under its uid, and under the one that would be derived for it now.
    by_derived_uid: dict[int, list[int]]


class UidMatcher:
    """Serves one export, and never gives two of its records the same uid."""

    def __init__(self, db: sqlite3.Connection, layouts: LayoutsByKind) -> None:
        self._db = db
        self._layouts = layouts
        self._used_uids: set[int] = set()

    def upgrade_record(
        self, entry: Entry, uids: Mapping[str, Mapping[int, int]], original_line: Mapping[str, Any]
    ) -> int:
        """Give the entry its stamp, and return its uid.

        `uids` has those of the export's earlier records, by their kind and id. `original_line` is
        the entry before the upgrade steps, which may have mended a text that its uid comes from.
        """
        layout = entry.layout
        values = dict(entry.values)
        for column, kind in layout.references.items():
            values[column] = uids.get(kind, {}).get(values[column])
        if stamp := derive_record_stamp(layout, values):
            entry.edits.setdefault(EVERY_FIELD, {stamp: None})

        identity = dict(values)
        for column in layout.text_columns:
            text = original_line.get(layout.columns[column].json_name)
            if isinstance(text, str) and original_line.get("type") == layout.kind:
                identity[column] = text
        derived_uid = derive_record_uid(layout, entry.id or 0, identity)
        uid = self._find_stored_uid(_match_key(layout, values), derived_uid)
        if uid is None:
            uid = derived_uid
            if uid in self._used_uids:
                uid = derive_uid(derived_uid, entry.id)
        self._used_uids.add(uid)
        return uid

    def _find_stored_uid(self, match_key: tuple[Any, ...], derived_uid: int) -> int | None:
        """Prefer a record with the same values and uid, then the same values, then the same uid."""
        same_values = self._stored_uids.by_match_key.get(match_key, deque())
        same_uid = self._stored_uids.by_derived_uid.get(derived_uid, [])
        if derived_uid in same_values:
            uid = self._first_unused([derived_uid])
        else:
            uid = self._first_unused(chain(same_values, same_uid))
        # Otherwise the search would grow longer with each of many equal records.
        while same_values and same_values[0] in self._used_uids:
            same_values.popleft()
        return uid

    def _first_unused(self, uids: Iterable[int]) -> int | None:
        return next((uid for uid in uids if uid not in self._used_uids), None)

    @cached_property
    def _stored_uids(self) -> _StoredUids:
        stored = _StoredUids(defaultdict(deque), defaultdict(list))
        for entry in StoredEntries(self._db, self._layouts, None):
            if entry.uid is None:
                continue
            stored.by_match_key[_match_key(entry.layout, entry.values)].append(entry.uid)
            derived_uid = derive_record_uid(entry.layout, entry.id or 0, entry.values)
            for uid in {entry.uid, derived_uid}:
                stored.by_derived_uid[uid].append(entry.uid)
        return stored


def _match_key(layout: TableLayout, values: Values) -> tuple[Any, ...]:
    return layout.kind, *(values[column] for column in layout.spec.match_columns)
