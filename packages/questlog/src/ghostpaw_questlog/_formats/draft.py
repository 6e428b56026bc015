"""A record on its way in, with links by key instead of by id."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import Remark
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import OFFSETS, RepeatableQuest
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.rewards.reward import REWARD_COLUMNS, Reward
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.checks import (
    check_external_id,
    check_long_text,
    check_optional_name,
)
from ghostpaw_questlog._entities.shared.plain_fields import (
    check_columns,
    to_column,
)
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.tags import names_by_tag
from ghostpaw_questlog._entities.shared.times import check_span

Columns = dict[str, Any]

UNTITLED = "(no title)"
# Stands for "until further notice", and for dates past those that a file can hold.
SOMEDAY = 32_472_187_200_000  # 2999-01-01
RESOLVED_STATES = ("done", "abandoned")
# The column that holds each kind's long text.
BODY_COLUMN = {
    QUESTS: "objective",
    REPEATABLES: "objective",
    QUESTLINES: "description",
    RUMORS: "details",
}

_NO_OUTCOME = "No outcome was recorded before the import."
_RECORDS = {QUESTS: Quest, REPEATABLES: RepeatableQuest, QUESTLINES: Questline, RUMORS: Rumor}
# Pairs that must be in order, and the one that gives way when they aren't.
_ORDERS = (
    ("not_before_at", "due_at", "not_before_at", "A deferral past the due time"),
    ("starts_at", "due_at", "starts_at", "A start after the due time"),
    ("scheduled_start_at", "scheduled_end_at", "scheduled_end_at", "An end before its start"),
)


class DraftLink(NamedTuple):
    line: int
    key: str


@dataclass(eq=False)
class RecordDraft:
    """`columns` are as the table has them. `key` names the record in its file, and is kept as its
    `external_id`. `after` are a quest's prerequisites, and `series` is what spawned it. One
    that has no lasting id in its file is also known `by_title`.
    """

    table: RecordTable
    line: int
    key: str
    columns: Columns
    tags: list[str] = field(default_factory=list)
    notes: list[Columns] = field(default_factory=list)
    rewards: list[Columns] = field(default_factory=list)
    skips: list[int] = field(default_factory=list)
    after: list[DraftLink] = field(default_factory=list)
    questline: str | None = None
    series: str | None = None
    by_title: bool = False
    # Reported only if the record is added.
    unmapped: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)

    @property
    def schedule(self) -> Schedule:
        zone = clock.zone(self.columns.get("timezone"))
        return Schedule(parse_rule(self.columns["rrule"]), self.columns["anchor_at"], zone)

    def cannot_map(self, what: str, line: int | None = None) -> None:
        self.unmapped.append(Remark(line or self.line, what))

    def add_text(self, text: str) -> None:
        """Append a paragraph to the record's long text."""
        name = BODY_COLUMN[self.table]
        self.columns[name] = "\n\n".join(filter(None, (self.columns.get(name), text)))

    def add_note(self, text: str, author: str | None = None, at: int | None = None) -> None:
        """Only quests have notes. The other kinds keep them in their long text."""
        if self.table is QUESTS:
            self.notes.append({"text": text, "author": author, "created_at": at})
        else:
            self.add_text(f"{author}: {text}" if author else text)

    def fill_defaults(self, now: int) -> None:
        """Fill in what our model needs and other programs don't, and settle what it forbids."""
        columns = self.columns = {k: v for k, v in self.columns.items() if v is not None}
        columns.setdefault("updated_at", now)
        if BODY_COLUMN[self.table] == "objective":
            columns.setdefault("objective", columns["title"])
        if self.table is QUESTS:
            _complete_state(columns)
        for earlier, later, loser, what in _ORDERS:
            if earlier in columns and columns.get(later, columns[earlier]) < columns[earlier]:
                self.cannot_map(f"{what}, which is kept as a note.")
                self.add_note(f"{what}: {clock.iso(clock.from_ms(columns.pop(loser)))}")

    def check_limits(self) -> None:
        """Hold the values to the library's limits. A title that is too long goes into the text."""
        columns, body = self.columns, BODY_COLUMN[self.table]
        title = limits.text(columns["title"], "title", limits.LONG_TEXT)
        if len(title) > limits.TITLE:
            columns[body] = "\n\n".join(dict.fromkeys((title, columns.get(body, title))))
            columns["title"] = clip(one_line(title), limits.TITLE)
        columns |= check_columns(_RECORDS[self.table], columns)
        check_external_id(self.key, "external_id")
        check_span(columns, "scheduled_start_at", "scheduled_end_at")
        check_span(columns, *OFFSETS[2:])
        names_by_tag(self.tags)
        for note in self.notes:
            note["text"] = check_long_text(note["text"], "note")
            note["author"] = check_optional_name(note.get("author"), "author")
        for reward in self.rewards:
            for name in REWARD_COLUMNS:
                reward[name] = to_column(Reward, name, reward.get(name))
        if self.table is REPEATABLES:
            if missing := {"rrule", "anchor_at"} - columns.keys():
                raise limits.invalid(min(missing), "is missing")
            columns["rrule"] = self.schedule.rule.text


class KeyMaker:
    """Keys for records that have no id in their file. Equal ones are told apart by their turn."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def make_unique(self, key: str) -> str:
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}~{self._seen[key]}"

    def from_content(self, *content: object) -> str:
        return self.make_unique(content_key(*content))


def content_key(*content: object) -> str:
    return sha256(ascii(content).encode()).hexdigest()[:16]


def export_key(table: RecordTable, record_id: int, created_at: int) -> str:
    """The key under which a record that was made here is written out, and known again."""
    return f"{table.kind}-{record_id}-{created_at}@ghostpaw"


def _complete_state(columns: Columns) -> None:
    state = columns.setdefault("state", "open")
    if state in RESOLVED_STATES:
        columns.setdefault("outcome", _NO_OUTCOME)
        columns.setdefault("resolved_at", columns["updated_at"])
        if "started_at" in columns:
            columns["started_at"] = min(columns["started_at"], columns["resolved_at"])
        return
    columns.pop("resolved_at", None)
    columns.pop("outcome", None)
    if state == "open":
        columns.pop("started_at", None)
    else:
        columns.setdefault("started_at", columns["updated_at"])
