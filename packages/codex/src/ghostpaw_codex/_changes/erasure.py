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
    atomic,
    erasure_pending,
    execute,
    fetch_column,
    in_json_list,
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
    now = clock.now(now)
    transaction = snapshot(db) if dry_run else atomic(db)
    with transaction:
        belief = get_belief(db, belief_id, now)
        latest_id = latest_version_ids(db, [belief.id])[belief.id]
        last_erased_id = latest_id if include_successors else belief.id
        ids = lineage.lineage_ids_up_to(db, last_erased_id)
        forgotten_ids = _forgotten_rival_ids(db, ids, belief.id)
        if spare_forgotten:
            ids = _without_lineages(db, ids, forgotten_ids)
        if not dry_run:
            if latest_id not in ids:
                withdraw_provenance(db, belief, now)
            erase_rows(db, ids)
            log.add_event(db, "erased", None, now)
    return Erasure(
        belief_ids=tuple(ids),
        spared_id=None if latest_id in ids else latest_id,
        dry_run=dry_run,
        pending=not dry_run and erasure_pending(db),
        forgotten_ids=forgotten_ids,
    )


def _forgotten_rival_ids(
    db: sqlite3.Connection, lineage_ids: list[int], belief_id: int
) -> tuple[int, ...]:
    """The beliefs forgotten in favour of another, except `belief_id` and its successors."""
    rival_ids = []
    for version_id in lineage_ids[:-1]:
        was_forgotten = log.last_status_event(db, version_id) == "forgotten"
        if was_forgotten and belief_id not in lineage.lineage_ids_up_to(db, version_id):
            rival_ids.append(version_id)
    return tuple(rival_ids)


def _without_lineages(
    db: sqlite3.Connection, ids: list[int], spared_ids: tuple[int, ...]
) -> list[int]:
    """`ids` without the spared beliefs and their earlier versions."""
    excluded_ids: set[int] = set()
    for spared_id in spared_ids:
        excluded_ids.update(lineage.lineage_ids_up_to(db, spared_id))
    return [belief_id for belief_id in ids if belief_id not in excluded_ids]


def erase_rows(db: sqlite3.Connection, ids: list[int]) -> None:
    erase_originals(db, ids)
    erased = in_json_list(":ids")
    for statement in (
        f"DELETE FROM codex_events WHERE belief_id {erased} OR other_id {erased}"
        f" AND action IN {log.PAIR_EVENTS}",
        # A restored belief's log may still name the successor that it once had.
        f"UPDATE codex_events SET other_id = NULL WHERE other_id {erased}",
        f"DELETE FROM codex_dismissals WHERE belief_a {erased} OR belief_b {erased}",
        f"UPDATE codex_beliefs SET superseded_by = NULL WHERE superseded_by {erased}",
        f"DELETE FROM codex_beliefs WHERE id {erased}",
    ):
        execute(db, statement, {"ids": json_list(ids)})
    mark_erased(db, *INDEXES)


def withdraw_provenance(db: sqlite3.Connection, erased: Belief, now: datetime) -> None:
    """Remove the erased belief's provenance from the successors that merges copied it into."""
    siblings_sql = "SELECT provenance FROM codex_beliefs WHERE superseded_by = ? AND id != ?"
    parts = set(split_provenances([erased.provenance]))
    belief = erased
    while parts and belief.superseded_by and log.last_status_event(db, belief.id) == "merged":
        # A part stays if another belief of the same merge brought it too.
        sibling_provenances = fetch_column(db, siblings_sql, (belief.superseded_by, belief.id))
        parts -= set(split_provenances(sibling_provenances))
        belief = get_belief(db, belief.superseded_by, now)
        remaining = [part for part in split_provenances([belief.provenance]) if part not in parts]
        update(db, "codex_beliefs", belief.id, provenance=join_provenances(remaining))
