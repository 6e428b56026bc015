"""reward_work."""

from datetime import datetime
from sqlite3 import Connection
from typing import TypedDict

from ghostpaw_core.messages import Message, join
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Envelope, LongText, Title, ref
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.rewards.quest_rewards import claim_all_rewards
from ghostpaw_questlog._entities.rewards.reward import Reward
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog.tools._inputs import (
    ActualTime,
    Quantity,
    RewardShape,
    Target,
    unsupported_target_error,
)
from ghostpaw_questlog.tools._replies import QUOTE_CHARS, RecordReply
from ghostpaw_questlog.tools._rows import fit_rows, record_row
from ghostpaw_questlog.tools._tool import Tool

tool = Tool(
    "reward_work",
    description=(
        "Add a reward to a quest; update, remove or claim it (or claim all of a quest's); "
        "set a repeatable_quest's template. Claimable once the quest is done."
    ),
    when_to_use="Use it for what finishing earns.",
    when_not_to_use="Not for outcomes.",
    side_effects="destroys",
    selector="action",
)


class RewardChange(TypedDict, total=False):
    kind: Title
    name: Title
    description: LongText | None
    quantity: Quantity | None


@tool.action("add")
def add(db: Connection, now: datetime, *, target: Target, reward: RewardShape) -> Envelope:
    reply = RecordReply(db)
    quest_id = _require_target_id(target, "add a reward to", "quest")
    return _reward_envelope(reply, write.add_quest_reward(db, quest_id, **reward, now=now), "Added")


@tool.action("update")
def update(db: Connection, now: datetime, *, target: Target, reward: RewardChange) -> Envelope:
    reply = RecordReply(db)
    reward_id = _require_target_id(target, "update", "reward")
    return _reward_envelope(
        reply, write.update_quest_reward(db, reward_id, **reward, now=now), "Updated"
    )


@tool.action("claim")
def claim(
    db: Connection, now: datetime, *, target: Target, claimed_at: ActualTime = None
) -> Envelope:
    reply = RecordReply(db)
    claimed_at = claimed_at or now
    target_id = _require_target_id(target, "claim", "reward", "quest")
    if target["kind"] == "reward":
        return _reward_envelope(
            reply, write.claim_quest_reward(db, target_id, now=claimed_at), "Claimed"
        )
    claimed = claim_all_rewards(db, target_id, claimed_at)
    return reply.build_envelope(
        f"Claimed {format_count(len(claimed), 'reward')} of quest {target_id}.",
        f"Quest {target_id} has no reward left to claim.",
        [ref("quest", target_id), *(ref("reward", reward.id) for reward in claimed)],
        fit_rows("rewards", map(record_row, claimed), len(claimed)),
    )


@tool.action("remove")
def remove(
    db: Connection, now: datetime, *, target: Target, deleted_at: ActualTime = None
) -> Envelope:
    reply = RecordReply(db)
    reward_id = _require_target_id(target, "remove", "reward")
    return _reward_envelope(
        reply, write.remove_quest_reward(db, reward_id, now=deleted_at or now), "Removed"
    )


@tool.action("replace_repeatable_template")
def replace_template(
    db: Connection, now: datetime, *, target: Target, rewards: list[RewardShape]
) -> Envelope:
    reply = RecordReply(db)
    repeatable_id = _require_target_id(target, "set the reward template of", "repeatable_quest")
    count = len(write.replace_repeatable_quest_rewards(db, repeatable_id, rewards, now=now))
    summary = Message(
        "reward_template",
        "Each new quest of {record} gets {rewards}.",
        record=REPEATABLES.name_in_message(repeatable_id, lower=True),
        rewards=format_count(count, "reward"),
    )
    return reply.build_envelope(
        summary, join(["No change.", summary]), [ref("repeatable_quest", repeatable_id)], {}
    )


def restore(db: Connection, now: datetime, reward_id: int) -> Envelope:
    return _reward_envelope(
        RecordReply(db), write.restore_quest_reward(db, reward_id, now=now), "Restored"
    )


def _require_target_id(target: Target, verb: str, *kinds: str) -> int:
    if target["kind"] not in kinds:
        raise unsupported_target_error(target, verb, *kinds)
    return target["id"]


def _reward_envelope(reply: RecordReply, reward: Reward, verb: str) -> Envelope:
    name = f'reward {reward.id} "{clip(reward.name, QUOTE_CHARS)}" of quest {reward.quest_id}'
    entities = [ref("reward", reward.id), ref("quest", reward.quest_id)]
    return reply.build_envelope(
        f"{verb} {name}.", f"No change to {name}.", entities, {"reward": record_row(reward)}
    )
