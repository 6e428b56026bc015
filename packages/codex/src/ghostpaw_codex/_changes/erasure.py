"""Erasing beliefs for good."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._entities.beliefs import lineage, log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.provenance import join_provenances, split_provenances
from ghostpaw_codex._entities.beliefs.queries import get_belief, latest_version_ids
from ghostpaw_codex._schema import INDEXES
from ghostpaw_codex._schema.npm_tables import erase_originals
from ghostpaw_core import clock
from ghostpaw_core.storage import (
    among,
    atomic,
    column,
    erasure_pending,
    execute,
    json_list,
    mark_erased,
    snapshot,
    update,
)


@dataclass(frozen=True, kw_only=True)
class Erasure:
    """What was erased, or would be in a dry run.

    `spared_id` is the latest version, if that stays. `pending` means that an open transaction keeps
    the old bytes in the file until the next write. `forgotten_ids` are the beliefs that were
    forgotten in favour of an erased one; they are among `belief_ids` unless they were spared.
    """

    belief_ids: tuple[int, ...]
    spared_id: int | None
    dry_run: bool
    pending: bool
    forgotten_ids: tuple[int, ...] = ()


def delete_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    include_successors: bool = False,
    spare_forgotten: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> Erasure:
    """Erase a belief and its earlier versions from the file, its indexes and the log.

    Later versions stay, unless `include_successors` takes the whole lineage. With
    `spare_forgotten`, so do the beliefs that were forgotten in its favour, which can then be
    restored. An erasure can't be undone; `dry_run` only tells what would go.

    Raises:
        NotFoundError: No belief has that id.
    """
    moment = clock.now(now)
    with snapshot(db) if dry_run else atomic(db):
        belief = get_belief(db, belief_id, moment)
        latest = latest_version_ids(db, [belief.id])[belief.id]
        ids = lineage.lineage_ids_up_to(db, latest if include_successors else belief.id)
        forgotten = _forgotten_among(db, ids, lineage_of=belief)
        if spare_forgotten:
            spared = {key for each in forgotten for key in lineage.lineage_ids_up_to(db, each)}
            ids = [key for key in ids if key not in spared]
        if not dry_run:
            if latest not in ids:
                withdraw_provenance(db, belief, moment)
            erase_rows(db, ids)
            log.add_event(db, "erased", None, moment)
    return Erasure(
        belief_ids=tuple(ids),
        spared_id=None if latest in ids else latest,
        dry_run=dry_run,
        pending=not dry_run and erasure_pending(db),
        forgotten_ids=forgotten,
    )


def _forgotten_among(db: sqlite3.Connection, ids: list[int], lineage_of: Belief) -> tuple[int, ...]:
    """Those that lost to another of the ids, apart from the belief itself and its successors."""
    forgotten = (key for key in ids[:-1] if log.last_status_event(db, key) == "forgotten")
    return tuple(k for k in forgotten if lineage_of.id not in lineage.lineage_ids_up_to(db, k))


def erase_rows(db: sqlite3.Connection, ids: list[int]) -> None:
    erase_originals(db, ids)
    erased = among(":ids")
    for statement in (
        f"DELETE FROM codex_events WHERE belief_id {erased} OR other_id {erased}"
        " AND action IN ('dismissed', 'disputed')",
        # A restored belief's log may still name the successor that it once had.
        f"UPDATE codex_events SET other_id = NULL WHERE other_id {erased}",
        f"DELETE FROM codex_dismissals WHERE belief_a {erased} OR belief_b {erased}",
        f"UPDATE codex_beliefs SET superseded_by = NULL WHERE superseded_by {erased}",
        f"DELETE FROM codex_beliefs WHERE id {erased}",
    ):
        execute(db, statement, {"ids": json_list(ids)})
    mark_erased(db, *INDEXES)


def withdraw_provenance(db: sqlite3.Connection, erased: Belief, now: datetime) -> None:
    """A merge copied the belief's provenance into its successors, which must give that up."""
    parts, belief = set(split_provenances([erased.provenance])), erased
    siblings = "SELECT provenance FROM codex_beliefs WHERE superseded_by = ? AND id != ?"
    while parts and belief.superseded_by and log.last_status_event(db, belief.id) == "merged":
        parts -= set(split_provenances(column(db, siblings, (belief.superseded_by, belief.id))))
        belief = get_belief(db, belief.superseded_by, now)
        kept = (part for part in split_provenances([belief.provenance]) if part not in parts)
        update(db, "codex_beliefs", belief.id, provenance=join_provenances(kept))
