"""The pairs that are given together, so that nobody acts on one of the two alone."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs
from ghostpaw_codex._entities.pairs.conflicts import rivals_of
from ghostpaw_codex._entities.pairs.near_pairs import (
    MOST_PAIRS_PER_BELIEF,
    near_pairs_of,
)
from ghostpaw_codex._entities.pairs.relations import sort_by_age
from ghostpaw_core.projects import scope as scopes


class OpenPair(NamedTuple):
    """A marked conflict, or two very near beliefs that nobody has judged."""

    older: Belief
    newer: Belief
    is_conflict: bool

    @property
    def ids(self) -> tuple[int, int]:
        return self.older.id, self.newer.id


def pair_of(first: Belief, second: Belief, *, is_conflict: bool) -> OpenPair:
    older, newer = sort_by_age([first, second])
    return OpenPair(older, newer, is_conflict)


def find_open_pairs(
    db: sqlite3.Connection, ids: Collection[int], now: datetime
) -> dict[int, list[OpenPair]]:
    """For those of the beliefs that have any, their first few pairs. Conflicts come first."""
    scope = scopes.resolve_for_reading(db, None)
    partners: dict[int, list[tuple[int, bool]]] = defaultdict(list)
    for belief_id, rival_ids in rivals_of(db, ids, scope, now).items():
        partners[belief_id] += [(rival_id, True) for rival_id in rival_ids[:MOST_PAIRS_PER_BELIEF]]
    for first_id, second_id in near_pairs_of(db, ids, scope, now):
        partners[first_id].append((second_id, False))
        partners[second_id].append((first_id, False))

    partner_ids = {partner_id for found in partners.values() for partner_id, _ in found}
    beliefs = get_beliefs(db, partner_ids.union(partners), now)
    pairs: dict[int, list[OpenPair]] = {}
    for belief_id in ids:
        for partner_id, is_conflict in partners.get(belief_id, [])[:MOST_PAIRS_PER_BELIEF]:
            # Another process may have erased one meanwhile.
            if belief_id in beliefs and partner_id in beliefs:
                pair = pair_of(beliefs[belief_id], beliefs[partner_id], is_conflict=is_conflict)
                pairs.setdefault(belief_id, []).append(pair)
    return pairs
