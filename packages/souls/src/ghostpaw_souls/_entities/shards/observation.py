"""An observation as a caller gives it: checking it, and storing it as a shard."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NotRequired, TypedDict, get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ClarificationError, ConstraintError
from ghostpaw_core.messages import FieldName, Message
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.shards.shard import Stance, check_tags
from ghostpaw_souls._entities.souls.soul_record import get_active_soul
from ghostpaw_souls._entities.traits.trait import get_trait

# These have tables of their own. Every other key of an observation is a column of its shard.
_LINK_KEYS = ("soul_ids", "tags", "same_as")
_STANCE_QUESTION = "Which trait does the observation bear on, and does it support or contradict it?"


class Observation(TypedDict):
    """One shard of a batch, with the arguments of `drop_shard`."""

    content: str
    source: str
    soul_ids: Iterable[int | str]
    tags: NotRequired[Iterable[str] | None]
    sealed: NotRequired[bool]
    stance: NotRequired[Stance | None]
    trait_id: NotRequired[int | None]
    scope: NotRequired[str | None]
    private: NotRequired[bool]
    observed_at: NotRequired[date | None]
    same_as: NotRequired[int | None]


def check_observation(observation: Observation) -> Observation:
    if not isinstance(observation, Mapping):
        template = "must each have a content, a source and {souls}"
        problem = Message("not_an_observation", template, souls=FieldName("soul_ids"))
        raise limits.invalid_field("shards", problem)
    for name in observation.keys() - Observation.__annotations__.keys():
        raise limits.unknown_name("field", name, Observation.__annotations__)
    soul_ids = limits.batch(observation.get("soul_ids", ()), "soul_ids")
    if not soul_ids:
        raise limits.invalid_field("soul_ids", "must name at least one soul")
    stance = observation.get("stance")
    trait_id = observation.get("trait_id")
    if stance is None and trait_id is not None:
        raise ClarificationError(_STANCE_QUESTION, missing=["stance"])
    if stance is not None and trait_id is None:
        raise ClarificationError(_STANCE_QUESTION, missing=["traitId"])
    return Observation(
        content=limits.text(observation.get("content"), "content", limits.SENTENCE),
        source=fold_label(limits.text(observation.get("source"), "source", limits.TITLE)),
        soul_ids=soul_ids,
        tags=check_tags(observation.get("tags")),
        sealed=bool(observation.get("sealed")),
        stance=_check_stance(stance),
        trait_id=trait_id,
        scope=_check_scope(observation.get("scope")),
        private=bool(observation.get("private")),
        observed_at=observation.get("observed_at"),
        same_as=_check_same_as(observation.get("same_as")),
    )


def _check_stance(stance: Stance | None) -> Stance | None:
    if stance is None:
        return None
    checked_stance: Stance = limits.choice(stance, "stance", get_args(Stance))
    return checked_stance


def _check_same_as(shard_id: int | None) -> int | None:
    if shard_id is None:
        return None
    return limits.integer(shard_id, "same_as")


def _check_scope(scope: str | None) -> str | None:
    if scope is None:
        return None
    return limits.text(scope, "scope", limits.SENTENCE)


def _find_creation_ms(observed_at: date | None, now_ms: int) -> int:
    if observed_at is None:
        return now_ms
    if not isinstance(observed_at, date):
        raise limits.invalid_field("observed_at", "must be a date or a datetime")
    observed_ms = clock.to_ms(clock.start_of(observed_at), "observed_at")
    if observed_ms > now_ms:
        raise limits.invalid_field("observed_at", "must not be in the future")
    return observed_ms


def insert_shards(
    db: sqlite3.Connection, observations: list[Observation], now_ms: int
) -> list[int]:
    # Finding a folder's project reads files, so it is done once for each scope.
    given_scopes = {observation["scope"] for observation in observations}
    stored_scopes = {scope: scopes.resolve_for_writing(db, scope) for scope in given_scopes}
    shard_ids = []
    for observation in observations:
        stored_scope = stored_scopes[observation["scope"]]
        shard_ids.append(_insert_shard(db, observation, stored_scope, now_ms))
    return shard_ids


def _insert_shard(
    db: sqlite3.Connection, observation: Observation, stored_scope: str | None, now_ms: int
) -> int:
    soul_ids = {get_active_soul(db, soul_id).id for soul_id in observation["soul_ids"]}
    trait_id = observation["trait_id"]
    if trait_id is not None and get_trait(db, trait_id).soul_id not in soul_ids:
        raise ConstraintError(
            f"Trait {trait_id} belongs to none of the observed souls.",
            recovery="Name one of their traits, or leave the stance out.",
        )
    columns = {name: value for name, value in observation.items() if name not in _LINK_KEYS}
    columns["scope"] = stored_scope
    del columns["observed_at"]
    columns["created_at"] = _find_creation_ms(observation["observed_at"], now_ms)
    terms = storage.extra_terms(observation["content"])
    shard_id = storage.insert(db, "souls_shards", **columns, terms=terms)
    for soul_id in soul_ids:
        storage.insert(db, "souls_shard_souls", soul_id=soul_id, shard_id=shard_id)
    for tag in observation["tags"] or ():
        storage.insert(db, "souls_shard_tags", shard_id=shard_id, tag=tag)
    return shard_id
