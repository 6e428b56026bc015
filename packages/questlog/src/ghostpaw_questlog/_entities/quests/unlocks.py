"""Unlocks: a quest is blocked until each of its prerequisites is done."""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quest
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms

_DEPENDENTS = "SELECT to_quest_id FROM questlog_unlocks WHERE from_quest_id = ?"
_PREREQUISITES = "SELECT from_quest_id FROM questlog_unlocks WHERE to_quest_id = ?"
_PAIR = "questlog_unlocks WHERE from_quest_id = ? AND to_quest_id = ?"
# A longer cycle is reported by its two ends.
_PATH_END = 25


def add_unlock(
    db: sqlite3.Connection, from_quest_id: int, to_quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Make the second quest wait for the first, and return it. A cycle is refused.

    Raises:
        NotFoundError: Either quest doesn't exist, or is hidden.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    at = now_ms(now)
    with atomic(db):
        QUESTS.fetch(db, to_quest_id)
        _link(db, from_quest_id, to_quest_id, at)
        return load_quest(db, to_quest_id, at)


def remove_unlock(
    db: sqlite3.Connection, from_quest_id: int, to_quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Stop the second quest waiting for the first, if it did, and return it.

    Raises:
        NotFoundError: Either quest doesn't exist.
    """
    at = now_ms(now)
    with atomic(db):
        QUESTS.fetch(db, from_quest_id, hidden=True)
        QUESTS.fetch(db, to_quest_id, hidden=True)
        _unlink(db, from_quest_id, to_quest_id, at)
        return load_quest(db, to_quest_id, at)


def replace_unlocks(
    db: sqlite3.Connection,
    to_quest_id: int,
    from_quest_ids: Iterable[int],
    *,
    now: datetime | None = None,
) -> Quest:
    """Make a quest wait for exactly these quests, and return it.

    Raises:
        NotFoundError: One of the quests doesn't exist, or is hidden.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    at = now_ms(now)
    wanted = limits.batch(from_quest_ids, "from_quest_ids")
    with atomic(db):
        QUESTS.fetch(db, to_quest_id)
        for from_id in wanted:
            _link(db, from_id, to_quest_id, at)
        for from_id in set(storage.column(db, _PREREQUISITES, (to_quest_id,))) - set(wanted):
            _unlink(db, from_id, to_quest_id, at)
        return load_quest(db, to_quest_id, at)


def _link(db: sqlite3.Connection, from_id: int, to_id: int, now: int) -> None:
    QUESTS.fetch(db, from_id)
    if storage.scalar(db, f"SELECT 1 FROM {_PAIR}", (from_id, to_id)):
        return
    if path := find_unlock_path(db, to_id, from_id):
        raise _cycle([from_id, *path])
    storage.insert(db, "questlog_unlocks", from_quest_id=from_id, to_quest_id=to_id, created_at=now)
    QUESTS.touch(db, to_id, now)


def link_new_quests(db: sqlite3.Connection, after: Mapping[int, Iterable[int]], now: int) -> None:
    """Give quests that were just made their prerequisites.

    Nothing older waits for them, so one look at these links alone finds any cycle.
    """
    for from_id in set(chain.from_iterable(after.values())) - after.keys():
        QUESTS.fetch(db, from_id)
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        raise _cycle(error.args[1]) from None
    storage.execute_many(
        db,
        "INSERT INTO questlog_unlocks (from_quest_id, to_quest_id, created_at) VALUES (?, ?, ?)",
        ((from_id, to_id, now) for to_id, priors in after.items() for from_id in set(priors)),
    )


def hand_over_dependents(db: sqlite3.Connection, from_id: int, heirs: list[int], now: int) -> None:
    """Make the unresolved quests that wait for `from_id` wait for its heirs instead."""
    for to_id in storage.column(db, _DEPENDENTS, (from_id,)):
        if QUESTS.fetch(db, to_id, hidden=True)["resolved_at"] is None:
            _unlink(db, from_id, to_id, now)
            for heir in heirs:
                if heir != to_id:
                    _link(db, heir, to_id, now)


def _unlink(db: sqlite3.Connection, from_id: int, to_id: int, now: int) -> None:
    if storage.execute(db, f"DELETE FROM {_PAIR}", (from_id, to_id)).rowcount:
        QUESTS.touch(db, to_id, now)


def find_unlock_path(db: sqlite3.Connection, start: int, goal: int) -> list[int]:
    """A chain of unlocks from `start` to `goal`, or none.

    Searching from both ends in turn costs only the smaller side, so a long chain is cheap to
    extend at either end.
    """
    ahead: dict[int, int | None] = {start: None}
    behind: dict[int, int | None] = {goal: None}
    searches = _search(db, _DEPENDENTS, ahead), _search(db, _PREREQUISITES, behind)
    for reached in zip(*searches, strict=False):
        for quest_id in reached:
            if quest_id in ahead and quest_id in behind:
                return _trail(ahead, quest_id)[::-1] + _trail(behind, quest_id)[1:]
    return []


def _search(db: sqlite3.Connection, sql: str, came_from: dict[int, int | None]) -> Iterator[int]:
    queue = deque(came_from)
    while queue:
        yield (current := queue.popleft())
        for neighbour in storage.column(db, sql, (current,)):
            if neighbour not in came_from:
                came_from[neighbour] = current
                queue.append(neighbour)


def _trail(came_from: dict[int, int | None], quest_id: int) -> list[int]:
    trail = [quest_id]
    while (previous := came_from[trail[-1]]) is not None:
        trail.append(previous)
    return trail


def _cycle(path: list[int]) -> ConstraintError:
    steps: list[int | str] = [*path]
    if len(path) > 2 * _PATH_END + 1:
        steps[_PATH_END:-_PATH_END] = [f"{len(path) - 2 * _PATH_END:,} more"]
    return ConstraintError(
        f"That unlock would close a cycle: {' -> '.join(map(str, steps))}.",
        recovery="Remove one of the unlocks on that path first, or leave this one out.",
        details={"path": steps},
    )


def load_all_prerequisites(db: sqlite3.Connection) -> dict[int, list[int]]:
    after: dict[int, list[int]] = defaultdict(list)
    for to, prior in storage.rows(db, "SELECT to_quest_id, from_quest_id FROM questlog_unlocks"):
        after[to].append(prior)
    return after
