"""Writing shards: depositing, revealing, fading and erasing them."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NotRequired, TypedDict, get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ClarificationError, ConstraintError, NotFoundError
from ghostpaw_souls._evidence.grouping import current_groups
from ghostpaw_souls._evidence.readiness import (
    Readiness,
    crystallization_readiness,
    judge_groups,
    weigh_soul,
)
from ghostpaw_souls._evidence.shards import (
    EXHAUSTED,
    Shard,
    Stance,
    checked_tags,
    load_shards,
)
from ghostpaw_souls._evidence.sightings import pending_sightings
from ghostpaw_souls._identity.roster import changeable_soul, fold_label, get_soul
from ghostpaw_souls._identity.traits import get_trait
from ghostpaw_souls._identity.versions import record_change
from ghostpaw_souls._schema import SHARD_TEXT, SHARD_VECTORS
from ghostpaw_souls._schema.npm_tables import erase_originals


class Observation(TypedDict):
    """One shard of a batch, with the arguments of `drop_shard`."""

    content: str
    source: str
    soul_ids: Iterable[int | str]
    tags: NotRequired[Iterable[str] | None]
    sealed: NotRequired[bool]
    stance: NotRequired[Stance | None]
    trait_id: NotRequired[int | None]


@dataclass(frozen=True, slots=True)
class Deposit:
    """Shards that were stored or revealed, and the souls that became ready through them."""

    shards: tuple[Shard, ...]
    ready_soul_ids: tuple[int, ...]

    @property
    def shard(self) -> Shard:
        """The first shard: after `drop_shard`, the only one."""
        return self.shards[0]


@dataclass(frozen=True, slots=True)
class Erasure:
    """`pending` while an open transaction keeps the text in the file; the next write ends that.

    `surviving_copy` is the backup made of an npm package's file, which may hold the text too.
    """

    shard_ids: tuple[int, ...]
    pending: bool
    surviving_copy: Path | None


@dataclass(frozen=True, slots=True)
class Maintenance:
    """How many shards were recorded as faded, and the souls that are ready to change."""

    faded_shards: int
    ready_souls: tuple[Readiness, ...]


def drop_shard(
    db: sqlite3.Connection,
    *,
    content: str,
    source: str,
    soul_ids: Iterable[int | str],
    tags: Iterable[str] | None = None,
    sealed: bool = False,
    stance: Stance | None = None,
    trait_id: int | None = None,
    now: datetime | None = None,
) -> Deposit:
    """Store one observation of one or more active souls.

    A `sealed` one is invisible until revealed. `stance` says how it bears on the trait `trait_id`.
    It is `supports` if the trait was followed, and `contradicts` for a lapse. `source` is the
    channel that it came through, such as `user` or `ci`. Sources and tags ignore letter case, and a
    tag its `#`.

    Raises:
        NotFoundError: There is no such soul or trait.
        ClarificationError: Only one of `stance` and `trait_id` is given.
        ConstraintError: The trait belongs to none of the souls.
        InvalidStateError: One of the souls is dormant.
    """
    observation = Observation(
        content=content,
        source=source,
        soul_ids=soul_ids,
        tags=tags,
        sealed=sealed,
        stance=stance,
        trait_id=trait_id,
    )
    return drop_shards(db, [observation], now=now)


def drop_shards(
    db: sqlite3.Connection, shards: Iterable[Observation], *, now: datetime | None = None
) -> Deposit:
    """Store up to 1,000 observations, all or none.

    Each has the arguments of `drop_shard`.

    Raises:
        NotFoundError: There is no such soul or trait.
        ClarificationError: Only one of `stance` and `trait_id` is given.
        ConstraintError: The trait belongs to none of the souls.
        InvalidStateError: One of the souls is dormant.
    """
    from ghostpaw_souls._evidence.meaning import gist_embedder

    now = clock.now(now)
    checked = [_checked_observation(observation) for observation in limits.batch(shards, "shards")]
    embedder = gist_embedder()
    vectors = SHARD_VECTORS.embed(embedder, [observation["content"] for observation in checked])
    with storage.atomic(db):
        ids = [_insert(db, observation, clock.to_ms(now)) for observation in checked]
        SHARD_VECTORS.save(db, embedder, dict(zip(ids, vectors, strict=True)))
        _mark_unweighed(db, ids)
        stored = load_shards(db, ids, now)
    return _deposit(db, stored, now)


def reveal_shards(
    db: sqlite3.Connection,
    shard_ids: Iterable[int] = (),
    *,
    soul_ids: Iterable[int | str] = (),
    now: datetime | None = None,
) -> Deposit:
    """Unseal these shards, and all sealed ones of these souls. Returns those that were sealed.

    Raises:
        NotFoundError: There is no such shard or soul.
    """
    with storage.atomic(db):
        named = storage.json_list(_existing_ids(db, shard_ids))
        souls = storage.json_list(get_soul(db, s).id for s in limits.batch(soul_ids, "soul_ids"))
        revealed = storage.column(
            db,
            f"""UPDATE souls_shards SET sealed = 0 WHERE sealed AND (id {storage.among()} OR id IN
                (SELECT shard_id FROM souls_shard_souls WHERE soul_id {storage.among()}))
            RETURNING id""",
            (named, souls),
        )
        _mark_unweighed(db, revealed)
        shards = load_shards(db, revealed, now)
    return _deposit(db, shards, clock.now(now))


def delete_shard(db: sqlite3.Connection, shard_id: int, *, now: datetime | None = None) -> Erasure:
    """Erase a shard for good, from the file, its log, the search index and the vectors.

    Raises:
        NotFoundError: No shard has that id.
    """
    return delete_shards(db, [shard_id], now=now)


def delete_shards(
    db: sqlite3.Connection, shard_ids: Iterable[int], *, now: datetime | None = None
) -> Erasure:
    """Erase several shards, all or none. Traits that cited them lose those citations.

    Raises:
        NotFoundError: One of the ids is no shard's.
    """
    at = clock.to_ms(clock.now(now))
    with storage.atomic(db):
        ids = _existing_ids(db, shard_ids)
        params = (storage.json_list(ids),)
        citing = storage.rows(
            db,
            f"""SELECT DISTINCT s.id, t.id FROM souls_citations
            JOIN souls_traits AS t ON t.id = trait_id
            JOIN souls_souls AS s ON s.id = t.soul_id
            WHERE retired_at IS NULL AND shard_id {storage.among()}""",
            params,
        )
        erase_shard_rows(db, ids)
        for soul_id in sorted({row[0] for row in citing}):
            change = "Reordered traits after cited evidence was erased"
            record_change(db, soul_id, change, at, recited=[row[1] for row in citing])
    return Erasure(tuple(ids), storage.erasure_pending(db), storage.find_npm_copy(db))


def erase_shard_rows(db: sqlite3.Connection, ids: list[int]) -> None:
    params = (storage.json_list(ids),)
    erase_originals(db, ids)
    for table in ("souls_citations", "souls_shard_tags", "souls_shard_souls"):
        storage.execute(db, f"DELETE FROM {table} WHERE shard_id {storage.among()}", params)
    storage.execute(db, f"DELETE FROM souls_shards WHERE id {storage.among()}", params)
    storage.mark_erased(db, SHARD_TEXT)


def fade_exhausted_shards(db: sqlite3.Connection, *, now: datetime | None = None) -> int:
    """Record as faded the shards that two traits cite, and return how many those were."""
    sql = f"UPDATE souls_shards AS s SET faded_at = ? WHERE faded_at IS NULL AND {EXHAUSTED}"
    with storage.atomic(db):
        return storage.execute(db, sql, (clock.to_ms(clock.now(now)),)).rowcount


def run_maintenance(db: sqlite3.Connection, *, now: datetime | None = None) -> Maintenance:
    """Fade spent shards, and list the souls that are ready."""
    faded = fade_exhausted_shards(db, now=now)
    return Maintenance(faded, tuple(crystallization_readiness(db, now=now)))


def _checked_observation(given: Observation) -> Observation:
    if not isinstance(given, Mapping):
        raise limits.invalid("shards", "must each have a content, a source and soul_ids")
    for name in given.keys() - Observation.__annotations__.keys():
        raise limits.unknown("field", name, Observation.__annotations__)
    soul_ids = limits.batch(given.get("soul_ids", ()), "soul_ids")
    if not soul_ids:
        raise limits.invalid("soul_ids", "must name at least one soul")
    stance, trait_id = given.get("stance"), given.get("trait_id")
    if (stance is None) != (trait_id is None):
        raise ClarificationError(
            "Which trait does the observation bear on, and does it support or contradict it?",
            missing=["stance" if stance is None else "traitId"],
        )
    return Observation(
        content=limits.text(given.get("content"), "content", limits.SENTENCE),
        source=fold_label(limits.text(given.get("source"), "source", limits.TITLE)),
        soul_ids=soul_ids,
        tags=checked_tags(given.get("tags")),
        sealed=bool(given.get("sealed")),
        stance=None if stance is None else limits.choice(stance, "stance", get_args(Stance)),
        trait_id=trait_id,
    )


def _insert(db: sqlite3.Connection, observation: Observation, at: int) -> int:
    soul_ids = {changeable_soul(db, each).id for each in observation["soul_ids"]}
    trait_id = observation["trait_id"]
    if trait_id is not None and get_trait(db, trait_id).soul_id not in soul_ids:
        raise ConstraintError(
            f"Trait {trait_id} belongs to none of the observed souls.",
            recovery="Name one of their traits, or leave the stance out.",
        )
    shard_id = storage.insert(
        db,
        "souls_shards",
        content=observation["content"],
        source=observation["source"],
        sealed=observation["sealed"],
        stance=observation["stance"],
        trait_id=trait_id,
        created_at=at,
        terms=storage.extra_terms(observation["content"]),
    )
    for soul_id in soul_ids:
        storage.insert(db, "souls_shard_souls", soul_id=soul_id, shard_id=shard_id)
    for tag in observation["tags"] or ():
        storage.insert(db, "souls_shard_tags", shard_id=shard_id, tag=tag)
    return shard_id


def _existing_ids(db: sqlite3.Connection, shard_ids: Iterable[int]) -> list[int]:
    ids = {limits.integer(each, "shard_ids") for each in limits.batch(shard_ids, "shard_ids")}
    sql = f"SELECT id FROM souls_shards WHERE id {storage.among()}"
    if unknown := ids.difference(storage.column(db, sql, (storage.json_list(ids),))):
        raise NotFoundError(f"No shard has the id {min(unknown)}.")
    return sorted(ids)


def _mark_unweighed(db: sqlite3.Connection, shard_ids: list[int]) -> None:
    """Shards that only now come to light are new, even if they are dated before an attunement."""
    sql = f"""UPDATE souls_shard_souls SET weighed = 0 WHERE shard_id {storage.among()}
        AND (SELECT last_attuned_at FROM souls_souls WHERE id = soul_id)
            >= (SELECT created_at FROM souls_shards WHERE id = shard_id)"""
    storage.execute(db, sql, (storage.json_list(shard_ids),))


def _deposit(db: sqlite3.Connection, shards: list[Shard], now: datetime) -> Deposit:
    """Called once the lock is released, since finding who became ready needs clustering."""
    new_ids = {shard.id for shard in shards}
    touched = sorted({each for shard in shards if not shard.sealed for each in shard.soul_ids})
    ready = []
    for soul in (get_soul(db, each) for each in touched):
        earlier = [each for each in pending_sightings(db, soul.id, now) if each.id not in new_ids]
        before = judge_groups(db, soul, current_groups(db, soul.id, earlier)).readiness
        if weigh_soul(db, soul, now).readiness.ready and not before.ready:
            ready.append(soul.id)
    return Deposit(tuple(shards), tuple(ready))
