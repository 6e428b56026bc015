"""The beliefs near a given one."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_belief, get_beliefs, latest_version_ids
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import among, json_list, rows
from ghostpaw_core.text.differences import Change, word_diff


@dataclass(frozen=True, kw_only=True)
class NearBelief(Belief):
    """A belief near another. `diff` leads from this claim to the other."""

    relation: Relation
    similarity: float
    diff: tuple[Change, ...]


def list_belief_proximity(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    scope: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[NearBelief]:
    """The active beliefs near this one: possible conflicts, then duplicates, then related ones.

    Dismissed pairs are left out.

    Raises:
        NotFoundError: No belief has that id.
    """
    from ghostpaw_codex._entities.pairs.neighbour_search import (
        find_neighbours,
    )

    moment = clock.now(now)
    belief = get_belief(db, belief_id, moment)
    near = visible_neighbours(db, [belief], find_neighbours(db, [belief]), moment, scope)[belief.id]
    if not belief.is_active:
        latest = latest_version_ids(db, [belief.id]).get(belief.id)
        near = [each for each in near if each.id != latest]
    return _with_records(db, belief.claim, page_of(near, limit, offset), moment)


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
    from ghostpaw_codex._entities.pairs.neighbour_search import (
        find_claim_neighbours,
    )

    claim, own = limits.text(claim, "claim", limits.SENTENCE), scopes.for_writing(db, scope)
    reader = scopes.for_reading(db, None)
    near = [
        each for each in find_claim_neighbours(db, claim, own) if _is_visible(each, own, reader)
    ]
    return _with_records(db, claim, page_of(near, limit, offset), clock.now(now))


def visible_neighbours(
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
    dismissed, reader = {frozenset(pair) for pair in pairs}, scopes.for_reading(db, scope)
    return {
        subject.id: [
            near
            for near in found.get(subject.id, ())
            if _is_visible(near, subject.scope, reader)
            and frozenset((subject.id, near.id)) not in dismissed
        ]
        for subject in subjects
    }


def _with_records(
    db: sqlite3.Connection, claim: str, near: Page[Neighbour], now: datetime
) -> Page[NearBelief]:
    records = get_beliefs(db, (each.id for each in near), now)
    described = (
        NearBelief(
            **vars(records[each.id]),
            relation=each.relation,
            similarity=each.similarity,
            diff=word_diff(each.claim, claim),
        )
        for each in near
        if each.id in records
    )
    return Page(described, near.total, near.offset)


def _is_visible(near: Neighbour, subject_scope: str | None, reader_scope: str | None) -> bool:
    return near.scope in (None, subject_scope) or reader_scope in (None, near.scope)
