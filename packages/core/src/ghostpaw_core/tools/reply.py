"""The reply to a write: a success if it changed a record, and else a `no_op`."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core.storage import change_count
from ghostpaw_core.tools.envelope import Envelope, Json, no_op, success


class WriteReply:
    """Make it before the write. So that it can tell, a write must skip what already holds."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._count = db, change_count(db)
        self.data: Json = {}
        self.warnings: list[Json] = []
        self.next: list[Json] = []

    @property
    def changed(self) -> bool:
        return change_count(self._db) != self._count

    def of(
        self, summary: str, unchanged: str, entities: Iterable[Json] = (), data: Json | None = None
    ) -> Envelope:
        """The envelope, summed up as `summary`, or as `unchanged` if nothing had to change."""
        make, said = (success, summary) if self.changed else (no_op, unchanged)
        shown = (data or {}) | self.data
        return make(said, shown, entities=entities, warnings=self.warnings, next=self.next)
