"""The reply to a write: its subject as a row, and `no_op` if nothing had to change."""

from collections.abc import Iterable, Sequence

from ghostpaw_core.text import clip
from ghostpaw_core.tools import Envelope, ref
from ghostpaw_core.tools.reply import WriteReply
from ghostpaw_questlog._records.results import Quest, Questline, Record, RepeatableQuest, Rumor
from ghostpaw_questlog.tools._rows import fit_rows, row

_NOUNS = {Quest: "quest", Questline: "questline", RepeatableQuest: "repeatable", Rumor: "rumor"}


class RecordReply(WriteReply):
    def about(
        self, subject: Record, did: str, tail: str = "", also: Iterable[Record] = ()
    ) -> Envelope:
        """The envelope, summed up as `did`, the subject's name, and `tail`."""
        shown = row(subject)
        entities = [ref(item["kind"], item["id"]) for item in (shown, *map(row, also))]
        summary = f"{did} {name_record(subject)}{tail}."
        return self.of(summary, f"No change to {name_record(subject)}.", entities, shown)

    def add_quests(self, name: str, quests: Sequence[Quest]) -> None:
        self.data |= fit_rows(name, map(row, quests), len(quests))


def name_record(record: Record) -> str:
    noun = next(noun for kind, noun in _NOUNS.items() if isinstance(record, kind))
    return f'{noun} {record.id} "{clip(record.title, 60)}"'
