"""What somebody said of two shards: that they are one theme, or that they aren't."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable

from ghostpaw_core import storage
from ghostpaw_core.errors import ConstraintError, InvalidInputError
from ghostpaw_souls._entities.shards.shard import get_shard
from ghostpaw_souls._entities.themes.pending_shards import PendingShard, ShardGroup

# A shard is also linked to this many others of its theme. So the theme holds where one of them is
# missing: erased, or kept from a team.
_SPARE_LINKS = 4
_SAME_SHARDS_SQL = """SELECT shard_b FROM souls_verdicts WHERE shard_a = :id AND same
    UNION SELECT shard_a FROM souls_verdicts WHERE shard_b = :id AND same ORDER BY 1 DESC"""


class Verdicts:
    """All verdicts in the file. Where they disagree, as after a sync, the later one holds."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._themes: dict[int, set[int]] = {}
        self._parted_at = defaultdict[int, dict[int, int]](dict)
        sql = "SELECT shard_a, shard_b, decided_at FROM souls_verdicts WHERE same = ? ORDER BY 3"
        for first_id, second_id, decided_at in storage.fetch_rows(db, sql, (0,)):
            self._parted_at[first_id][second_id] = decided_at
            self._parted_at[second_id][first_id] = decided_at
        for first_id, second_id, decided_at in storage.fetch_rows(db, sql, (1,)):
            self._merge_themes(first_id, second_id, decided_at)

    def theme_of(self, shard_id: int) -> set[int]:
        """The ids of the shards that were called the same as this one, with its own."""
        return self._themes.get(shard_id) or {shard_id}

    def is_joined(self, shard_id: int) -> bool:
        return shard_id in self._themes

    def are_parted(self, shard_id: int, other_id: int) -> bool:
        if other_id in self.theme_of(shard_id):
            return False
        return other_id in self._parted_at.get(shard_id, ())

    def group_shards(self, shards: Iterable[PendingShard]) -> list[list[PendingShard]]:
        """The shards by stated theme. One without a verdict stands alone."""
        groups = defaultdict(list)
        first_ids: dict[int, int] = {}
        for shard in shards:
            if shard.id not in first_ids:
                first_ids.update(dict.fromkeys(self.theme_of(shard.id), shard.id))
            groups[first_ids[shard.id]].append(shard)
        return list(groups.values())

    def split_parted(self, shards: ShardGroup) -> list[ShardGroup]:
        """Divide a group so that no part has two shards that were parted."""
        if not any(shard.id in self._parted_at for shard in shards):
            return [shards]
        parts: list[dict[int, PendingShard]] = []
        for theme in self.group_shards(shards):
            members = {shard.id: shard for shard in theme}
            parted_ids = self._list_parted(self.theme_of(theme[0].id))
            for part in parts:
                if parted_ids.isdisjoint(part):
                    part.update(members)
                    break
            else:
                parts.append(members)
        return [sorted(part.values()) for part in parts]

    def _list_parted(self, shard_ids: Iterable[int], after: int | None = None) -> set[int]:
        parted_ids = set()
        for shard_id in shard_ids:
            for other_id, parted_at in self._parted_at.get(shard_id, {}).items():
                if after is None or parted_at >= after:
                    parted_ids.add(other_id)
        return parted_ids

    def _merge_themes(self, first_id: int, second_id: int, decided_at: int) -> None:
        smaller, larger = sorted([self.theme_of(first_id), self.theme_of(second_id)], key=len)
        if smaller is larger or not self._list_parted(smaller, decided_at).isdisjoint(larger):
            return
        larger.update(smaller)
        for shard_id in (*smaller, first_id, second_id):
            self._themes[shard_id] = larger


def check_comparable(db: sqlite3.Connection, shard_id: int, other_id: int) -> None:
    """A verdict is on two shards of one soul. The first may be sealed, if it was just stored."""
    if shard_id == other_id:
        raise InvalidInputError("A verdict needs two different observations.")
    soul_ids = get_shard(db, other_id).soul_ids
    sql = "SELECT soul_id FROM souls_shard_souls WHERE shard_id = ?"
    if set(soul_ids).isdisjoint(storage.fetch_column(db, sql, (shard_id,))):
        raise ConstraintError(
            f"Observation {other_id} is about another soul.",
            recovery="Name observations of one soul.",
        )


def next_verdict_time(db: sqlite3.Connection, now_ms: int) -> int:
    """A new verdict must be the latest, even if a wrong clock dated an earlier one."""
    sql = "SELECT coalesce(max(decided_at), 0) FROM souls_verdicts"
    latest: int = storage.fetch_value(db, sql)
    return max(now_ms, latest + 1)


def save_same(db: sqlite3.Connection, shard_id: int, other_id: int, decided_at: int) -> None:
    sql = f"{_SAME_SHARDS_SQL} LIMIT {_SPARE_LINKS}"
    spare_ids = storage.fetch_column(db, sql, {"id": other_id})
    for linked_id in {other_id, *spare_ids} - {shard_id}:
        _save_verdict(db, shard_id, linked_id, decided_at, same=True)


def save_parted(db: sqlite3.Connection, shard_id: int, other_id: int, decided_at: int) -> None:
    _save_verdict(db, shard_id, other_id, decided_at, same=False)


def leave_theme(db: sqlite3.Connection, shard_id: int, decided_at: int) -> None:
    """Part a shard from all that it was called the same as. Those stay one theme."""
    linked_ids = storage.fetch_column(db, _SAME_SHARDS_SQL, {"id": shard_id})
    theme_ids = Verdicts(db).theme_of(shard_id)
    for linked_id in linked_ids:
        save_parted(db, shard_id, linked_id, decided_at)
    verdicts = Verdicts(db)
    staying_ids = [linked_id for linked_id in linked_ids if linked_id in theme_ids]
    for staying_id in staying_ids[1:]:
        if staying_id not in verdicts.theme_of(staying_ids[0]):
            _save_verdict(db, staying_id, staying_ids[0], decided_at, same=True)


def _save_verdict(
    db: sqlite3.Connection, shard_id: int, other_id: int, decided_at: int, *, same: bool
) -> None:
    sql = """INSERT INTO souls_verdicts (shard_a, shard_b, same, decided_at) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET same = excluded.same, decided_at = excluded.decided_at"""
    storage.execute(db, sql, (*sorted([shard_id, other_id]), int(same), decided_at))
