"""What the tables can't keep true themselves: no cycles, readable rules, and the repeated text."""

import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_questlog._quests.effort import reconcile_effort
from ghostpaw_questlog._records.tables import QUESTS, Table
from ghostpaw_questlog._records.tag_links import LINKS
from ghostpaw_questlog._recurrence import parse_rule

N = TypeVar("N", bound=Hashable)

_SHOWN_STEPS = 10


def closing_links(after: Mapping[N, Iterable[N]]) -> Iterator[tuple[N, N, list[N]]]:
    """Links without which no cycle is left: who waits, for whom, and how that cycle begins."""
    finished: set[N] = set()
    for root in after:
        if root in finished:
            continue
        path, place, pending = [root], {root: 0}, [iter(after[root])]
        while path:
            for node in pending[-1]:
                if node in place:
                    yield path[-1], node, path[place[node] : place[node] + _SHOWN_STEPS]
                elif node not in finished:
                    place[node] = len(path)
                    path.append(node)
                    pending.append(iter(after.get(node, ())))
                    break
            else:
                finished.add(done := path.pop())
                del place[done], pending[-1]


def all_prerequisites(db: sqlite3.Connection) -> dict[int, list[int]]:
    after: dict[int, list[int]] = defaultdict(list)
    for to, prior in storage.rows(db, "SELECT to_quest_id, from_quest_id FROM questlog_unlocks"):
        after[to].append(prior)
    return after


def violations(db: sqlite3.Connection) -> Iterator[str]:
    for to, prior, _ in closing_links(all_prerequisites(db)):
        yield f"The unlock from quest {prior} to quest {to} closes a cycle."
    for row in storage.rows(db, "SELECT id, rrule, timezone FROM questlog_repeatables"):
        try:
            parse_rule(row["rrule"])
            clock.zone(row["timezone"] or "UTC")
        except InvalidInputError as error:
            yield f"Repeatable {row['id']}: {error.message}"


def derive(db: sqlite3.Connection) -> None:
    """Repeat each record's tags and notes in its row, where search finds them, and its effort."""
    reconcile_effort(db)
    for table, (links, owner) in LINKS.items():
        _gather(db, table, "tag_names", f"SELECT {owner}, name FROM {links} ORDER BY tag")
    _gather(db, QUESTS, "note_text", "SELECT quest_id, text FROM questlog_notes ORDER BY id")


def _gather(db: sqlite3.Connection, table: Table, column: str, source: str) -> None:
    lines: dict[int, list[str]] = defaultdict(list)
    for owner, line in storage.rows(db, source):
        lines[owner].append(line)
    for record_id, held in storage.rows(db, f"SELECT id, {column} FROM {table.name}"):
        if (text := "\n".join(lines.get(record_id, ()))) != held:
            storage.update(db, table.name, record_id, **{column: text})
