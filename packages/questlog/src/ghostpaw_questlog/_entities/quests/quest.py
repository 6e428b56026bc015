"""A quest as the library takes and returns it.

Times are in UTC, and derived fields hold for the call's `now`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import field
from datetime import datetime
from typing import Literal, Required, TypedDict

from ghostpaw_core import limits
from ghostpaw_core.records.frozen import record
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.claims.claim import Claim
from ghostpaw_questlog._entities.rewards.reward import Reward, RewardInput
from ghostpaw_questlog._entities.shared.checks import (
    Seconds,
    check_external_id,
    check_flag,
    check_long_text,
    check_priority,
    check_seconds,
    check_short_text,
)
from ghostpaw_questlog._entities.shared.plain_fields import plain
from ghostpaw_questlog._entities.shared.privacy import PRIVATE
from ghostpaw_questlog._entities.shared.reminders import REMINDERS
from ghostpaw_questlog._entities.shared.times import When, first_ms, last_ms
from ghostpaw_questlog.markers import MarkerId

QuestState = Literal["open", "in_progress", "done", "abandoned"]

_MOST_NAMED_QUESTS = 5


@record
class QuestRef:
    """A quest as another record mentions it."""

    id: int
    title: str
    state: QuestState


@record
class Work:
    """What a quest and an occurrence that has no quest yet have in common.

    `effective_due_at` is `due_at`, or else that of a quest's questline.
    """

    title: str = field(metadata=plain(check_short_text, required=True))
    objective: str = field(metadata=plain(check_long_text, required=True))
    marker_id: MarkerId | None
    priority: int = field(metadata=plain(check_priority, required=True))
    assignee: str | None = field(metadata=plain(check_short_text))
    questline_id: int | None = field(metadata=plain(limits.integer))
    tags: tuple[str, ...]
    not_before_at: datetime | None = field(metadata=plain(first_ms))
    due_at: datetime | None = field(metadata=plain(last_ms))
    effective_due_at: datetime | None
    scheduled_start_at: datetime | None = field(metadata=plain(first_ms))
    scheduled_end_at: datetime | None = field(metadata=plain(last_ms))
    all_day: bool = field(metadata=plain(check_flag, required=True, load=bool))
    estimate_seconds: int | None = field(metadata=plain(check_seconds))
    overdue: bool
    missed_occurrences: int
    scope: str | None
    reminders: tuple[int | datetime, ...] = field(default=(), kw_only=True, metadata=REMINDERS)
    private: bool = field(default=False, kw_only=True, metadata=PRIVATE)


@record
class Quest(Work):
    """One piece of work. `blockers` are the prerequisites that it still waits for.

    `branch` is the git branch on which an agent finished it.
    """

    id: int
    state: QuestState
    outcome: str | None = field(metadata=plain(check_long_text))
    blockers: tuple[QuestRef, ...]
    deferred: bool
    effort_seconds: int
    source_rumor_id: int | None
    spawned_by_quest_id: int | None
    spawned_from_repeatable_id: int | None
    spawned_for_at: datetime | None
    external_id: str | None = field(metadata=plain(check_external_id))
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None
    resolved_at: datetime | None
    deleted_at: datetime | None
    claim: Claim | None = field(default=None, kw_only=True)
    branch: str | None = field(default=None, kw_only=True)

    @property
    def blocked(self) -> bool:
        return bool(self.blockers)

    @property
    def available(self) -> bool:
        """Unresolved, and neither hidden, deferred nor blocked."""
        return not (self.resolved_at or self.deleted_at or self.deferred or self.blockers)


@record
class Note:
    """A remark on a quest. Notes are only ever added."""

    id: int
    quest_id: int
    text: str
    author: str | None
    created_at: datetime


@record
class QuestDetail(Quest):
    """A quest with all that hangs on it. `prerequisites` includes the finished ones."""

    prerequisites: tuple[QuestRef, ...]
    dependents: tuple[QuestRef, ...]
    followups: tuple[QuestRef, ...]
    rewards: tuple[Reward, ...]
    notes: tuple[Note, ...]


@record
class Succession:
    """An abandoned quest, and the quests that carry on from it."""

    abandoned: Quest
    followups: tuple[Quest, ...]


class QuestTimes(TypedDict, total=False):
    """A date alone starts with its local day, or is due or ends with it, in whatever zone.

    `reminders` become alarms in a calendar. Each is a moment, or the seconds before the slot
    starts or, without a slot, before the due time. A day counts from its start.
    """

    not_before_at: When | None
    due_at: When | None
    scheduled_start_at: When | None
    scheduled_end_at: When | None
    all_day: bool
    estimate_seconds: Seconds | None
    reminders: Sequence[Seconds | datetime] | None


class FreeQuestFields(TypedDict, total=False):
    """The fields that have no rule beyond their check, and can change in any state.

    `external_id` is yours to use, for the record's identity in another system.
    """

    external_id: str | None


class QuestFields(QuestTimes, FreeQuestFields, total=False):
    """`blocked_by` holds quest ids and, within one plan, the `key` or title of another quest.

    A quest is `private` anyway if its questline, its rumor or the quest that it follows is.
    """

    objective: str | None
    priority: int
    assignee: str | None
    questline_id: int | None
    tags: Sequence[str]
    rewards: Sequence[RewardInput]
    blocked_by: Sequence[int | str]
    private: bool


class QuestInput(QuestFields, total=False):
    title: Required[str]
    key: str


def format_quest_names(quests: Iterable[Quest | QuestRef]) -> str:
    """Quests for a message: the first few by id and title."""
    all_quests = list(quests)
    names = []
    for quest in all_quests[:_MOST_NAMED_QUESTS]:
        name = f'#{quest.id} "{clip(quest.title, 60)}"'
        if quest.state == "abandoned":
            name += " (abandoned)"
        names.append(name)
    text = ", ".join(names)
    if len(all_quests) > _MOST_NAMED_QUESTS:
        text += f" and {len(all_quests) - _MOST_NAMED_QUESTS:,} more"
    return text
