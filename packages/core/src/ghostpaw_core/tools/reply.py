"""The reply to a write: a success if it changed a record, and else a `no_op`."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core.storage import change_count
from ghostpaw_core.tools.envelope import Envelope, Json, no_op, success


class WriteReply:
    """Make it before the write. It counts changed rows, so the write must skip needless updates."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._changes_before = change_count(db)
        self.data: Json = {}
        self.warnings: list[Json] = []
        self.next: list[Json] = []

    @property
    def has_changed(self) -> bool:
        return change_count(self._db) != self._changes_before

    def build_envelope(
        self, summary: str, unchanged: str, entities: Iterable[Json] = (), data: Json | None = None
    ) -> Envelope:
        """The envelope, summed up as `summary`, or as `unchanged` if nothing had to change."""
        data = (data or {}) | self.data
        if self.has_changed:
            return success(summary, data, entities=entities, warnings=self.warnings, next=self.next)
        return no_op(unchanged, data, entities=entities, warnings=self.warnings, next=self.next)
