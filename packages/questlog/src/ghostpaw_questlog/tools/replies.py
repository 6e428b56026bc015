"""The reply to a write: its subject as a row, and `no_op` if nothing had to change."""

import sqlite3
from collections.abc import Iterable, Sequence

from ghostpaw_core.text import clip
from ghostpaw_core.tools import Envelope, no_op, ref, success
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog.records import Quest, Questline, Record, RepeatableQuest, Rumor
from ghostpaw_questlog.tools.rows import fitted, row

_NOUNS = {Quest: "quest", Questline: "questline", RepeatableQuest: "repeatable", Rumor: "rumor"}


class Reply:
    """Make it before the write: it tells a change from the connection's count of changed rows."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._changes = db, db.total_changes
        self.data: Json = {}
        self.warnings: list[Json] = []
        self.next: list[Json] = []

    @property
    def changed(self) -> bool:
        return self._db.total_changes != self._changes

    def about(
        self, subject: Record, did: str, tail: str = "", also: Iterable[Record] = ()
    ) -> Envelope:
        """The envelope, summed up as `did`, the subject's name, and `tail`."""
        shown = row(subject)
        entities = [ref(item["kind"], item["id"]) for item in (shown, *map(row, also))]
        summary = f"{did} {label(subject)}{tail}."
        return self.of(summary, f"No change to {label(subject)}.", entities, shown)

    def of(self, summary: str, unchanged: str, entities: list[Json], data: Json) -> Envelope:
        make, said = (success, summary) if self.changed else (no_op, unchanged)
        return make(
            said, data | self.data, entities=entities, warnings=self.warnings, next=self.next
        )

    def add_quests(self, name: str, quests: Sequence[Quest]) -> None:
        self.data |= fitted(name, map(row, quests), len(quests))


def label(record: Record) -> str:
    noun = next(noun for kind, noun in _NOUNS.items() if isinstance(record, kind))
    return f'{noun} {record.id} "{clip(record.title, 60)}"'
