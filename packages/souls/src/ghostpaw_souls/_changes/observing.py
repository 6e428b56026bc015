"""Storing and revealing shards, and finding the souls that they make ready."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_souls._entities.shards.observation import (
    Observation,
    check_observation,
    insert_shards,
)
from ghostpaw_souls._entities.shards.shard import Shard, Stance, check_shards_exist, load_shards
from ghostpaw_souls._entities.souls.soul_record import Soul, get_soul
from ghostpaw_souls._entities.terms import unsealed_shard_not_found
from ghostpaw_souls._entities.themes import verdicts
from ghostpaw_souls._entities.themes.pending_shards import list_pending_shards
from ghostpaw_souls._entities.themes.readiness import assess_shards
from ghostpaw_souls._schema import SHARD_VECTORS

_SHARDS_OF_SOULS_SQL = (
    f"SELECT shard_id FROM souls_shard_souls WHERE soul_id {storage.in_json_list(':souls')}"
)
_REVEAL_SQL = f"""UPDATE souls_shards SET sealed = 0 WHERE sealed
    AND (id {storage.in_json_list(":shards")}
        OR (id IN ({_SHARDS_OF_SOULS_SQL}) AND {scopes.visible_sql()}))
    RETURNING id"""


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
    scope: str | None = None,
    private: bool = False,
    observed_at: date | None = None,
    same_as: int | None = None,
    now: datetime | None = None,
) -> Deposit:
    """Store one observation of one or more active souls.

    A `sealed` one is invisible until revealed. `stance` says how it bears on the trait `trait_id`.
    It is `supports` if the trait was followed, and `contradicts` for a lapse. `source` is the
    channel that it came through, such as `user` or `ci`. Sources and tags ignore letter case, and a
    tag its `#`. `same_as` is an earlier shard that tells of the same mistake or success.

    Its project is `scope`, else `GHOSTPAW_SCOPE`, else none. It goes only to that project's team,
    and a `private` one to no team. With `observed_at`, it counts and ages from that past time.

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
        scope=scope,
        private=private,
        observed_at=observed_at,
        same_as=same_as,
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
    observations = [
        check_observation(observation) for observation in limits.batch(shards, "shards")
    ]
    embedder = get_subject_embedder()
    vectors = SHARD_VECTORS.embed(
        embedder, [observation["content"] for observation in observations]
    )
    with storage.atomic(db):
        ids = insert_shards(db, observations, clock.to_ms(now))
        SHARD_VECTORS.save(db, embedder, dict(zip(ids, vectors, strict=True)))
        _mark_unweighed(db, ids)
        _save_verdicts(db, ids, observations, now)
        stored_shards = load_shards(db, ids, now)
    return _build_deposit(db, stored_shards, now)


def reveal_shards(
    db: sqlite3.Connection,
    shard_ids: Iterable[int] = (),
    *,
    soul_ids: Iterable[int | str] = (),
    scope: str | None = None,
    now: datetime | None = None,
) -> Deposit:
    """Unseal these shards, and those of these souls that `scope` sees.

    Returns those that were sealed.

    Raises:
        NotFoundError: There is no such shard or soul.
    """
    with storage.atomic(db):
        named_shard_ids = check_shards_exist(db, shard_ids)
        souls = [get_soul(db, soul_id) for soul_id in limits.batch(soul_ids, "soul_ids")]
        params = {
            "shards": storage.json_list(named_shard_ids),
            "souls": storage.json_list(soul.id for soul in souls),
            "scope": scopes.resolve_for_reading(db, scope),
        }
        revealed_ids = storage.fetch_column(db, _REVEAL_SQL, params)
        _mark_unweighed(db, revealed_ids)
        shards = load_shards(db, revealed_ids, now)
    return _build_deposit(db, shards, clock.now(now))


def _save_verdicts(
    db: sqlite3.Connection, shard_ids: list[int], observations: list[Observation], now: datetime
) -> None:
    decided_at = verdicts.next_verdict_time(db, clock.to_ms(now))
    for shard_id, observation in zip(shard_ids, observations, strict=True):
        earlier_id = observation["same_as"]
        if earlier_id is None:
            continue
        if earlier_id >= shard_id:
            raise unsealed_shard_not_found(earlier_id)
        verdicts.check_comparable(db, shard_id, earlier_id)
        verdicts.save_same(db, shard_id, earlier_id, decided_at)


def _mark_unweighed(db: sqlite3.Connection, shard_ids: list[int]) -> None:
    """Shards that were just stored or revealed are new, even if dated before an attunement."""
    sql = f"""UPDATE souls_shard_souls SET weighed = 0 WHERE shard_id {storage.in_json_list()}
        AND (SELECT last_attuned_at FROM souls_souls WHERE id = soul_id)
            >= (SELECT created_at FROM souls_shards WHERE id = shard_id)"""
    storage.execute(db, sql, (storage.json_list(shard_ids),))


def _build_deposit(db: sqlite3.Connection, shards: list[Shard], now: datetime) -> Deposit:
    new_shard_ids = {shard.id for shard in shards}
    observed_soul_ids: set[int] = set()
    for shard in shards:
        if not shard.sealed:
            observed_soul_ids.update(shard.soul_ids)
    ready_soul_ids = []
    for soul_id in sorted(observed_soul_ids):
        if _became_ready(db, get_soul(db, soul_id), new_shard_ids, now):
            ready_soul_ids.append(soul_id)
    return Deposit(tuple(shards), tuple(ready_soul_ids))


def _became_ready(
    db: sqlite3.Connection, soul: Soul, new_shard_ids: set[int], now: datetime
) -> bool:
    """Whether the soul is ready with the new shards, and wasn't without them."""
    pending = list_pending_shards(db, soul.id, now)
    earlier_shards = [shard for shard in pending if shard.id not in new_shard_ids]
    if not assess_shards(db, soul, pending).readiness.ready:
        return False
    return not assess_shards(db, soul, earlier_shards).readiness.ready
