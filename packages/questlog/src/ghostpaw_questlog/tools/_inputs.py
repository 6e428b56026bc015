"""The nested inputs that several tools share."""

from typing import Annotated, Any, Literal, Required, TypedDict

from ghostpaw_core import clock
from ghostpaw_core.errors import UnsupportedTargetError
from ghostpaw_core.limits import MAX_INTEGER
from ghostpaw_core.tools import (
    UNLISTED,
    Between,
    Id,
    IdOrName,
    Instant,
    LongText,
    Sentence,
    Title,
    When,
)
from ghostpaw_questlog._entities.shared.record_table import Kind

Priority = Annotated[int, Between(0, 4)]
Seconds = Annotated[int, Between(0, MAX_INTEGER)]
Quantity = Annotated[float, Between(0, MAX_INTEGER)]
# When a change really happened, if that was not now.
ActualTime = Annotated[Instant | None, UNLISTED]
NewScope = Annotated[Sentence, 'Another project, or "global"']


class Target(TypedDict):
    kind: Literal["quest", "questline", "repeatable_quest", "rumor", "reward"]
    id: Id


Force = Annotated[bool, "Although another holds it"]


class ItemTarget(TypedDict):
    kind: Kind
    id: Id


class RewardShape(TypedDict, total=False):
    kind: Required[Title]
    name: Required[Title]
    description: LongText | None
    quantity: Quantity | None


ReminderTimes = Annotated[list[When] | None, UNLISTED]


class QuestShape(TypedDict, total=False):
    tags: list[Title]
    rewards: list[RewardShape]
    blocked_by: Annotated[list[IdOrName], "Quest ids, or keys from this call"]
    title: Required[Title]
    key: IdOrName
    objective: Annotated[LongText | None, "What done means. Default: the title"]
    priority: Annotated[Priority, "0 highest, default 2"]
    assignee: Title | None
    questline_id: Id | None
    not_before_at: When | None
    due_at: When | None
    scheduled_start_at: When | None
    scheduled_end_at: When | None
    all_day: bool
    estimate_seconds: Seconds | None
    reminders: list[int] | None
    private: Annotated[bool, UNLISTED]


def with_reminder_times(fields: dict[str, Any]) -> dict[str, Any]:
    """Move `reminders_at` into `reminders`. They arrive apart, as a schema's list has one type."""
    moments = [clock.start_of(when) for when in fields.pop("reminders_at", None) or ()]
    if moments:
        seconds_before = fields.get("reminders") or ()
        fields["reminders"] = [*seconds_before, *moments]
    return fields


def unsupported_target_error(target: Target, verb: str, *kinds: str) -> UnsupportedTargetError:
    return UnsupportedTargetError(
        f"Can't {verb} a {target['kind']}.", recovery=f"Target a {' or '.join(kinds)}."
    )
