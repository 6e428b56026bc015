"""Turning the uids of arriving entries into this copy's ids."""

import sqlite3
from dataclasses import dataclass, field

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge.entries import Entry, Values, with_defaults
from ghostpaw_core.merge.loading import Address
from ghostpaw_core.merge.serialization import format_uid
from ghostpaw_core.merge.tables import TableLayout
from ghostpaw_core.storage import fetch_row

# The id of a new record until one is reserved for it. Unlike None, it means that the record exists.
PENDING_ID = 0


@dataclass
class Boundary:
    """What a team's place may change: the records `inside`, and new ones, which go to `scope`.

    A place of named records has no `scope`.
    """

    inside: dict[str, set[int]]
    scope: str | None
    # By uid, the stamps of a teammate's moves that bring a record here from another project.
    arrivals: dict[int, tuple[int, ...]] = field(default_factory=dict)


@dataclass
class IdMap:
    """Knows the stored records, and those that the merge under way will add or erase."""

    db: sqlite3.Connection
    boundary: Boundary | None
    # By uid, the kind and id of each arriving record that this copy didn't have.
    new_records: dict[int, tuple[str, int]] = field(default_factory=dict)
    # The records that this merge erases, and those that arrived although they are erased here.
    erased_uids: set[int] = field(default_factory=set)

    def stored_id(self, kind: str, uid: int) -> int | None:
        """The record's id, if it is in the file now."""
        stored = fetch_row(self.db, "SELECT kind, id FROM ghostpaw_uids WHERE uid = ?", (uid,))
        if stored is None:
            return None
        stored_kind: str = stored[0]
        record_id: int = stored[1]
        if stored_kind == kind:
            return record_id
        # A team's place is told nothing about a record that may be outside it.
        if self.boundary:
            return None
        raise InvalidInputError(f"The uid {format_uid(uid)} is a {stored_kind}'s, not a {kind}'s.")

    def local_id(self, kind: str, uid: int) -> int | None:
        """The record's id, if it is in the file or this merge will add it."""
        if record_id := self.stored_id(kind, uid):
            return record_id
        if uid in self.new_records:
            new_kind, reserved_id = self.new_records[uid]
            if new_kind == kind:
                return reserved_id
        return None

    def may_refer_to(self, kind: str, uid: int) -> bool:
        """Whether an arriving entry may refer to this record: it will exist, and is inside."""
        if uid in self.erased_uids:
            return False
        record_id = self.local_id(kind, uid)
        if record_id is None:
            return False
        return uid in self.new_records or self.is_inside(kind, record_id)

    def is_inside(self, kind: str, record_id: int) -> bool:
        return self.boundary is None or record_id in self.boundary.inside[kind]

    def is_unwritten(self, entry: Entry) -> bool:
        """Whether the entry is a new record that isn't in the file yet."""
        if entry.uid is None or entry.uid not in self.new_records:
            return False
        return self.stored_id(entry.layout.kind, entry.uid) is None

    def address_of(self, entry: Entry) -> Address:
        """It starts with `PENDING_ID` if the entry's record has no id yet."""
        if entry.uid is not None:
            return self.local_id(entry.layout.kind, entry.uid) or PENDING_ID, ""
        link = self.row_of(entry)
        first, second = entry.layout.key
        return link[first] or PENDING_ID, link[second]

    def row_of(self, entry: Entry) -> Values:
        """The entry's values as its table stores them."""
        layout = entry.layout
        values = self.with_ids(layout, with_defaults(layout, entry.values))
        layout.sort_pair(values)
        return {name: values[name] for name in layout.columns}

    def with_ids(self, layout: TableLayout, values: Values) -> Values:
        """A copy of the values in which references are ids."""
        converted = dict(values)
        for column, kind in layout.references.items():
            if values.get(column) is not None:
                converted[column] = self.local_id(kind, values[column])
        return converted
