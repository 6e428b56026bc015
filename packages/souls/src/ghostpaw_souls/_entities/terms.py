"""The shared phrases that say "shard", which the pages call an observation."""

from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.messages import Message, join, term


def count_shards(count: int) -> Message:
    """As in "1 shard" or "1,200 shards"."""
    if count == 1:
        return join(["1", term("shard")])
    return join([f"{count:,}", term("shards")])


def unsealed_shard_not_found(shard_id: int) -> NotFoundError:
    template = "No unsealed {shard} has the id {id}."
    return NotFoundError(Message("no_unsealed_shard", template, shard=term("shard"), id=shard_id))


def not_observed_message(shard_id: int, soul_name: str) -> Message:
    template = "Shard {id} is not an observation of {name}."
    return Message("shard_of_another_soul", template, id=shard_id, name=soul_name)
