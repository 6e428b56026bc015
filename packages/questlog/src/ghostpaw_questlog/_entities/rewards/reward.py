"""A reward as the library takes and returns it."""

from collections.abc import Iterable
from dataclasses import field
from datetime import datetime
from typing import Any, Required, TypedDict

from ghostpaw_core import limits
from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.shared.checks import check_long_text, check_short_text
from ghostpaw_questlog._entities.shared.keywords import check_field_names
from ghostpaw_questlog._entities.shared.plain_fields import plain, plain_fields, to_columns


def _check_quantity(value: object, field: str) -> float:
    return limits.number(value, field, 0)


@record
class RewardTemplate:
    """The reward that each of a repeatable's quests gets."""

    kind: str = field(metadata=plain(check_short_text, required=True))
    name: str = field(metadata=plain(check_short_text, required=True))
    description: str | None = field(metadata=plain(check_long_text))
    quantity: float | None = field(metadata=plain(_check_quantity))


@record
class Reward(RewardTemplate):
    """What finishing a quest earns."""

    id: int
    quest_id: int
    created_at: datetime
    claimed_at: datetime | None
    deleted_at: datetime | None


class RewardInput(TypedDict, total=False):
    kind: Required[str]
    name: Required[str]
    description: str | None
    quantity: float | None


REWARD_COLUMNS = tuple(plain_fields(RewardTemplate))


def reward_columns(rewards: Iterable[RewardInput]) -> list[dict[str, Any]]:
    """Every column of each reward, checked."""
    checked = []
    for reward in limits.batch(rewards, "rewards"):
        check_field_names(reward, REWARD_COLUMNS, "reward")
        checked.append(to_columns(RewardTemplate, {**dict.fromkeys(REWARD_COLUMNS), **reward}))
    return checked
