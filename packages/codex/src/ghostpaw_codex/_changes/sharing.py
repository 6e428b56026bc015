"""Sharing a belief with its project's team, and keeping one private."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.lineage import lineage_ids_up_to
from ghostpaw_codex._entities.beliefs.queries import get_active_belief, get_belief
from ghostpaw_codex._schema.tables import TABLES
from ghostpaw_core import clock
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import atomic, execute, in_json_list, json_list, update
from ghostpaw_core.sync import settings


def share_belief(db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None) -> Belief:
    """Let a private belief reach its project's team, with its provenance, cues, files and pin.

    Its earlier versions stay private.

    Raises:
        NotFoundError: No belief has that id.
        InvalidStateError: It was forgotten or superseded.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_active_belief(db, belief_id, now)
        if belief.private:
            make_shared(db, belief.id)
            log.add_event(db, "shared", belief.id, now)
        return get_belief(db, belief.id, now)


def unshare_belief(
    db: sqlite3.Connection, belief_id: int, *, now: datetime | None = None
) -> Belief:
    """Make a belief and its earlier versions private. Teammates keep what has reached them.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    with atomic(db):
        belief = get_belief(db, belief_id, now)
        if not belief.private:
            make_lineage_private(db, belief.id)
            log.add_event(db, "unshared", belief.id, now)
        return get_belief(db, belief.id, now)


def scopes_with_team(db: sqlite3.Connection) -> set[str]:
    """The projects for which codex has a team's place."""
    scopes = set()
    for place in settings.load_places(db, "codex"):
        if place.scope:
            scopes.add(registry.current_name(db, place.scope))
    return scopes


def make_lineage_private(db: sqlite3.Connection, belief_id: int) -> None:
    """Make the belief private, and all that led to it."""
    make_private(db, lineage_ids_up_to(db, belief_id))


def make_private(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    sql = f"UPDATE codex_beliefs SET private = 1 WHERE id {in_json_list()} AND NOT private"
    execute(db, sql, (json_list(ids),))


def make_shared(db: sqlite3.Connection, belief_id: int) -> None:
    update(db, "codex_beliefs", belief_id, private=False)
    drop_rival_values(db, [belief_id])


def withhold_predecessor(db: sqlite3.Connection, old: Belief, successor: Belief) -> None:
    """Make a replaced belief private if its team won't get the successor.

    Otherwise the team would lose its belief for nothing, and erasing the successor would erase it.
    """
    if successor.private or successor.scope != old.scope:
        make_lineage_private(db, old.id)


def drop_rival_values(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    """For beliefs that come within a team's reach: it must get only the values that show."""
    from ghostpaw_core.merge.moves import keep_present_wording

    keep_present_wording(db, TABLES, "belief", ids)
