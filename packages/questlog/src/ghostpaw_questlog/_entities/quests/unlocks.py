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
_STEPS_SHOWN_AT_EACH_END = 25


def add_unlock(
    db: sqlite3.Connection, from_quest_id: int, to_quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Make the second quest wait for the first, and return it. A cycle is refused.

    Raises:
        NotFoundError: Either quest doesn't exist, or is hidden.
        ConstraintError: The unlocks would close a cycle, whose path is in `details`.
    """
    timestamp = now_ms(now)
    with atomic(db):
        QUESTS.fetch(db, to_quest_id)
        _add_link(db, from_quest_id, to_quest_id, timestamp)
        return load_quest(db, to_quest_id, timestamp)


def remove_unlock(
    db: sqlite3.Connection, from_quest_id: int, to_quest_id: int, *, now: datetime | None = None
) -> Quest:
    """Stop the second quest waiting for the first, if it did, and return it.

    Raises:
        NotFoundError: Either quest doesn't exist.
    """
    timestamp = now_ms(now)
    with atomic(db):
        QUESTS.fetch(db, from_quest_id, hidden=True)
        QUESTS.fetch(db, to_quest_id, hidden=True)
        _remove_link(db, from_quest_id, to_quest_id, timestamp)
        return load_quest(db, to_quest_id, timestamp)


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
    timestamp = now_ms(now)
    wanted = limits.batch(from_quest_ids, "from_quest_ids")
    with atomic(db):
        QUESTS.fetch(db, to_quest_id)
        for from_id in wanted:
            _add_link(db, from_id, to_quest_id, timestamp)
        for from_id in set(storage.fetch_column(db, _PREREQUISITES, (to_quest_id,))) - set(wanted):
            _remove_link(db, from_id, to_quest_id, timestamp)
        return load_quest(db, to_quest_id, timestamp)


def _add_link(db: sqlite3.Connection, from_id: int, to_id: int, now: int) -> None:
    QUESTS.fetch(db, from_id)
    if storage.fetch_value(db, f"SELECT 1 FROM {_PAIR}", (from_id, to_id)):
        return
    path = find_unlock_path(db, to_id, from_id)
    if path:
        raise _cycle_error([from_id, *path])
    storage.insert(db, "questlog_unlocks", from_quest_id=from_id, to_quest_id=to_id, created_at=now)
    QUESTS.touch(db, to_id, now)


def link_new_quests(
    db: sqlite3.Connection, prerequisites: Mapping[int, Iterable[int]], now: int
) -> None:
    """Give quests that were just made their prerequisites.

    Nothing older waits for them, so one look at these links alone finds any cycle.
    """
    for from_id in set(chain.from_iterable(prerequisites.values())) - prerequisites.keys():
        QUESTS.fetch(db, from_id)
    try:
        TopologicalSorter(prerequisites).prepare()
    except CycleError as error:
        raise _cycle_error(error.args[1]) from None
    links: list[tuple[int, int, int]] = []
    for to_id, from_ids in prerequisites.items():
        links.extend((from_id, to_id, now) for from_id in set(from_ids))
    sql = "INSERT INTO questlog_unlocks (from_quest_id, to_quest_id, created_at) VALUES (?, ?, ?)"
    storage.execute_many(db, sql, links)


def hand_over_dependents(
    db: sqlite3.Connection, from_id: int, followup_ids: list[int], now: int
) -> None:
    """Make the unresolved quests that wait for `from_id` wait for its follow-ups instead."""
    for to_id in storage.fetch_column(db, _DEPENDENTS, (from_id,)):
        if QUESTS.fetch(db, to_id, hidden=True)["resolved_at"] is None:
            _remove_link(db, from_id, to_id, now)
            for followup_id in followup_ids:
                if followup_id != to_id:
                    _add_link(db, followup_id, to_id, now)


def _remove_link(db: sqlite3.Connection, from_id: int, to_id: int, now: int) -> None:
    if storage.execute(db, f"DELETE FROM {_PAIR}", (from_id, to_id)).rowcount:
        QUESTS.touch(db, to_id, now)


def find_unlock_path(db: sqlite3.Connection, start: int, goal: int) -> list[int]:
    """A chain of unlocks from `start` to `goal`, or none.

    Searching from both ends in turn costs only the smaller side, so a long chain is cheap to
    extend at either end.
    """
    ahead: dict[int, int | None] = {start: None}
    behind: dict[int, int | None] = {goal: None}
    searches = (
        _search_breadth_first(db, _DEPENDENTS, ahead),
        _search_breadth_first(db, _PREREQUISITES, behind),
    )
    for reached in zip(*searches, strict=False):
        for quest_id in reached:
            if quest_id in ahead and quest_id in behind:
                back_to_start = _trace_back(ahead, quest_id)
                on_to_goal = _trace_back(behind, quest_id)
                return back_to_start[::-1] + on_to_goal[1:]
    return []


def _search_breadth_first(
    db: sqlite3.Connection, sql: str, came_from: dict[int, int | None]
) -> Iterator[int]:
    """Yield the quests that `sql` leads to, nearest first, and note each in `came_from`."""
    queue = deque(came_from)
    while queue:
        current = queue.popleft()
        yield current
        for neighbour in storage.fetch_column(db, sql, (current,)):
            if neighbour not in came_from:
                came_from[neighbour] = current
                queue.append(neighbour)


def _trace_back(came_from: dict[int, int | None], quest_id: int) -> list[int]:
    """The path from a quest back to where its search began."""
    path = [quest_id]
    previous = came_from[quest_id]
    while previous is not None:
        path.append(previous)
        previous = came_from[previous]
    return path


def _cycle_error(path: list[int]) -> ConstraintError:
    steps: list[int | str] = [*path]
    if len(path) > 2 * _STEPS_SHOWN_AT_EACH_END + 1:
        steps[_STEPS_SHOWN_AT_EACH_END:-_STEPS_SHOWN_AT_EACH_END] = [
            f"{len(path) - 2 * _STEPS_SHOWN_AT_EACH_END:,} more"
        ]
    return ConstraintError(
        f"That unlock would close a cycle: {' -> '.join(map(str, steps))}.",
        recovery="Remove one of the unlocks on that path first, or leave this one out.",
        details={"path": steps},
    )


def load_all_prerequisites(db: sqlite3.Connection) -> dict[int, list[int]]:
    prerequisites: dict[int, list[int]] = defaultdict(list)
    for to_id, from_id in storage.fetch_rows(
        db, "SELECT to_quest_id, from_quest_id FROM questlog_unlocks"
    ):
        prerequisites[to_id].append(from_id)
    return prerequisites
