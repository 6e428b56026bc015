"""Reading this copy's rows, with their history, as entries."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ghostpaw_core.merge.entries import Edits, Entry, Values, clear_defaults
from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.merge.serialization import parse_rivals
from ghostpaw_core.merge.tables import PRESENCE, LayoutsByKind, TableLayout
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.uids import uid_of

# Where a row is in this copy: a record's id and "", or a link's key.
Address = tuple[int, Any]
# Gives a record's uid from its kind and id, or None if the record must not be shown.
_FindUid = Callable[[str, int], int | None]


def load_entry(db: sqlite3.Connection, layout: TableLayout, address: Address) -> Entry | None:
    reader = _TableReader(db, layout, partial(uid_of, db), address)
    return next(reader.read_entries(), None)


class StoredEntries:
    """All entries, or only the records in `inside` and the links among them.

    Other records don't show at all: a reference to one is cleared.
    """

    def __init__(
        self, db: sqlite3.Connection, layouts: LayoutsByKind, inside: IdsByKind | None
    ) -> None:
        self._db = db
        self._layouts = layouts
        self._inside = inside
        self._uids: dict[str, dict[int, int]] = {kind: {} for kind in layouts}
        self.ids_by_uid: dict[int, int] = {}
        sql = "SELECT id, uid FROM ghostpaw_uids WHERE kind = ?"
        for kind, uids_by_id in self._uids.items():
            for record_id, uid in fetch_rows(db, sql, (kind,)):
                if inside is None or record_id in inside[kind]:
                    uids_by_id[record_id] = uid
                    self.ids_by_uid[uid] = record_id

    def __iter__(self) -> Iterator[Entry]:
        for layout in self._layouts.values():
            reader = _TableReader(self._db, layout, self._find_uid, among=self._ids_to_read(layout))
            for entry in reader.read_entries():
                # Rivals are stored with uids, so their references haven't been checked yet.
                if entry.rivals:
                    for column in layout.references:
                        entry.convert_column(column, self._uid_if_shown)
                yield entry

    def _ids_to_read(self, layout: TableLayout) -> str | None:
        if self._inside is None:
            return None
        if layout.is_link:
            return json_list(self._inside[layout.references[layout.key[0]]])
        return json_list(self._inside[layout.kind])

    def _find_uid(self, kind: str, record_id: int) -> int | None:
        return self._uids[kind].get(record_id)

    def _uid_if_shown(self, uid: int) -> int | None:
        return uid if uid in self.ids_by_uid else None


class _TableReader:
    """Reads one table, `only` one row of it, or those whose address starts `among` a JSON list."""

    def __init__(
        self,
        db: sqlite3.Connection,
        layout: TableLayout,
        find_uid: _FindUid,
        only: Address | None = None,
        among: str | None = None,
    ) -> None:
        self._db = db
        self._layout = layout
        self._find_uid = find_uid
        self._only = only
        self._among = among
        self._edits = self._load_edits()
        self._rivals = self._load_rivals()
        self._lost_texts = self._load_lost_texts()
        self._authors = self._load_authors()

    def read_entries(self) -> Iterator[Entry]:
        """The rows in the order of their addresses, and then the links that were removed."""
        layout = self._layout
        for first, second, *stored in self._select_rows():
            values = dict(zip(layout.columns, stored, strict=True))
            if layout.is_link:
                values[PRESENCE] = 1
            clear_defaults(layout, values)
            if entry := self._build_entry((first, second), values):
                yield entry
        if not layout.is_link:
            return
        # Each row has taken its edits out, so those that are left belong to removed links.
        for address in list(self._edits):
            values = dict.fromkeys([*layout.columns, PRESENCE])
            values.update(zip(layout.key, address, strict=True))
            if entry := self._build_entry(address, values):
                yield entry

    def _build_entry(self, address: Address, values: Values) -> Entry | None:
        """None if the record, or one that it requires, must not be shown."""
        layout = self._layout
        record_id = address[0]
        entry = Entry(layout, None, values, self._edits.pop(address, {}))
        if not layout.is_link:
            entry.uid = self._find_uid(layout.kind, record_id)
            if entry.uid is None:
                return None
            entry.id = record_id
            entry.author = self._authors.get(record_id)

        for column, kind in layout.references.items():
            if values[column] is not None:
                entry.convert_column(column, partial(self._find_uid, kind))
                if values[column] is None and layout.columns[column].required:
                    return None
        layout.sort_pair(values)

        if record_id in self._lost_texts:
            entry.lost = self._lost_texts[record_id]
        for name, stored_json in self._rivals.get(address, {}).items():
            entry.rivals[name] = parse_rivals(layout, name, json.loads(stored_json))
        # Renaming a project changes its rows, but not the names that are stored in rivals.
        if "scope" in entry.rivals:
            entry.convert_column("scope", self._current_project_name)
        return entry

    def _current_project_name(self, name: str) -> str:
        return registry.find_project_by_mark(self._db, "name", name) or name

    def _select_rows(self) -> list[sqlite3.Row]:
        """Each row's address, followed by its columns."""
        layout = self._layout
        first, second = layout.address_sql
        sql = f"SELECT {first}, {second}, {', '.join(layout.columns)} FROM {layout.name}"
        if self._only:
            return fetch_rows(self._db, f"{sql} WHERE {first} = ? AND {second} = ?", self._only)
        if self._among:
            sql += f" WHERE {first} {in_json_list()} ORDER BY 1, 2"
            return fetch_rows(self._db, sql, (self._among,))
        return fetch_rows(self._db, f"{sql} ORDER BY 1, 2")

    def _select_history(self, sql: str, row_condition: str) -> list[sqlite3.Row]:
        """Run `sql` for this kind. When one row is read, `row_condition` is added."""
        params: dict[str, Any] = {"kind": self._layout.kind, "among": self._among}
        if self._only:
            sql += f" AND {row_condition}"
            params["a"], params["b"] = self._only
        return fetch_rows(self._db, sql, params)

    def _load_edits(self) -> dict[Address, dict[str, Edits]]:
        sql = "SELECT a, b, field, stamp, added FROM ghostpaw_edits WHERE kind = :kind"
        if self._among:
            sql += f" AND a {in_json_list(':among')}"
        edits: dict[Address, dict[str, Edits]] = {}
        for first, second, name, stamp, amount in self._select_history(sql, "a = :a AND b = :b"):
            edits_by_field = edits.setdefault((first, second), {})
            edits_by_field.setdefault(name, {})[stamp] = amount
        return edits

    def _load_rivals(self) -> dict[Address, dict[str, str]]:
        """Each field's rivals are still JSON."""
        sql = "SELECT a, b, field, rivals FROM ghostpaw_rivals WHERE kind = :kind"
        rivals: dict[Address, dict[str, str]] = defaultdict(dict)
        for first, second, name, stored_json in self._select_history(sql, "a = :a AND b = :b"):
            rivals[first, second][name] = stored_json
        return rivals

    def _load_lost_texts(self) -> dict[int, set[tuple[str, str]]]:
        if self._layout.is_link or not self._layout.written_columns:
            return {}
        sql = "SELECT a, field, text FROM ghostpaw_lost WHERE kind = :kind"
        texts: dict[int, set[tuple[str, str]]] = defaultdict(set)
        for record_id, column, text in self._select_history(sql, "a = :a"):
            texts[record_id].add((column, text))
        return texts

    def _load_authors(self) -> dict[int, str]:
        sql = "SELECT id, author FROM ghostpaw_uids WHERE kind = :kind AND author NOT NULL"
        return {row["id"]: row["author"] for row in self._select_history(sql, "id = :a")}
