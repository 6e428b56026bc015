"""The reply to a write: its subject as a row, and `no_op` if nothing had to change."""

from collections.abc import Iterable, Sequence

from ghostpaw_core.messages import Message, join, term
from ghostpaw_core.text import clip
from ghostpaw_core.tools import Envelope, ref
from ghostpaw_core.tools.reply import WriteReply
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog.tools._rows import fit_rows, record_row

_NOUNS = {Quest: "quest", Questline: "questline", RepeatableQuest: "repeatable", Rumor: "rumor"}
# Of a title or a query that a summary quotes.
QUOTE_CHARS = 60
_RECORDS_NAMED = 10


class RecordReply(WriteReply):
    def to_envelope(
        self, subject: AnyRecord, verb: str, suffix: str = "", related: Iterable[AnyRecord] = ()
    ) -> Envelope:
        """The summary is verb, subject and suffix, as in `Moved quest 3 "X" to questline 2`."""
        subject_row = record_row(subject)
        rows = [subject_row, *map(record_row, related)]
        entities = [ref(row["kind"], row["id"]) for row in rows]
        name = format_record_name(subject)
        summary = Message("changed", "{did} {record}{tail}.", did=verb, record=name, tail=suffix)
        unchanged = Message("unchanged", "No change to {record}.", record=name)
        return self.build_envelope(summary, unchanged, entities, subject_row)

    def add_quests(self, name: str, quests: Sequence[Quest]) -> None:
        self.data |= fit_rows(name, map(record_row, quests), len(quests))


def format_record_name(record: AnyRecord) -> str:
    noun = next(noun for kind, noun in _NOUNS.items() if isinstance(record, kind))
    return join([term(noun), f'{record.id} "{clip(record.title, QUOTE_CHARS)}"'])


def format_record_names(records: Sequence[tuple[str, int]]) -> str:
    """Kinds and ids, such as "quest 2, quest 3, 5 more"."""
    names = [f"{kind} {record_id}" for kind, record_id in records[:_RECORDS_NAMED]]
    if len(records) > _RECORDS_NAMED:
        names.append(f"{len(records) - _RECORDS_NAMED:,} more")
    return ", ".join(names)
