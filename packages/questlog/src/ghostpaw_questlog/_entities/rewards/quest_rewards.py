"""A quest's rewards: claimable once it is done, and fixed from then on."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import InvalidStateError, NotFoundError
from ghostpaw_core.records.keep import KEEP, Keep
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.rewards.reward import Reward, RewardInput, reward_columns
from ghostpaw_questlog._entities.shared.building import build_record, row_to_dict
from ghostpaw_questlog._entities.shared.keywords import without_kept
from ghostpaw_questlog._entities.shared.plain_fields import to_columns
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import keep_first_time, now_ms


def add_quest_reward(
    db: sqlite3.Connection,
    quest_id: int,
    *,
    kind: str,
    name: str,
    description: str | None = None,
    quantity: float | None = None,
    now: datetime | None = None,
) -> Reward:
    """Attach a reward to a quest that wasn't abandoned.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
        InvalidStateError: The quest was abandoned.
    """
    timestamp = now_ms(now)
    reward = RewardInput(kind=kind, name=name, description=description, quantity=quantity)
    with atomic(db):
        if QUESTS.fetch(db, quest_id)["state"] == "abandoned":
            raise InvalidStateError(f"Quest {quest_id} was abandoned, so it earns no reward.")
        QUESTS.touch(db, quest_id, timestamp)
        [reward_id] = insert_rewards(db, quest_id, [reward], timestamp)
        return build_record(Reward, _fetch_reward(db, reward_id))


def update_quest_reward(
    db: sqlite3.Connection,
    reward_id: int,
    *,
    kind: str | Keep = KEEP,
    name: str | Keep = KEEP,
    description: str | Keep | None = KEEP,
    quantity: float | Keep | None = KEEP,
    now: datetime | None = None,
) -> Reward:
    """Change a reward that hasn't been claimed.

    Raises:
        NotFoundError: The reward doesn't exist or was removed, or its quest is hidden.
        InvalidStateError: It is claimed.
    """
    values = to_columns(
        Reward, without_kept(kind=kind, name=name, description=description, quantity=quantity)
    )
    with atomic(db):
        row = _check_unclaimed(_fetch_reward(db, reward_id))
        return _change_reward(db, row, now_ms(now), values)


def remove_quest_reward(
    db: sqlite3.Connection, reward_id: int, *, now: datetime | None = None
) -> Reward:
    """Hide a reward that hasn't been claimed.

    Raises:
        NotFoundError: The reward doesn't exist, or its quest is hidden.
        InvalidStateError: It is claimed.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = _check_unclaimed(_fetch_reward(db, reward_id, hidden=True))
        return _change_reward(
            db, row, timestamp, {"deleted_at": keep_first_time(row["deleted_at"], timestamp)}
        )


def restore_quest_reward(
    db: sqlite3.Connection, reward_id: int, *, now: datetime | None = None
) -> Reward:
    """Bring back a removed reward.

    Raises:
        NotFoundError: The reward doesn't exist, or its quest is hidden.
    """
    with atomic(db):
        return _change_reward(
            db, _fetch_reward(db, reward_id, hidden=True), now_ms(now), {"deleted_at": None}
        )


def claim_quest_reward(
    db: sqlite3.Connection, reward_id: int, *, now: datetime | None = None
) -> Reward:
    """Claim a reward of a quest that is done. A second claim is refused.

    Raises:
        NotFoundError: The reward doesn't exist or was removed, or its quest is hidden.
        InvalidStateError: It is claimed, or its quest isn't done.
    """
    timestamp = now_ms(now)
    with atomic(db):
        row = _check_unclaimed(_fetch_reward(db, reward_id))
        quest = QUESTS.fetch(db, row["quest_id"])
        if quest["state"] != "done":
            raise InvalidStateError(
                f"Reward {reward_id} can't be claimed: quest {quest['id']} is "
                f"{quest['state']}, not done.",
                recovery="Finish the quest first.",
            )
        return _change_reward(db, row, timestamp, {"claimed_at": timestamp})


def claim_all_rewards(db: sqlite3.Connection, quest_id: int, now: datetime) -> list[Reward]:
    with atomic(db):
        QUESTS.fetch(db, quest_id)
        unclaimed = [reward for reward in load_rewards(db, quest_id) if not reward.claimed_at]
        return [claim_quest_reward(db, reward.id, now=now) for reward in unclaimed]


def insert_rewards(
    db: sqlite3.Connection, quest_id: int, rewards: Iterable[RewardInput], now: int
) -> list[int]:
    return [
        storage.insert(db, "questlog_rewards", quest_id=quest_id, created_at=now, **reward)
        for reward in reward_columns(rewards)
    ]


def load_rewards(db: sqlite3.Connection, quest_id: int) -> tuple[Reward, ...]:
    sql = "SELECT * FROM questlog_rewards WHERE quest_id = ? AND deleted_at IS NULL ORDER BY id"
    return tuple(build_record(Reward, row) for row in storage.fetch_rows(db, sql, (quest_id,)))


def load_hidden_rewards(db: sqlite3.Connection, quest_id: int) -> tuple[Reward, ...]:
    sql = "SELECT * FROM questlog_rewards WHERE quest_id = ? AND deleted_at NOT NULL ORDER BY id"
    return tuple(build_record(Reward, row) for row in storage.fetch_rows(db, sql, (quest_id,)))


def _fetch_reward(db: sqlite3.Connection, reward_id: int, *, hidden: bool = False) -> sqlite3.Row:
    limits.integer(reward_id, "reward_id", -limits.MAX_INTEGER)
    row = storage.fetch_row(db, "SELECT * FROM questlog_rewards WHERE id = ?", (reward_id,))
    if row is None:
        raise NotFoundError(f"Reward {reward_id} does not exist.", recovery="Inspect its quest.")
    if row["deleted_at"] is not None and not hidden:
        raise NotFoundError(f"Reward {reward_id} was removed.", recovery="Restore it first.")
    return row


def _check_unclaimed(row: sqlite3.Row) -> sqlite3.Row:
    if row["claimed_at"] is not None:
        raise InvalidStateError(
            f"Reward {row['id']} is already claimed.", recovery="A claimed reward stays as it is."
        )
    return row


def _change_reward(
    db: sqlite3.Connection, row: sqlite3.Row, now: int, values: dict[str, Any]
) -> Reward:
    QUESTS.fetch(db, row["quest_id"])
    if any(row[name] != value for name, value in values.items()):
        storage.update(db, "questlog_rewards", row["id"], **values)
        QUESTS.touch(db, row["quest_id"], now)
    return build_record(Reward, {**row_to_dict(row), **values})
