"""A repeatable and its occurrences, as the library takes and returns them."""

from collections.abc import Sequence
from dataclasses import field
from datetime import datetime
from typing import Literal, TypedDict, get_args

from ghostpaw_core import limits
from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.quests.quest import Quest, Work
from ghostpaw_questlog._entities.rewards.reward import RewardInput, RewardTemplate
from ghostpaw_questlog._entities.shared.checks import (
    Seconds,
    check_external_id,
    check_flag,
    check_long_text,
    check_offset,
    check_priority,
    check_seconds,
    check_short_text,
)
from ghostpaw_questlog._entities.shared.plain_fields import plain, plain_fields
from ghostpaw_questlog._entities.shared.privacy import PRIVATE
from ghostpaw_questlog._entities.shared.reminders import REMINDERS
from ghostpaw_questlog._entities.shared.times import When
from ghostpaw_questlog.markers import MarkerId

CatchUp = Literal["latest", "all", "none"]
OFFSETS = (
    "not_before_offset_seconds",
    "due_offset_seconds",
    "scheduled_start_offset_seconds",
    "scheduled_end_offset_seconds",
)


def _check_catch_up(value: object, field: str) -> str:
    options: tuple[str, ...] = get_args(CatchUp)
    return limits.choice(value, field, options)


@record
class Occurrence(Work):
    """The quest that a repeatable would spawn for one of its times.

    `backlog` counts further due occurrences, on the last one that a single spawn would reach.
    """

    repeatable_quest_id: int
    occurrence_at: datetime
    state: Literal["due", "upcoming", "past"]
    backlog: int = 0
    id: None = None


@record
class RepeatableQuest:
    """A template that spawns quests. `skips_short_months` tells of a rule tied to a late day."""

    id: int
    title: str = field(metadata=plain(check_short_text, required=True))
    objective: str = field(metadata=plain(check_long_text, required=True))
    state: Literal["active", "archived"]
    marker_id: MarkerId | None
    rrule: str
    anchor_at: datetime
    timezone: str | None
    catch_up: CatchUp = field(metadata=plain(_check_catch_up, required=True))
    after_completion: bool = field(metadata=plain(check_flag, required=True, load=bool))
    next_occurrences: tuple[datetime, ...]
    skips_short_months: bool
    not_before_offset_seconds: int | None = field(metadata=plain(check_offset))
    due_offset_seconds: int | None = field(metadata=plain(check_offset))
    scheduled_start_offset_seconds: int | None = field(metadata=plain(check_offset))
    scheduled_end_offset_seconds: int | None = field(metadata=plain(check_offset))
    all_day: bool = field(metadata=plain(check_flag, required=True, load=bool))
    estimate_seconds: int | None = field(metadata=plain(check_seconds))
    priority: int = field(metadata=plain(check_priority, required=True))
    assignee: str | None = field(metadata=plain(check_short_text))
    questline_id: int | None = field(metadata=plain(limits.integer))
    tags: tuple[str, ...]
    rewards: tuple[RewardTemplate, ...]
    external_id: str | None = field(metadata=plain(check_external_id))
    scope: str | None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None
    deleted_at: datetime | None
    reminders: tuple[int | datetime, ...] = field(default=(), kw_only=True, metadata=REMINDERS)
    private: bool = field(default=False, kw_only=True, metadata=PRIVATE)


# What a repeatable gives each of its quests.
INHERITED_FIELDS = tuple(
    name for name in plain_fields(Work) if name in plain_fields(RepeatableQuest)
)


@record
class RepeatableQuestDetail(RepeatableQuest):
    """A repeatable with what is due, what was skipped, and its latest quests, newest first."""

    due: tuple[Occurrence, ...]
    skipped: tuple[datetime, ...]
    quests: tuple[Quest, ...]


class RepeatableFields(TypedDict, total=False):
    """Offsets are counted from each occurrence, on its wall clock, and may be negative."""

    objective: str | None
    anchor_at: When
    timezone: str | None
    catch_up: CatchUp
    after_completion: bool
    not_before_offset_seconds: Seconds | None
    due_offset_seconds: Seconds | None
    scheduled_start_offset_seconds: Seconds | None
    scheduled_end_offset_seconds: Seconds | None
    all_day: bool
    estimate_seconds: Seconds | None
    priority: int
    assignee: str | None
    questline_id: int | None
    tags: Sequence[str]
    rewards: Sequence[RewardInput]
    external_id: str | None
    reminders: Sequence[Seconds | datetime] | None
