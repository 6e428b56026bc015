"""Writing a large merge in short transactions, so that other agents can write in between."""

import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.merger import Merger
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.storage import atomic

_TURN_SECONDS = 0.25
# A writer that waits for SQLite's lock tries only every 0.1 seconds, and would miss a shorter gap.
_PAUSE_SECONDS = 0.11


def write_in_turns(
    db: sqlite3.Connection,
    merger: Merger,
    changes: Sequence[Entry],
    tombstones: Sequence[Tombstone],
    *,
    pause: bool,
) -> None:
    if not changes and not tombstones:
        return
    with atomic(db):
        merger.eraser.apply_tombstones(tombstones)
        merger.reserve_ids(changes)
    groups = deque(_group_dependent_entries(changes))
    while groups:
        with merger.transaction():
            merger.write_entries(_take_one_turn(groups))
        if groups and pause:
            time.sleep(_PAUSE_SECONDS)


def _take_one_turn(groups: deque[list[Entry]]) -> Iterator[Entry]:
    """Remove whole groups and yield their entries, until the caller has used up the turn."""
    deadline = time.monotonic() + _TURN_SECONDS
    while groups and time.monotonic() < deadline:
        yield from groups.popleft()


def _group_dependent_entries(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Each record with its parts, and with what they refer to, unless an earlier group has it.

    A group must be written in one transaction, or a reference would lead nowhere in between.
    """
    index_by_uid = {}
    part_indexes_by_uid = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.uid is not None:
            index_by_uid[entry.uid] = index
        if entry.layout.owner:
            part_indexes_by_uid[entry.values[entry.layout.owner]].append(index)

    grouped: set[int] = set()
    for start in range(len(entries)):
        group = []
        to_visit = [start]
        while to_visit:
            index = to_visit.pop()
            if index in grouped:
                continue
            grouped.add(index)
            group.append(index)
            entry = entries[index]
            for column in entry.layout.references:
                if entry.values[column] in index_by_uid:
                    to_visit.append(index_by_uid[entry.values[column]])
            if entry.uid is not None:
                to_visit.extend(part_indexes_by_uid.get(entry.uid, ()))
        if group:
            yield [entries[index] for index in sorted(group)]
