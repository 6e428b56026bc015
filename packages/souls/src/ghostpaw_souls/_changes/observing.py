"""Storing and revealing shards, and finding the souls that they make ready."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_souls._entities.shards.observation import Observation, check_observation, insert_shard
from ghostpaw_souls._entities.shards.shard import (
    Shard,
    Stance,
    check_shards_exist,
    load_shards,
)
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.themes.group_cache import current_groups
from ghostpaw_souls._entities.themes.pending_shards import list_pending_shards
from ghostpaw_souls._entities.themes.readiness import (
    assess_groups,
    assess_soul,
)
from ghostpaw_souls._schema import SHARD_VECTORS


@dataclass(frozen=True, slots=True)
class Deposit:
    """Shards that were stored or revealed, and the souls that became ready through them."""

    shards: tuple[Shard, ...]
    ready_soul_ids: tuple[int, ...]

    @property
    def shard(self) -> Shard:
        """The first shard: after `drop_shard`, the only one."""
        return self.shards[0]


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
    from ghostpaw_souls._entities.themes.vectors import get_subject_embedder

    now = clock.now(now)
    checked = [check_observation(observation) for observation in limits.batch(shards, "shards")]
    embedder = get_subject_embedder()
    vectors = SHARD_VECTORS.embed(embedder, [observation["content"] for observation in checked])
    with storage.atomic(db):
        ids = [insert_shard(db, observation, clock.to_ms(now)) for observation in checked]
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
        named = storage.json_list(check_shards_exist(db, shard_ids))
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
        earlier = [each for each in list_pending_shards(db, soul.id, now) if each.id not in new_ids]
        before = assess_groups(db, soul, current_groups(db, soul.id, earlier)).readiness
        if assess_soul(db, soul, now).readiness.ready and not before.ready:
            ready.append(soul.id)
    return Deposit(tuple(shards), tuple(ready))
