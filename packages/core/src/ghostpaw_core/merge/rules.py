"""What a product adds to the merge: its preferences, its checks, and what follows from a merge."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ghostpaw_core.merge.entries import Entry, FieldConflict, Values
from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.storage import execute, fetch_value, insert
from ghostpaw_core.storage.uids import assign_uid, key_of, uid_of
from ghostpaw_core.tools.envelope import Json

# A derived stamp is at most this, far below any that comes from the clock.
_DERIVED_STAMP_RANGE = 2**40


def derive_stamp(number: int) -> int:
    """The stamp for an edit that every copy makes alike, from a number that all of them know."""
    return number % _DERIVED_STAMP_RANGE + 1


@dataclass(frozen=True, kw_only=True)
class Clash:
    """Two changes that couldn't both hold, and how that was `settled`."""

    kind: str
    id: int
    key: str | None
    field: str
    settled: str
    kept: str | None = None
    lost: str | None = None

    def __str__(self) -> str:
        kind = self.kind.replace("_", " ").capitalize()
        text = f"{kind} {self.id}, {self.field}: {self.settled}"
        if self.kept:
            text += f" Kept: {self.kept}."
        if self.lost:
            text += f" Lost: {self.lost}."
        return text


@dataclass
class MergeBatch:
    """What one transaction of a merge wrote, for the product's rules to look at before it ends."""

    db: sqlite3.Connection
    now: datetime
    # By kind, the records that are new since the merge began, also from earlier transactions.
    new_ids: dict[str, set[int]]
    # By kind, the records that this transaction wrote, or whose parts or links it did.
    changed_ids: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # By kind, the rows of the links that it added.
    new_links: dict[str, list[Values]] = field(default_factory=lambda: defaultdict(list))
    # By kind, id and field. Their references are ids.
    conflicts: dict[tuple[str, int, str], FieldConflict] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

    def take_conflicts(self, kind: str, name: str) -> list[tuple[int, FieldConflict]]:
        """Remove the conflicts over one field, and return each with its record's id.

        The caller resolves and reports them itself.
        """
        taken = []
        for key in list(self.conflicts):
            conflict_kind, record_id, conflict_field = key
            if conflict_kind == kind and conflict_field == name:
                taken.append((record_id, self.conflicts.pop(key)))
        return taken

    def report_clash(
        self,
        kind: str,
        record_id: int,
        name: str,
        settled: str,
        *,
        kept: str | None = None,
        lost: str | None = None,
    ) -> None:
        key = key_of(self.db, kind, record_id)
        clash = Clash(
            kind=kind, id=record_id, key=key, field=name, settled=settled, kept=kept, lost=lost
        )
        self.clashes.append(clash)

    def uid_of(self, kind: str, record_id: int) -> int:
        return uid_of(self.db, kind, record_id) or 0

    def assign_uid(self, kind: str, record_id: int, uid: int) -> None:
        """Give a record that a rule made the uid that every copy derives for it, if it is free."""
        assign_uid(self.db, kind, record_id, uid)

    def insert_once(self, kind: str, table: str, uid: int, /, **values: Any) -> None:
        """Insert a record with this uid, unless it is here already, as from another copy."""
        if not self._is_uid_taken(uid):
            record_id = insert(self.db, table, **values)
            self.assign_uid(kind, record_id, uid)

    def increment_once(
        self, kind: str, table: str, record_id: int, name: str, by: int, uid: int
    ) -> None:
        """Add to a counter. It counts once, however many copies do it with the same `uid`."""
        stamp = derive_stamp(uid)
        params = {"kind": kind, "id": record_id, "field": name, "stamp": stamp}
        of_counter = "kind = :kind AND a = :id AND b = '' AND field = :field"
        sql = f"SELECT 1 FROM ghostpaw_edits WHERE {of_counter} AND stamp = :stamp"
        if fetch_value(self.db, sql, params):
            return
        execute(self.db, f"UPDATE {table} SET {name} = {name} + ? WHERE id = ?", (by, record_id))
        # The trigger has just stamped that edit from the clock. Give it the derived stamp instead.
        latest = f"SELECT max(stamp) FROM ghostpaw_edits WHERE {of_counter}"
        sql = f"UPDATE ghostpaw_edits SET stamp = :stamp WHERE {of_counter} AND stamp = ({latest})"
        execute(self.db, sql, params)

    def _is_uid_taken(self, uid: int) -> bool:
        return bool(fetch_value(self.db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (uid,)))


class MergeRules:
    """A product overrides what it needs."""

    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        """The upgrade step for lines of format `version`: change them in place.

        Returns further lines that they need. An export is given whole. Sync gives the lines of a
        file that are new to this copy, and uses no further lines.
        """
        return []

    def rank_rival(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        """Rank one rival for the field `name`. The highest shows, and of equals the later."""
        return ()

    def prepare_row(
        self, db: sqlite3.Connection, kind: str, values: Values, old_row: Values | None
    ) -> None:
        """Check a row before it is written, make its columns agree, and add derived ones.

        Change `values` in place. `old_row` is the row as it is stored, or None for a new one.
        A column that is deleted from `old_row` is written even if its value is the same.
        """

    def erase_records(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        """Erase records that another copy has erased. False leaves it to a plain DELETE."""
        return False

    def restore_invariants(self, batch: MergeBatch) -> None:
        """Restore the rules that span rows. What this changes counts as this copy's own edit."""

    def may_share(self, entry: Entry) -> bool:
        """Whether an entry may go to a team's place, or come from one."""
        return True

    def mask_for_team(self, entry: Entry) -> None:
        """Put `secrets.MASK` in the place of what else a team mustn't read in an outgoing entry."""

    # The rest is for a product whose team places hold named records, instead of a project.

    def find_named_record(self, db: sqlite3.Connection, name: str) -> tuple[str, int] | None:
        """The kind and id of the record that has this name."""
        return None

    def with_shared_records(self, db: sqlite3.Connection, named: IdsByKind) -> IdsByKind:
        """The named records, with the others that are shared along with them."""
        return named

    def admit_entries(
        self, db: sqlite3.Connection, entries: list[Entry], names: Sequence[str], uids: set[int]
    ) -> list[Entry]:
        """The arriving entries that a place with these `names` may bring.

        `uids` has the place's named records. Add each arriving record that has one of the names.
        """
        return entries
