"""The quests that changed hands during a call, so that its reply can say so.

The rules note them inside their transaction, where no other writer can come between.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Handover:
    quest_id: int
    former_assignee: str | None
    assignee: str | None
    # Whether it was in progress, and its holder didn't give it up.
    was_taken: bool = False

    @property
    def changes_assignee(self) -> bool:
        return self.assignee != self.former_assignee


_collected: ContextVar[dict[int, Handover]] = ContextVar("handovers")


@contextmanager
def collect_handovers() -> Iterator[dict[int, Handover]]:
    """Those that are noted meanwhile, by quest id. Outside this block, noting does nothing."""
    handovers: dict[int, Handover] = {}
    token = _collected.set(handovers)
    try:
        yield handovers
    finally:
        _collected.reset(token)


def note_assignee(row: sqlite3.Row, assignee: str | None) -> None:
    """`row` is the quest before it gets that assignee."""
    _handover_of(row).assignee = assignee


def note_taken(row: sqlite3.Row) -> None:
    """`row` is the quest before it is taken from its holder."""
    _handover_of(row).was_taken = True


def _handover_of(row: sqlite3.Row) -> Handover:
    unchanged = Handover(row["id"], row["assignee"], row["assignee"])
    return _collected.get({}).setdefault(row["id"], unchanged)
