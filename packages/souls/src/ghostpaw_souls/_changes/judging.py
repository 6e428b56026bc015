"""Saying what stored shards are: a lapse or a success, one theme or two."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import get_args

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_souls._entities.shards.shard import Stance, get_shard
from ghostpaw_souls._entities.souls.soul_record import get_active_soul, short_name
from ghostpaw_souls._entities.terms import not_observed_message
from ghostpaw_souls._entities.themes import verdicts
from ghostpaw_souls._entities.themes.label_groups import group_by_label
from ghostpaw_souls._entities.themes.pending_shards import list_pending_shards
from ghostpaw_souls._entities.traits.trait import get_trait


def set_stance(
    db: sqlite3.Connection, shard_ids: Iterable[int], stance: Stance, trait_id: int
) -> int:
    """Say of stored shards that the trait was followed (`supports`) or not (`contradicts`).

    It replaces any stance that they had. Returns how many of them changed.

    Raises:
        NotFoundError: There is no such trait, or no such unsealed shard.
        ConstraintError: A shard is no observation of the trait's soul.
        InvalidStateError: The soul is dormant.
    """
    stance = limits.choice(stance, "stance", get_args(Stance))
    with storage.atomic(db):
        soul = get_active_soul(db, get_trait(db, trait_id).soul_id)
        shards = {get_shard(db, shard_id) for shard_id in limits.batch(shard_ids, "shard_ids")}
        changed_shards = [
            shard for shard in shards if (shard.stance, shard.trait_id) != (stance, trait_id)
        ]
        for shard in changed_shards:
            if soul.id not in shard.soul_ids:
                raise ConstraintError(
                    not_observed_message(shard.id, short_name(soul)),
                    recovery="Name a trait of the soul that was observed.",
                )
            storage.update(db, "souls_shards", shard.id, stance=stance, trait_id=trait_id)
    return len(changed_shards)


def clear_stance(db: sqlite3.Connection, shard_ids: Iterable[int]) -> int:
    """Make shards "not yet judged" again. Returns how many of them had a stance.

    Raises:
        NotFoundError: There is no such unsealed shard.
    """
    with storage.atomic(db):
        shards = {get_shard(db, shard_id) for shard_id in limits.batch(shard_ids, "shard_ids")}
        judged_shards = [shard for shard in shards if shard.stance]
        for shard in judged_shards:
            storage.update(db, "souls_shards", shard.id, stance=None, trait_id=None)
    return len(judged_shards)


def join_shards(
    db: sqlite3.Connection, shard_ids: Iterable[int], *, now: datetime | None = None
) -> bool:
    """Say that two or more shards are one theme. False if that had been said already.

    Raises:
        NotFoundError: There is no such unsealed shard.
        ConstraintError: They are about different souls.
    """
    with storage.atomic(db):
        first_id, *other_ids = _check_shards_to_compare(db, shard_ids)
        theme_ids = verdicts.Verdicts(db).theme_of(first_id)
        new_ids = [shard_id for shard_id in other_ids if shard_id not in theme_ids]
        decided_at = verdicts.next_verdict_time(db, clock.to_ms(clock.now(now)))
        for shard_id in new_ids:
            verdicts.save_same(db, shard_id, first_id, decided_at)
    return bool(new_ids)


def part_shards(
    db: sqlite3.Connection, shard_ids: Iterable[int], *, now: datetime | None = None
) -> bool:
    """Take the last of the shards out of the others' theme, whatever their words and tags.

    False if it had been parted from them already.

    Raises:
        NotFoundError: There is no such unsealed shard.
        ConstraintError: They are about different souls.
    """
    with storage.atomic(db):
        *other_ids, leaving_id = _check_shards_to_compare(db, shard_ids)
        stated = verdicts.Verdicts(db)
        new_ids = [
            shard_id for shard_id in other_ids if not stated.are_parted(leaving_id, shard_id)
        ]
        if new_ids:
            new_ids += _list_others_of_label(db, stated, leaving_id, new_ids, clock.now(now))
        decided_at = verdicts.next_verdict_time(db, clock.to_ms(clock.now(now)))
        if not stated.theme_of(leaving_id).isdisjoint(other_ids):
            verdicts.leave_theme(db, leaving_id, decided_at)
        for shard_id in new_ids:
            verdicts.save_parted(db, leaving_id, shard_id, decided_at)
    return bool(new_ids)


def _list_others_of_label(
    db: sqlite3.Connection,
    stated: verdicts.Verdicts,
    leaving_id: int,
    named_ids: list[int],
    now: datetime,
) -> set[int]:
    """The rest of each theme that a label makes of these shards.

    A verdict doesn't say which of two shards left, so the one that leaves is parted from all.
    """
    leaving = get_shard(db, leaving_id)
    other_ids = set()
    for soul_id in leaving.soul_ids:
        for group in group_by_label(db, stated, list_pending_shards(db, soul_id, now)):
            ids = {shard.id for shard in group}
            if leaving_id in ids and not ids.isdisjoint(named_ids):
                other_ids |= ids
    return other_ids - stated.theme_of(leaving_id) - set(named_ids)


def _check_shards_to_compare(db: sqlite3.Connection, shard_ids: Iterable[int]) -> list[int]:
    shards = [get_shard(db, shard_id) for shard_id in limits.batch(shard_ids, "shard_ids")]
    ids = list(dict.fromkeys(shard.id for shard in shards))
    if len(ids) < 2:
        raise limits.invalid_field("shard_ids", "must name at least two different observations")
    for shard_id in ids[1:]:
        verdicts.check_comparable(db, ids[0], shard_id)
    return ids
