"""What a product adds to the merge: its preferences, its checks, and what follows from a merge."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ghostpaw_core.merge.entries import Contest, Entry, Values
from ghostpaw_core.merge.store import IdsByKind
from ghostpaw_core.storage import execute, insert, scalar
from ghostpaw_core.storage.uids import key_of, uid_of
from ghostpaw_core.tools.envelope import Json

LATER_HOLDS = "The later change holds."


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
        sides = "".join(
            f" {side}: {text}." for side, text in (("Kept", self.kept), ("Lost", self.lost)) if text
        )
        subject = f"{self.kind.replace('_', ' ').capitalize()} {self.id}"
        return f"{subject}, {self.field}: {self.settled}{sides}"


@dataclass
class MergeBatch:
    """What one transaction of a merge did, for the product to settle before it ends.

    `touched` has the records that changed or whose parts did, `links` the links that came, and
    `arrived` the records that are new since the merge began. In `contests`, references are ids.
    """

    db: sqlite3.Connection
    now: datetime
    arrived: dict[str, set[int]]
    touched: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    links: dict[str, list[Values]] = field(default_factory=lambda: defaultdict(list))
    contests: dict[tuple[str, int, str], Contest] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)

    def take(self, kind: str, name: str) -> list[tuple[int, Contest]]:
        """The contests over one field, which the caller then settles and reports itself."""
        keys = [key for key in self.contests if key[::2] == (kind, name)]
        return [(key[1], self.contests.pop(key)) for key in keys]

    def report(
        self, kind: str, record_id: int, name: str, settled: str, **sides: str | None
    ) -> None:
        key = key_of(self.db, kind, record_id)
        self.clashes.append(
            Clash(kind=kind, id=record_id, key=key, field=name, settled=settled, **sides)
        )

    def uid(self, kind: str, record_id: int) -> int:
        return uid_of(self.db, kind, record_id) or 0

    def holds(self, uid: int) -> bool:
        return bool(scalar(self.db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (uid,)))

    def name(self, kind: str, record_id: int, uid: int) -> None:
        """Give a new record the uid that every copy gives it when it settles the same."""
        if not self.holds(uid):
            sql = "UPDATE ghostpaw_uids SET uid = ? WHERE kind = ? AND id = ?"
            execute(self.db, sql, (uid, kind, record_id))

    def add_once(self, kind: str, table: str, uid: int, /, **values: Any) -> None:
        if not self.holds(uid):
            self.name(kind, insert(self.db, table, **values), uid)

    def count_once(
        self, kind: str, table: str, record_id: int, name: str, by: int, uid: int
    ) -> None:
        """Add to a counter, under a stamp that every copy derives from the same `uid`."""
        own = f"FROM ghostpaw_edits WHERE kind = ? AND a = ? AND b = '' AND field = '{name}'"
        stamp, where = uid % 2**40 + 1, (kind, record_id)
        if not scalar(self.db, f"SELECT 1 {own} AND stamp = ?", (*where, stamp)):
            execute(
                self.db, f"UPDATE {table} SET {name} = {name} + ? WHERE id = ?", (by, record_id)
            )
            latest = f"(kind, a, b, field, stamp) = (SELECT kind, a, b, field, max(stamp) {own})"
            execute(self.db, f"UPDATE ghostpaw_edits SET stamp = ? WHERE {latest}", (stamp, *where))


class MergeRules:
    """A product overrides what it needs."""

    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        """Bring lines of an earlier format up to date, in place. Returns the lines that they lack.

        An export comes whole. Sync, which began with format 2, brings one line at a time.
        """
        return []

    def rank(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        """Of the rivals for a field, the highest shows; of equals, the later."""
        return ()

    def may_follow(self, db: sqlite3.Connection, ours: Entry, theirs: Entry) -> bool:
        """Whether our record can be a later state of one from an export without stamps."""
        return True

    def mend(self, db: sqlite3.Connection, kind: str, values: Values, held: Values | None) -> None:
        """Check a row before it is written, fit its fields to each other, and add derived ones."""

    def erase(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        """Erase records that another copy has erased. False leaves it to a plain DELETE."""
        return False

    def settle(self, batch: MergeBatch) -> None:
        """Restore the rules that span rows. What this changes counts as this copy's own edit."""

    def may_share(self, entry: Entry) -> bool:
        """Whether a link may go to a team's place, or come from one."""
        return True

    def named(self, db: sqlite3.Connection, name: str) -> tuple[str, int] | None:
        """For a product whose places take named records: the kind and id of one."""
        return None

    def members(self, db: sqlite3.Connection, named: IdsByKind) -> IdsByKind:
        """The records that go with the named ones."""
        return named

    def admitted(
        self, db: sqlite3.Connection, entries: list[Entry], names: Sequence[str], uids: set[int]
    ) -> list[Entry]:
        """What a place of named records may bring. Adds those that it newly names to `uids`."""
        return entries
