"""The beliefs near a given one, and dismissing pairs that only look alike."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ghostpaw_codex._beliefs import log
from ghostpaw_codex._beliefs.records import (
    Belief,
    Relation,
    get_belief,
    get_beliefs,
    latest_versions,
)
from ghostpaw_core import clock, limits
from ghostpaw_core import scope as scopes
from ghostpaw_core.differences import Change, word_diff
from ghostpaw_core.paging import Page, page_of
from ghostpaw_core.storage import among, atomic, execute, json_list, rows, scalar

if TYPE_CHECKING:
    from ghostpaw_codex._compare.candidates import Neighbour

_FIRST_DISMISSAL_DAYS, _LONGEST_DISMISSAL_DAYS = 7, 90


@dataclass(frozen=True, kw_only=True)
class NearBelief(Belief):
    """A belief near another. `diff` leads from this claim to the other."""

    relation: Relation
    similarity: float
    diff: tuple[Change, ...]


@dataclass(frozen=True, kw_only=True)
class Dismissal:
    """A pair that stays out of proximity and conflicts until `hidden_until`."""

    belief_a: int
    belief_b: int
    count: int
    hidden_until: datetime


def list_belief_proximity(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[NearBelief]:
    """The active beliefs near this one: possible conflicts, then duplicates, then related ones."""
    from ghostpaw_codex._compare import candidates

    moment = clock.now(now)
    belief = get_belief(db, belief_id, moment)
    near = shown(db, [belief], candidates.find(db, [belief]), moment, scope)[belief.id]
    if not belief.is_active:
        latest = latest_versions(db, [belief.id]).get(belief.id)
        near = [each for each in near if each.id != latest]
    window = page_of(near, limit, offset)
    return Page(described(db, belief.claim, window, moment), window.total, offset)


def list_claim_proximity(
    db: sqlite3.Connection,
    claim: str,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[NearBelief]:
    """The active beliefs that `claim` would be near if it were remembered. Nothing is stored."""
    from ghostpaw_codex._compare import candidates

    claim, own = limits.text(claim, "claim", limits.SENTENCE), scopes.for_writing(db, scope)
    near = [
        each for each in candidates.of_claim(db, claim, own) if _is_visible(db, each, own, None)
    ]
    window = page_of(near, limit, offset)
    return Page(described(db, claim, window, clock.now(now)), window.total, offset)


def dismiss_proximity_pair(
    db: sqlite3.Connection, belief_a: int, belief_b: int, *, now: datetime | None = None
) -> Dismissal:
    """Hide a pair for 7 days, and twice as long each further time, up to 90 days."""
    moment = clock.now(now)
    with atomic(db):
        low, high = sorted(get_belief(db, key, moment).id for key in (belief_a, belief_b))
        if low == high:
            raise limits.invalid("beliefB", "must be another belief than beliefA")
        sql = "SELECT count FROM codex_dismissals WHERE belief_a = ? AND belief_b = ?"
        earlier = scalar(db, sql, (low, high)) or 0
        days = min(_LONGEST_DISMISSAL_DAYS, _FIRST_DISMISSAL_DAYS * 2**earlier)
        until = moment + timedelta(days=days)
        values = (low, high, earlier + 1, clock.to_ms(until))
        execute(db, "INSERT OR REPLACE INTO codex_dismissals VALUES (?, ?, ?, ?)", values)
        log.record(db, "dismissed", low, moment, high)
    return Dismissal(belief_a=low, belief_b=high, count=earlier + 1, hidden_until=until)


def shown(
    db: sqlite3.Connection,
    subjects: Sequence[Belief],
    found: Mapping[int, Sequence[Neighbour]],
    now: datetime,
    scope: str | None = None,
) -> dict[int, list[Neighbour]]:
    """Each subject's neighbours, less those that are dismissed or belong to another project."""
    sql = f"""SELECT belief_a, belief_b FROM codex_dismissals
        WHERE (belief_a {among(":ids")} OR belief_b {among(":ids")}) AND hidden_until > :now"""
    pairs = rows(db, sql, {"ids": json_list(found), "now": clock.to_ms(now)})
    dismissed = {frozenset(pair) for pair in pairs}
    return {
        subject.id: [
            near
            for near in found.get(subject.id, ())
            if _is_visible(db, near, subject.scope, scope)
            and frozenset((subject.id, near.id)) not in dismissed
        ]
        for subject in subjects
    }


def described(
    db: sqlite3.Connection, claim: str, near: Sequence[Neighbour], now: datetime
) -> list[NearBelief]:
    records = get_beliefs(db, (each.id for each in near), now)
    return [
        NearBelief(
            **vars(records[each.id]),
            relation=each.relation,
            similarity=each.similarity,
            diff=word_diff(each.claim, claim),
        )
        for each in near
        if each.id in records
    ]


def _is_visible(
    db: sqlite3.Connection, near: Neighbour, subject_scope: str | None, scope: str | None
) -> bool:
    return near.scope in (None, subject_scope) or scopes.for_reading(db, scope) in (
        None,
        near.scope,
    )
