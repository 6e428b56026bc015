"""A record that was read from a file and isn't stored yet. Its links are keys, not ids."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.transfer import Remark
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.rewards.reward import REWARD_COLUMNS, Reward
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.checks import (
    check_external_id,
    check_long_text,
    check_optional_name,
)
from ghostpaw_questlog._entities.shared.keywords import without_none
from ghostpaw_questlog._entities.shared.plain_fields import check_columns, to_column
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
_RECORD_CLASSES = {
    QUESTS: Quest,
    REPEATABLES: RepeatableQuest,
    QUESTLINES: Questline,
    RUMORS: Rumor,
}
# The earlier time, the later one, the one to drop if they are out of order, and the report's words.
_TIME_ORDERS = (
    ("not_before_at", "due_at", "not_before_at", "A deferral past the due time"),
    ("starts_at", "due_at", "starts_at", "A start after the due time"),
    ("scheduled_start_at", "scheduled_end_at", "scheduled_end_at", "An end before its start"),
)


class DraftLink(NamedTuple):
    """The key of another record, and the line of the file that links to it."""

    line: int
    key: str


@dataclass(eq=False)
class RecordDraft:
    """A record to import, with its parts and links.

    `columns` are named as in the table. `key` names the record in its file, and is stored as its
    `external_id`. `after` are a quest's prerequisites, and `series` is the key of the repeatable
    that spawned it. With `by_title`, a stored record of the same title counts as the same record:
    that is for files that have no lasting ids.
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
        column = BODY_COLUMN[self.table]
        self.columns[column] = join_paragraphs(self.columns.get(column), text)

    def add_note(self, text: str, author: str | None = None, at: int | None = None) -> None:
        """Only quests have notes. The other kinds keep them in their long text."""
        if self.table is QUESTS:
            self.notes.append({"text": text, "author": author, "created_at": at})
        elif author:
            self.add_text(f"{author}: {text}")
        else:
            self.add_text(text)

    def fill_defaults(self, now: int) -> None:
        """Add the values that we need and other programs don't, and drop times out of order."""
        self.columns = without_none(self.columns)
        self.columns.setdefault("updated_at", now)
        if BODY_COLUMN[self.table] == "objective":
            self.columns.setdefault("objective", self.columns["title"])
        if self.table is QUESTS:
            _fit_columns_to_state(self.columns)
        self._drop_times_out_of_order()

    def check_limits(self) -> None:
        """Refuse what the library would refuse, except for a long title, which is shortened."""
        self._shorten_long_title()
        columns = self.columns
        columns |= check_columns(_RECORD_CLASSES[self.table], columns)
        check_external_id(self.key, "external_id")
        check_span(columns, "scheduled_start_at", "scheduled_end_at")
        check_span(columns, "scheduled_start_offset_seconds", "scheduled_end_offset_seconds")
        names_by_tag(self.tags)  # Called only for its checks.
        for note in self.notes:
            note["text"] = check_long_text(note["text"], "note")
            note["author"] = check_optional_name(note.get("author"), "author")
        for reward in self.rewards:
            for name in REWARD_COLUMNS:
                reward[name] = to_column(Reward, name, reward.get(name))
        if self.table is REPEATABLES:
            for name in ("anchor_at", "rrule"):
                if name not in columns:
                    raise limits.invalid_field(name, "is missing")
            columns["rrule"] = self.schedule.rule.text

    def _drop_times_out_of_order(self) -> None:
        columns = self.columns
        for earlier, later, dropped, problem in _TIME_ORDERS:
            if earlier in columns and later in columns and columns[later] < columns[earlier]:
                dropped_time = clock.from_ms(columns.pop(dropped))
                self.cannot_map(f"{problem}, which is kept as a note.")
                self.add_note(f"{problem}: {clock.iso(dropped_time)}")

    def _shorten_long_title(self) -> None:
        """The whole title becomes the first paragraph of the long text."""
        title = limits.text(self.columns["title"], "title", limits.LONG_TEXT)
        if len(title) <= limits.TITLE:
            return
        body_column = BODY_COLUMN[self.table]
        body = self.columns.get(body_column, title)
        if body != title:
            body = f"{title}\n\n{body}"
        self.columns[body_column] = body
        self.columns["title"] = clip(one_line(title), limits.TITLE)


class KeyMaker:
    """Makes keys for records that have no id in their file."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def make_unique(self, key: str) -> str:
        """`key` the first time, then `key~2`, `key~3` and so on."""
        self._uses[key] += 1
        if self._uses[key] == 1:
            return key
        return f"{key}~{self._uses[key]}"

    def from_content(self, *content: object) -> str:
        return self.make_unique(content_key(*content))


def join_paragraphs(*paragraphs: str | None) -> str:
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def content_key(*content: object) -> str:
    return sha256(ascii(content).encode()).hexdigest()[:16]


def _fit_columns_to_state(columns: Columns) -> None:
    """Give a quest the times and outcome that its state needs, and drop those it can't have."""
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
