"""The tool `observe_soul`: recording, judging, revealing, sharing, moving and erasing shards."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Required, TypedDict, TypeVar, cast

from ghostpaw_core import limits
from ghostpaw_core.messages import Message, join, term
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.tools import (
    UNLISTED,
    Envelope,
    Id,
    IdOrName,
    Sentence,
    Title,
    Tool,
    When,
    WriteReply,
    erasure_warnings,
    ref,
    success,
    warning,
)
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read, write
from ghostpaw_souls._changes.observing import Deposit
from ghostpaw_souls._entities.current_project import scope_or_current_folder, scope_to_search
from ghostpaw_souls._entities.shards.observation import Observation
from ghostpaw_souls._entities.shards.shard import Stance, load_shards
from ghostpaw_souls._entities.souls.choices import require_project_soul
from ghostpaw_souls._entities.souls.soul_record import short_name
from ghostpaw_souls._entities.terms import count_shards
from ghostpaw_souls.tools._questions import ask_about_shards
from ghostpaw_souls.tools._shared import suggest_reading_evidence

SoulIds = Annotated[list[IdOrName], "Default: the project's"]
SameAs = Annotated[Id | None, "A shard of the same mistake"]
Source = Annotated[Title, "Such as review or user"]
# The other tools take one `soulId`, so callers reach for it here too.
OneSoul = Annotated[IdOrName | None, UNLISTED]
Project = Annotated[Sentence, "Default: this project"]
Private = Annotated[bool, "Kept from the team"]

T = TypeVar("T")

_MAX_READY_SOULS_NAMED = 3
_STANCE_HELP = "traitId was followed, or lapsed"


class ShardInput(TypedDict, total=False):
    content: Required[Sentence]
    source: Title
    soul_ids: list[IdOrName]
    tags: list[Title]
    sealed: bool
    stance: Stance
    trait_id: Id
    private: bool
    observed_at: When
    same_as: Id


observe_soul = Tool(
    "observe_soul",
    description=(
        "Record observations (shards) of a soul's conduct. drop_batch's fields are its shards' "
        "defaults. join makes shardIds one theme; part takes the last one out."
    ),
    when_to_use="Use it when something worked or failed: one fact a shard.",
    when_not_to_use="It never changes the prompt.",
    side_effects="destroys",
    selector="action",
    default="drop",
    embeds=True,
)


@observe_soul.action("drop")
def drop(
    db: sqlite3.Connection,
    now: datetime,
    *,
    content: Sentence,
    source: Source,
    soul_ids: SoulIds | None = None,
    soul_id: OneSoul = None,
    tags: list[Title] | None = None,
    sealed: Annotated[bool, "Hidden until revealed"] = False,
    stance: Annotated[Stance | None, _STANCE_HELP] = None,
    trait_id: Id | None = None,
    scope: Project | None = None,
    private: Private = False,
    observed_at: Annotated[When | None, "If in the past"] = None,
    same_as: SameAs = None,
) -> Envelope:
    deposit = write.drop_shard(
        db,
        content=content,
        source=source,
        soul_ids=_combine_soul_ids(soul_ids, soul_id) or [require_project_soul(db, scope).id],
        tags=tags,
        sealed=sealed,
        stance=stance,
        trait_id=trait_id,
        scope=scope_or_current_folder(db, scope),
        private=private,
        observed_at=observed_at,
        same_as=same_as,
        now=now,
    )
    verb = "Sealed" if sealed else "Recorded"
    return _deposit_reply(
        db, join([verb, term("shard"), str(deposit.shard.id)]), deposit, scope, now
    )


@observe_soul.action("drop_batch")
def drop_batch(
    db: sqlite3.Connection,
    now: datetime,
    *,
    shards: list[ShardInput],
    source: Source | None = None,
    soul_ids: SoulIds | None = None,
    soul_id: OneSoul = None,
    tags: list[Title] | None = None,
    sealed: bool = False,
    scope: Project | None = None,
    private: Private = False,
    observed_at: When | None = None,
) -> Envelope:
    souls = _combine_soul_ids(soul_ids, soul_id)
    defaults = {
        "source": source,
        "soul_ids": souls,
        "tags": tags,
        "sealed": sealed,
        "scope": scope_or_current_folder(db, scope),
        "private": private,
        "observed_at": observed_at,
    }
    observations = []
    for index, shard in enumerate(_require(shards, "shards")):
        observation = cast("Observation", defaults | shard)
        _require(observation["source"], f"shards[{index}].source")
        if not observation["soul_ids"]:
            souls = souls or [require_project_soul(db, scope).id]
            observation["soul_ids"] = souls
        observations.append(observation)
    deposit = write.drop_shards(db, observations, now=now)
    return _deposit_reply(
        db, join(["Recorded", count_shards(len(deposit.shards))]), deposit, scope, now
    )


@observe_soul.action("reveal")
def reveal(
    db: sqlite3.Connection,
    now: datetime,
    *,
    shard_ids: list[Id] | None = None,
    soul_ids: SoulIds | None = None,
    soul_id: OneSoul = None,
    scope: Project | None = None,
) -> Envelope:
    souls = _combine_soul_ids(soul_ids, soul_id)
    _require(shard_ids or souls, "shardIds")
    reply = WriteReply(db)
    scope = scope_to_search(db, scope)
    deposit = write.reveal_shards(db, shard_ids or (), soul_ids=souls, scope=scope, now=now)
    if not reply.has_changed:
        return reply.build_envelope("", join(["None of those", term("shards"), "is sealed."]))
    return _deposit_reply(
        db, join(["Revealed", count_shards(len(deposit.shards))]), deposit, scope, now
    )


@observe_soul.action("set_stance")
def set_stance(
    db: sqlite3.Connection,
    now: datetime,
    *,
    shard_ids: list[Id],
    stance: Annotated[Stance, _STANCE_HELP],
    trait_id: Id,
) -> Envelope:
    reply = WriteReply(db)
    count = write.set_stance(db, _require(shard_ids, "shardIds"), stance, trait_id)
    _suggest_ready_souls(db, reply, shard_ids[0], now)
    meaning = "a lapse from" if stance == "contradicts" else "following"
    return reply.build_envelope(
        join(["Marked", count_shards(count), f"as {meaning} trait {trait_id}."]),
        "They have that stance already.",
        _shard_refs(shard_ids),
    )


@observe_soul.action("clear_stance")
def clear_stance(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id]) -> Envelope:
    reply = WriteReply(db)
    count = write.clear_stance(db, _require(shard_ids, "shardIds"))
    summary = join(["Marked", count_shards(count), "as not yet judged."])
    return reply.build_envelope(summary, "None of them has a stance.", _shard_refs(shard_ids))


@observe_soul.action("join")
def join_shards(
    db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id], same_as: SameAs = None
) -> Envelope:
    reply = WriteReply(db)
    if same_as is not None:
        shard_ids = [same_as, *shard_ids]
    write.join_shards(db, shard_ids, now=now)
    _suggest_ready_souls(db, reply, shard_ids[0], now)
    return reply.build_envelope(
        "They are one theme now.", "They are one theme already.", _shard_refs(shard_ids)
    )


@observe_soul.action("part")
def part_shards(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id]) -> Envelope:
    reply = WriteReply(db)
    write.part_shards(db, shard_ids, now=now)
    summary = join(["Took", term("shard"), f"{shard_ids[-1]} out of that theme."])
    return reply.build_envelope(summary, "They are parted already.", _shard_refs(shard_ids))


@observe_soul.action("share")
def share(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id]) -> Envelope:
    reply = WriteReply(db)
    count = write.share_shards(db, _require(shard_ids, "shardIds"))
    if any(shard.scope is None for shard in load_shards(db, shard_ids, now)):
        message = "What is global goes to no team. Move it to the team's project."
        reply.warnings.append(warning("no_project", message))
    summary = Message("shared_shards", "Shared {count}.", count=count_shards(count))
    return reply.build_envelope(summary, "None of them is private.", _shard_refs(shard_ids))


@observe_soul.action("unshare")
def unshare(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id]) -> Envelope:
    reply = WriteReply(db)
    count = write.unshare_shards(db, _require(shard_ids, "shardIds"))
    summary = join(["Made", count_shards(count), "private. Teammates keep what they already got."])
    return reply.build_envelope(summary, "They are private already.", _shard_refs(shard_ids))


@observe_soul.action("move")
def move(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id], scope: Project) -> Envelope:
    reply = WriteReply(db)
    count = write.move_shards(db, _require(shard_ids, "shardIds"), scope)
    [shard] = load_shards(db, shard_ids[:1], now)
    project = scopes.display_name(db, shard.scope)
    summary = join(["Moved", count_shards(count), f"to {project}."])
    return reply.build_envelope(summary, f"They are in {project} already.", _shard_refs(shard_ids))


@observe_soul.action("delete")
def delete(db: sqlite3.Connection, now: datetime, *, shard_ids: list[Id]) -> Envelope:
    erased_ids = write.delete_shards(db, _require(shard_ids, "shardIds"), now=now).shard_ids
    return success(
        Message("erased_shards", "Erased {count}.", count=count_shards(len(erased_ids))),
        entities=_shard_refs(erased_ids),
        warnings=erasure_warnings(db),
    )


def _shard_refs(shard_ids: Iterable[int]) -> list[Json]:
    return [ref("shard", shard_id) for shard_id in shard_ids]


def _combine_soul_ids(
    soul_ids: list[int | str] | None, soul_id: int | str | None
) -> list[int | str]:
    souls = list(soul_ids or ())
    if soul_id is not None:
        souls.append(soul_id)
    return souls


def _require(value: T | None, field: str) -> T:
    if not value:
        raise limits.missing_fields([field])
    return value


def _suggest_ready_souls(
    db: sqlite3.Connection, reply: WriteReply, shard_id: int, now: datetime
) -> None:
    """A verdict or a stance may be what opens the gate."""
    ready_ids = [
        soul_id
        for soul_id in read.get_shard(db, shard_id).soul_ids
        if read.crystallization_readiness(db, soul_id, now=now).ready
    ]
    reply.data["readySoulIds"] = ready_ids
    reply.next += map(suggest_reading_evidence, ready_ids[:_MAX_READY_SOULS_NAMED])


def _deposit_reply(
    db: sqlite3.Connection, what: str, deposit: Deposit, scope: str | None, now: datetime
) -> Envelope:
    next_steps = ask_about_shards(db, deposit.shards, scope, now)
    named_ids = deposit.ready_soul_ids[:_MAX_READY_SOULS_NAMED]
    summary = Message("deposited", "{what}.", what=what)
    if named_ids:
        names = ", ".join(short_name(read.get_soul(db, soul_id)) for soul_id in named_ids)
        summary = join([summary, f"Now ready to change: {names}."])
    next_steps += map(suggest_reading_evidence, named_ids)
    return success(
        summary,
        {"readySoulIds": deposit.ready_soul_ids},
        entities=[ref("shard", shard.id) for shard in deposit.shards[: limits.BATCH]],
        next=next_steps,
    )
