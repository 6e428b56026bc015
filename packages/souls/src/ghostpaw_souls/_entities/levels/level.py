"""The record of a level-up, and a soul's history of them."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import storage
from ghostpaw_souls._entities.rows import record_from_row
from ghostpaw_souls._entities.souls.soul_record import get_soul
from ghostpaw_souls._entities.versions.version import load_identity

_LEVELS_SQL = """SELECT *,
    (SELECT min(number) FROM souls_versions WHERE soul_id = l.soul_id AND level_id = l.id)
        AS version
    FROM souls_levels AS l WHERE soul_id = ? ORDER BY id"""


@dataclass(frozen=True, slots=True)
class Level:
    """One level-up. `version` is the version that it made."""

    id: int
    soul_id: int
    level: int
    version: int
    essence_before: str
    essence_after: str
    consolidated_trait_ids: tuple[int, ...]
    promoted_trait_ids: tuple[int, ...]
    carried_trait_ids: tuple[int, ...]
    merged_trait_ids: tuple[int, ...]
    reverted: bool
    created_at: datetime


def get_level_history(
    db: sqlite3.Connection, soul_id: int | str, *, include_reverted: bool = False
) -> list[Level]:
    """The level-ups that led to the soul as it is, oldest first; on request the undone ones too.

    Raises:
        NotFoundError: `soul_id` names no soul.
    """
    with storage.snapshot(db):
        soul = get_soul(db, soul_id)
        rows = storage.fetch_rows(db, _LEVELS_SQL, (soul.id,))
        ids_in_force = _level_and_ancestor_ids(load_identity(db, soul).level_id, rows)
        levels = [_load_level(db, row, reverted=row["id"] not in ids_in_force) for row in rows]
    return [level for level in levels if include_reverted or not level.reverted]


def version_before_level_up(db: sqlite3.Connection, level: Level) -> int:
    """Where a level-up began. After a sync, another copy's versions may lie in between."""
    sql = """SELECT max(number) FROM souls_versions WHERE soul_id = ? AND number < ?
        AND level_id IS (SELECT previous_id FROM souls_levels WHERE id = ?)"""
    return (
        storage.fetch_value(db, sql, (level.soul_id, level.version, level.id)) or level.version - 1
    )


def _load_level(db: sqlite3.Connection, row: sqlite3.Row, *, reverted: bool) -> Level:
    fates: dict[str, tuple[int, ...]] = defaultdict(tuple)
    sql = "SELECT fate, trait_id FROM souls_level_traits WHERE level_id = ? ORDER BY trait_id"
    for fate, trait_id in storage.fetch_rows(db, sql, (row["id"],)):
        fates[fate] += (trait_id,)
    return record_from_row(
        Level,
        row,
        consolidated_trait_ids=fates["consolidated"],
        promoted_trait_ids=fates["promoted"],
        carried_trait_ids=fates["carried"],
        merged_trait_ids=fates["merged"],
        reverted=reverted,
    )


def _level_and_ancestor_ids(level_id: int | None, rows: list[sqlite3.Row]) -> set[int]:
    """The id of a level-up, and the ids of all those that it was built on."""
    previous_id_of = {row["id"]: row["previous_id"] for row in rows}
    level_ids = set()
    while level_id is not None:
        level_ids.add(level_id)
        level_id = previous_id_of[level_id]
    return level_ids
