"""Erasing beliefs for good."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_codex._beliefs import lineage, log
from ghostpaw_codex._beliefs.records import Belief, get_belief, latest_versions
from ghostpaw_codex._changes.revision import joined_provenance, provenance_parts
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
    the old bytes in the file until the next write.
    """

    belief_ids: tuple[int, ...]
    spared_id: int | None
    dry_run: bool
    pending: bool


def delete_belief(
    db: sqlite3.Connection,
    belief_id: int,
    *,
    include_successors: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> Erasure:
    """Erase a belief and its earlier versions from the file, its indexes and the log.

    Later versions stay, unless `include_successors` takes the whole lineage. This can't be undone.
    """
    moment = clock.now(now)
    with snapshot(db) if dry_run else atomic(db):
        belief = get_belief(db, belief_id, moment)
        latest = latest_versions(db, [belief.id])[belief.id]
        ids = lineage.with_earlier_versions(db, latest if include_successors else belief.id)
        if not dry_run:
            if latest not in ids:
                _withdraw_provenance(db, belief, moment)
            _erase(db, ids, moment)
    return Erasure(
        belief_ids=tuple(ids),
        spared_id=None if latest in ids else latest,
        dry_run=dry_run,
        pending=not dry_run and erasure_pending(db),
    )


def _erase(db: sqlite3.Connection, ids: list[int], now: datetime) -> None:
    erase_originals(db, ids)
    erased = among(":ids")
    for statement in (
        f"DELETE FROM codex_events WHERE belief_id {erased} OR other_id {erased}"
        " AND action = 'dismissed'",
        # A restored belief's log may still name the successor that it once had.
        f"UPDATE codex_events SET other_id = NULL WHERE other_id {erased}",
        f"DELETE FROM codex_dismissals WHERE belief_a {erased} OR belief_b {erased}",
        f"DELETE FROM codex_beliefs WHERE id {erased}",
    ):
        execute(db, statement, {"ids": json_list(ids)})
    log.record(db, "erased", None, now)
    mark_erased(db, *INDEXES)


def _withdraw_provenance(db: sqlite3.Connection, erased: Belief, now: datetime) -> None:
    """A merge copied the belief's provenance into its successors, which must give that up."""
    parts, belief = set(provenance_parts([erased.provenance])), erased
    siblings = "SELECT provenance FROM codex_beliefs WHERE superseded_by = ? AND id != ?"
    while parts and belief.superseded_by and log.how_it_ended(db, belief.id) == "merged":
        parts -= set(provenance_parts(column(db, siblings, (belief.superseded_by, belief.id))))
        belief = get_belief(db, belief.superseded_by, now)
        kept = (part for part in provenance_parts([belief.provenance]) if part not in parts)
        update(db, "codex_beliefs", belief.id, provenance=joined_provenance(kept))
