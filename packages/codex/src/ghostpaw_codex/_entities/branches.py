"""What an agent found out on a branch holds only where that branch's work is."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypedDict

from ghostpaw_core import clock
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import Checkout, checkout_of
from ghostpaw_core.storage import execute, execute_many, fetch_rows, in_json_list, json_list


class HeldClaim(NamedTuple):
    """A belief that was superseded on another branch, and still holds in this checkout."""

    id: int
    claim: str


class AbsentWork(NamedTuple):
    branch: str
    would_replace: tuple[HeldClaim, ...]


class BranchNote(TypedDict):
    """That a belief holds on a branch, as it is stored."""

    branch: str
    commit_id: str
    is_own_commit: int
    noted_at: int


def record_branch(
    db: sqlite3.Connection, ids: Collection[int], scope: str | None, now: datetime
) -> None:
    """Note that the beliefs hold on the caller's branch. From a main one, they hold everywhere."""
    checkout = _find_checkout(db, scope)
    if not ids or not checkout:
        return
    from ghostpaw_core.projects.branch_work import describe_work

    work = describe_work(checkout, int(now.timestamp()))
    if work is None:
        clear_branches(db, ids)
        return
    sql = """INSERT INTO codex_branches VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (belief_id, branch) DO NOTHING"""
    values = (work.branch, work.commit, work.is_own_commit, clock.to_ms(now))
    execute_many(db, sql, ((belief_id, *values) for belief_id in ids))


def clear_branches(db: sqlite3.Connection, ids: Iterable[int]) -> None:
    execute(db, f"DELETE FROM codex_branches WHERE belief_id {in_json_list()}", (json_list(ids),))


def list_branch_notes(db: sqlite3.Connection, belief_id: int) -> list[BranchNote]:
    sql = """SELECT branch, commit_id, is_own_commit, noted_at FROM codex_branches
        WHERE belief_id = ? ORDER BY branch"""
    rows = fetch_rows(db, sql, (belief_id,))
    return [
        BranchNote(branch=branch, commit_id=commit_id, is_own_commit=is_own, noted_at=noted_at)
        for branch, commit_id, is_own, noted_at in rows
    ]


def replace_branch_notes(
    db: sqlite3.Connection, belief_id: int, notes: Iterable[BranchNote]
) -> None:
    clear_branches(db, [belief_id])
    sql = "INSERT INTO codex_branches VALUES (:id, :branch, :commit_id, :is_own_commit, :noted_at)"
    execute_many(db, sql, ({"id": belief_id, **note} for note in notes))


def find_working_branch(db: sqlite3.Connection, scope: str | None) -> str | None:
    """The branch that `record_branch` would note."""
    checkout = _find_checkout(db, scope)
    if not checkout:
        return None
    from ghostpaw_core.projects.branch_work import describe_work

    work = describe_work(checkout, seconds=0)
    return work.branch if work else None


def find_absent_work(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, AbsentWork]:
    """For those of the beliefs whose work the caller's checkout lacks: what holds there instead."""
    absent = {}
    for belief_id, branch in _find_missing_branches(db, ids).items():
        held_rows = _find_predecessors(db, belief_id, partial(_find_missing_branches, db))
        # A duplicate that was merged into it says the same, and holds here.
        if not any(row["is_same_claim"] for row in held_rows):
            held = tuple(HeldClaim(row["id"], row["claim"]) for row in held_rows)
            absent[belief_id] = AbsentWork(branch, held)
    return absent


def is_unmerged(db: sqlite3.Connection, belief_id: int) -> bool:
    return bool(_find_missing_branches(db, [belief_id], on_main=True))


def list_displaced_ids(db: sqlite3.Connection, belief_id: int) -> list[int]:
    """The beliefs that this one replaced on a branch that no main branch has merged."""
    branch = _find_missing_branches(db, [belief_id], on_main=True).get(belief_id)
    if branch is None:
        return []

    def select_same_branch(ids: list[int]) -> list[int]:
        unmerged = _find_missing_branches(db, ids, on_main=True)
        return [other_id for other_id in unmerged if unmerged[other_id] == branch]

    rows = _find_predecessors(db, belief_id, select_same_branch)
    if any(row["is_same_claim"] for row in rows):
        return []
    return [row["id"] for row in rows]


def _find_missing_branches(
    db: sqlite3.Connection, ids: Iterable[int], *, on_main: bool = False
) -> dict[int, str]:
    """The branch of each belief whose work isn't in the caller's checkout, or isn't `on_main`."""
    # Of a belief's several branches, the first is named.
    sql = f"""SELECT n.*, b.scope FROM codex_branches n JOIN codex_beliefs b ON b.id = n.belief_id
        WHERE n.belief_id {in_json_list()} AND b.source != 'explicit' AND b.scope IS NOT NULL
        ORDER BY n.noted_at DESC"""
    rows_by_scope = defaultdict(list)
    for row in fetch_rows(db, sql, (json_list(ids),)):
        rows_by_scope[row["scope"]].append(row)
    missing = {}
    for scope, rows in rows_by_scope.items():
        present_ids = _select_present_ids(_find_checkout(db, scope), rows, on_main=on_main)
        for row in rows:
            if row["belief_id"] not in present_ids:
                missing[row["belief_id"]] = row["branch"]
    return missing


def _select_present_ids(
    checkout: Checkout | None, rows: list[sqlite3.Row], *, on_main: bool
) -> set[int]:
    if not checkout:
        return set()
    from ghostpaw_core.projects.branch_work import BranchWork, find_merged_work, find_present_work

    works = [
        BranchWork(row["branch"], row["commit_id"], row["is_own_commit"], row["noted_at"] // 1000)
        for row in rows
    ]
    find_work = find_merged_work if on_main else find_present_work
    present = find_work(checkout, works)
    return {row["belief_id"] for row, work in zip(rows, works, strict=True) if work in present}


def _find_predecessors(
    db: sqlite3.Connection, belief_id: int, select_skipped: Callable[[list[int]], Collection[int]]
) -> list[sqlite3.Row]:
    """The belief's latest earlier versions, going back past the skipped ones."""
    sql = f"""SELECT old.id, old.claim, old.claim_key = new.claim_key AS is_same_claim
        FROM codex_beliefs new, codex_beliefs old
        WHERE new.id = ? AND old.superseded_by {in_json_list()}
            AND (old.scope IS NULL OR old.scope = new.scope) ORDER BY old.id"""
    predecessors = []
    visited_ids = {belief_id}
    skipped_ids: Collection[int] = [belief_id]
    while skipped_ids:
        rows = fetch_rows(db, sql, (belief_id, json_list(skipped_ids)))
        rows = [row for row in rows if row["id"] not in visited_ids]
        visited_ids.update(row["id"] for row in rows)
        skipped_ids = select_skipped([row["id"] for row in rows])
        predecessors += [row for row in rows if row["id"] not in skipped_ids]
    return predecessors


def _find_checkout(db: sqlite3.Connection, scope: str | None) -> Checkout | None:
    folder = scopes.working_folder(db, scope)
    if folder is None:
        return None
    return checkout_of(folder)
