"""The beliefs near a given one."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_belief, get_beliefs, latest_version_ids
from ghostpaw_codex._entities.branches import find_absent_work
from ghostpaw_codex._entities.pairs.relations import Neighbour, Relation
from ghostpaw_codex._entities.ties.live_lines import read_live_lines
from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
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

    now = clock.now(now)
    belief = get_belief(db, belief_id, now)
    neighbours_by_id = find_neighbours(db, [belief])
    neighbours = visible_neighbours(db, [belief], neighbours_by_id, now, scope)[belief.id]
    if not belief.is_active:
        latest = latest_version_ids(db, [belief.id]).get(belief.id)
        neighbours = [neighbour for neighbour in neighbours if neighbour.id != latest]
    return _load_near_beliefs(db, belief.claim, page_of(neighbours, limit, offset), now)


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

    claim = limits.text(claim, "claim", limits.SENTENCE)
    claim_scope = scopes.resolve_for_writing(db, scope)
    reader_scope = scopes.resolve_for_reading(db, None)
    neighbours = [
        neighbour
        for neighbour in find_claim_neighbours(db, claim, claim_scope)
        if _is_visible(neighbour, claim_scope, reader_scope)
    ]
    return _load_near_beliefs(db, claim, page_of(neighbours, limit, offset), clock.now(now))


def visible_neighbours(
    db: sqlite3.Connection,
    subjects: Sequence[Belief],
    neighbours_by_id: Mapping[int, Sequence[Neighbour]],
    now: datetime,
    scope: str | None = None,
) -> dict[int, list[Neighbour]]:
    """Each subject's neighbours, less the dismissed, other projects' and outdated imported ones."""
    sql = f"""SELECT belief_a, belief_b FROM codex_dismissals
        WHERE (belief_a {in_json_list(":ids")} OR belief_b {in_json_list(":ids")})
            AND hidden_until > :now"""
    pairs = fetch_rows(db, sql, {"ids": json_list(neighbours_by_id), "now": clock.to_ms(now)})
    dismissed = {frozenset(pair) for pair in pairs}
    reader_scope = scopes.resolve_for_reading(db, scope)
    near_ids = {near.id for neighbours in neighbours_by_id.values() for near in neighbours}
    live = read_live_lines(db, near_ids)
    outdated_ids = live.outdated_ids
    new_wordings = live.new_wordings
    branches = {near_id: work.branch for near_id, work in find_absent_work(db, near_ids).items()}
    visible: dict[int, list[Neighbour]] = {}
    for subject in subjects:
        visible[subject.id] = [
            neighbour._replace(
                claim=new_wordings.get(neighbour.id, neighbour.claim),
                from_branch=branches.get(neighbour.id),
            )
            for neighbour in neighbours_by_id.get(subject.id, ())
            if _is_visible(neighbour, subject.scope, reader_scope)
            and neighbour.id not in outdated_ids
            and frozenset((subject.id, neighbour.id)) not in dismissed
        ]
    return visible


def _load_near_beliefs(
    db: sqlite3.Connection, claim: str, neighbours: Page[Neighbour], now: datetime
) -> Page[NearBelief]:
    beliefs = get_beliefs(db, (neighbour.id for neighbour in neighbours), now)
    near_beliefs = (
        NearBelief(
            **vars(beliefs[neighbour.id]),
            relation=neighbour.relation,
            similarity=neighbour.similarity,
            diff=word_diff(neighbour.claim, claim),
        )
        for neighbour in neighbours
        if neighbour.id in beliefs
    )
    return Page(near_beliefs, neighbours.total, neighbours.offset)


def _is_visible(neighbour: Neighbour, subject_scope: str | None, reader_scope: str | None) -> bool:
    return neighbour.scope in (None, subject_scope) or reader_scope in (None, neighbour.scope)
