"""The shapes of the library's nested arguments, and of the options that every list takes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Required, TypedDict

from ghostpaw_questlog._records.fields import Seconds, When
from ghostpaw_questlog._records.results import CatchUp


class RewardInput(TypedDict, total=False):
    kind: Required[str]
    name: Required[str]
    description: str | None
    quantity: float | None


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


class QuestFields(QuestTimes, total=False):
    """`blocked_by` holds quest ids and, within one plan, the `key` or title of another quest.

    `external_id` is yours to use, for the record's identity in another system.
    """

    objective: str | None
    priority: int
    assignee: str | None
    questline_id: int | None
    tags: Sequence[str]
    rewards: Sequence[RewardInput]
    blocked_by: Sequence[int | str]
    external_id: str | None


class QuestInput(QuestFields, total=False):
    title: Required[str]
    key: str


class QuestlineInput(TypedDict, total=False):
    title: Required[str]
    description: str | None
    starts_at: When | None
    due_at: When | None
    external_id: str | None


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


class ListOptions(TypedDict, total=False):
    """Without `limit`, a list has every row."""

    include_deleted: bool
    scope: str | None
    limit: int | None
    offset: int
    now: datetime | None


class Filters(ListOptions, total=False):
    """A row must have all of `tag_names`."""

    questline_id: int | None
    tag_names: Sequence[str]
    assignee: str | None
