"""What a write returns: the belief, with the beliefs near it."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._changes.drafts import BeliefDraft
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.pairs import proximity
from ghostpaw_codex._entities.pairs.comparison_queue import compare_beliefs
from ghostpaw_codex._entities.pairs.near_pairs import find_earlier_near_beliefs
from ghostpaw_codex._entities.pairs.relations import Neighbour


class Written(NamedTuple):
    """A belief with those near it, the most urgent first. It isn't `new` if it was held already.

    `missing_files` has those of its files that don't exist. `very_near` has the earlier beliefs
    that it may replace, or may hold beside: nobody has judged that yet.
    """

    belief: Belief
    near: Sequence[Neighbour] = ()
    new: bool = True
    missing_files: Sequence[str] = ()
    very_near: Sequence[Belief] = ()


def add_missing_files(written: Written, draft: BeliefDraft) -> Written:
    return written._replace(missing_files=[tie.path for tie in draft.ties if tie.marks is None])


def compare_after_write(
    db: sqlite3.Connection, beliefs: Sequence[Belief], now: datetime
) -> list[Written]:
    """Find each belief's neighbours. This is slow, so call it after the transaction."""
    if not beliefs:
        return []
    all_neighbours = compare_beliefs(db, beliefs)
    neighbours = proximity.visible_neighbours(db, beliefs, all_neighbours, now)
    very_near = find_earlier_near_beliefs(db, beliefs, now)
    return [
        Written(belief, neighbours[belief.id], very_near=very_near[belief.id]) for belief in beliefs
    ]
