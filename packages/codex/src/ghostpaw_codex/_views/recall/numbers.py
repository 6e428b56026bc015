"""A search for a belief's number, such as "#21"."""

import re
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.cues import cues_of
from ghostpaw_codex._entities.beliefs.filters import Filters, filters_sql
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, latest_version_ids
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_value

# SQLite takes no longer number.
_NUMBER = r"#[0-9]{1,18}"


class NumberedBelief(NamedTuple):
    """`via` is the earlier version that has the number, if the belief itself doesn't."""

    id: int
    via: int | None = None


def is_number(query: str) -> bool:
    return bool(re.fullmatch(_NUMBER, query))


def select_mentioning_ids(
    db: sqlite3.Connection, ids: Iterable[int], query: str, now: datetime
) -> set[int]:
    """Those whose claim or a cue has the number on its own. "v2" and "1.2" don't mention "#2"."""
    digits = query.removeprefix("#")
    pattern = re.compile(rf"(?<!\w)(?<!\d\.){digits}(?!\w|\.\d)", re.ASCII)
    return {
        belief.id
        for belief in get_beliefs(db, ids, now).values()
        if any(map(pattern.search, (belief.current_claim, *cues_of(db, [belief.id]))))
    }


def find_numbered_belief(
    db: sqlite3.Connection, query: str, filters: Filters, as_of: int | None, include_history: bool
) -> NumberedBelief | None:
    """The belief's active successor, or else the belief itself, even if it has ended.

    Only a query that is nothing but the number names one: "see #21" may mean a ticket.
    """
    if not is_number(query):
        return None
    number = int(query.removeprefix("#"))

    def satisfies(belief_id: int, condition: str) -> bool:
        sql = f"SELECT 1 FROM codex_beliefs WHERE id = :id AND {condition}"
        return bool(fetch_value(db, sql, {**filters, "id": belief_id, "as_of": as_of}))

    if not satisfies(number, scopes.visible_sql()):
        return None
    found = NumberedBelief(number)
    condition = filters_sql(filters)
    if as_of is not None:
        condition += f" AND {log.held_as_of_sql(include_history)}"
    elif not include_history:
        latest_id = latest_version_ids(db, [number])[number]
        if latest_id != number and satisfies(
            latest_id, f"ended_at IS NULL AND {scopes.visible_sql()}"
        ):
            found = NumberedBelief(latest_id, via=number)
    if satisfies(found.id, condition):
        return found
    return None
