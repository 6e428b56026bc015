"""The rewards that a repeatable gives each of its quests."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_core.storage import atomic
from ghostpaw_core.storage.moved_rows import part_went_along_sql
from ghostpaw_questlog._entities.rewards.reward import (
    REWARD_COLUMNS,
    RewardInput,
    RewardTemplate,
    reward_columns,
)
from ghostpaw_questlog._entities.shared.building import build_record
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.times import now_ms

_TEMPLATES = "questlog_repeatable_rewards WHERE repeatable_id = ?"
_WENT_ALONG = part_went_along_sql("repeatable_reward", "repeatable_quest", "repeatable_id")


def replace_repeatable_quest_rewards(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    rewards: Iterable[RewardInput],
    *,
    now: datetime | None = None,
) -> tuple[RewardTemplate, ...]:
    """Set the rewards that a repeatable's future quests get.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
    """
    with atomic(db):
        REPEATABLES.fetch(db, repeatable_quest_id)
        set_reward_templates(db, repeatable_quest_id, rewards, now_ms(now))
        return load_reward_templates(db, repeatable_quest_id)


def load_reward_templates(db: sqlite3.Connection, repeatable_id: int) -> tuple[RewardTemplate, ...]:
    rows = storage.fetch_rows(db, f"SELECT * FROM {_TEMPLATES} ORDER BY id", (repeatable_id,))
    return tuple(build_record(RewardTemplate, row) for row in rows)


def set_reward_templates(
    db: sqlite3.Connection, repeatable_id: int, rewards: Iterable[RewardInput], now: int
) -> None:
    wanted = reward_columns(rewards)
    wanted_templates = tuple(RewardTemplate(**reward) for reward in wanted)
    if wanted_templates == load_reward_templates(db, repeatable_id):
        return
    storage.execute(db, f"DELETE FROM {_TEMPLATES}", (repeatable_id,))
    for reward in wanted:
        storage.insert(db, "questlog_repeatable_rewards", repeatable_id=repeatable_id, **reward)
    REPEATABLES.touch(db, repeatable_id, now)


def copy_reward_templates(
    db: sqlite3.Connection, repeatable_id: int, quest_id: int, now: int
) -> None:
    names = ", ".join(REWARD_COLUMNS)
    sql = f"""INSERT INTO questlog_rewards (quest_id, created_at, {names})
        SELECT ?, ?, {names} FROM {_TEMPLATES} AND {_WENT_ALONG} ORDER BY id"""
    storage.execute(db, sql, (quest_id, now, repeatable_id))
