"""What a reply asks of an observer, who still knows what happened. Each question has its call."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from ghostpaw_core.tools import suggest
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._entities.shards.shard import Shard
from ghostpaw_souls._entities.themes.verdicts import Verdicts
from ghostpaw_souls.tools._shared import excerpt

_MAX_SHARDS_ASKED_ABOUT = 3
_QUOTE_CHARS = 90


def ask_about_shards(
    db: sqlite3.Connection, shards: Sequence[Shard], scope: str | None, now: datetime
) -> list[Json]:
    """For new shards without a stance: is it one of the nearest traits, or themes?"""
    from ghostpaw_souls._views.nearest import find_nearest, list_shards_linked_by_tag

    unjudged = [shard for shard in shards if not (shard.sealed or shard.stance)]
    if len(unjudged) > _MAX_SHARDS_ASKED_ABOUT:
        arguments = {"soulId": str(unjudged[0].soul_ids[0]), "includeEvidence": True}
        return [suggest("inspect_souls_item", "Judge these shards from the evidence.", arguments)]
    verdicts = Verdicts(db)
    steps = []
    for shard in unjudged:
        nearest = find_nearest(db, shard, scope, now)
        for trait in nearest.traits:
            principle = excerpt(trait.principle, _QUOTE_CHARS)
            message = f"If a lapse from “{principle}” (if followed: supports)"
            steps.append(suggest_lapse(message, [shard.id], trait.id))
        if verdicts.is_joined(shard.id):
            continue
        for other in nearest.themes:
            message = f"If the same as “{excerpt(other.content, _QUOTE_CHARS)}”"
            call = {"action": "join", "shardIds": [shard.id], "sameAs": other.id}
            steps.append(suggest("observe_soul", message, call))
        for other in list_shards_linked_by_tag(db, shard, scope, now):
            quote = excerpt(other.content, _QUOTE_CHARS)
            message = f"A tag makes it one theme with “{quote}”. If it is another mistake"
            call = {"action": "part", "shardIds": [other.id, shard.id]}
            steps.append(suggest("observe_soul", message, call))
    return steps


def suggest_lapse(message: str, shard_ids: list[int], trait_id: int) -> Json:
    call = {"action": "set_stance", "shardIds": shard_ids, "stance": "contradicts"}
    return suggest("observe_soul", message, call | {"traitId": trait_id})
