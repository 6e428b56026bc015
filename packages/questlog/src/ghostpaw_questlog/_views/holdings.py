"""What one worker holds, and what it has lost."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._quests.claims import was_made_by
from ghostpaw_questlog._quests.workers import Worker, is_running, worker_for
from ghostpaw_questlog._records.loading import build, load_quests
from ghostpaw_questlog._records.results import LostClaim, Quest, QuestRef
from ghostpaw_questlog._records.selection import Selection
from ghostpaw_questlog._records.tables import QUESTS

# A loss that its holder was told of stays in the brief for this long.
_RECENT_MS = clock.DAY_MS
_HELD = """SELECT id, claim_worktree, claim_process FROM questlog_quests q
    WHERE state = 'in_progress' AND deleted_at IS NULL
    AND coalesce(claim_worktree, claim_process) IS NOT NULL"""
_LOST = """SELECT c.*, q.title, q.state FROM questlog_lost_claims c
    CROSS JOIN questlog_quests q ON q.id = c.quest_id WHERE q.deleted_at IS NULL"""


class ClaimsHere(NamedTuple):
    """`running` are held through another server, which may or may not be the reader's own."""

    own: list[Quest]
    running: list[Quest]


def list_claims_here(among: Selection, worker: Worker) -> ClaimsHere:
    """The quests in progress that were claimed by this worker, or in its worktree."""
    own: list[int] = []
    running: list[int] = []
    for row in storage.rows(among.db, f"{_HELD} AND {among.where(QUESTS)}", among.params):
        is_here = row["claim_worktree"] and worker.works_in(row["claim_worktree"])
        if is_here or (worker.process and row["claim_process"] == worker.process):
            (own if was_made_by(among.db, row, worker) else running).append(row["id"])
    return ClaimsHere(
        *(load_quests(among.db, ids, among.now) if ids else [] for ids in (own, running))
    )


def list_untold_losses(
    db: sqlite3.Connection, caller: Caller, assignee: str | None = None
) -> list[LostClaim]:
    """The claims that this caller has lost and not yet heard of. Its name may be unknown."""
    if caller is Caller.PERSON and assignee is None:
        return []
    worker = worker_for(caller)
    lost = storage.rows(db, f"{_LOST} AND c.told_at IS NULL ORDER BY c.lost_at")
    return [_loss(row) for row in lost if _is_callers(db, row, worker, assignee)]


def list_recent_losses(among: Selection, worker: Worker) -> list[LostClaim]:
    """For a brief, which may not know its reader: what was lost in the worktree, latest first."""
    sql = f"""{_LOST} AND {among.where(QUESTS)} AND (c.lost_at > :now - {_RECENT_MS}
        OR c.told_at IS NULL AND q.resolved_at IS NULL) ORDER BY c.lost_at DESC"""
    lost = storage.rows(among.db, sql, among.params)
    return [
        _loss(row)
        for row in lost
        if (row["claim_worktree"] is None or worker.works_in(row["claim_worktree"]))
        and not _is_regained(among.db, row)
    ]


def mark_told(db: sqlite3.Connection, losses: Sequence[LostClaim], now: datetime) -> None:
    """If the file is busy, they are told once more."""
    sql = f"UPDATE questlog_lost_claims SET told_at = ? WHERE id {storage.among()}"
    params = (clock.to_ms(now), storage.json_list(loss.id for loss in losses))
    if losses:
        storage.write_if_free(db, lambda: storage.execute(db, sql, params))


def claim_ages(held: timedelta, idle: timedelta) -> tuple[str, str]:
    return f"held for {clock.span_name(held)}", f"last sign of life {clock.span_name(idle)} ago"


def describe_loss(loss: LostClaim) -> str:
    """One sentence for its former holder."""
    whose = f"The claim of {clip(loss.assignee, 40)}" if loss.assignee else "The claim"
    other = clip(loss.lost_to, 40) if loss.lost_to else "another worker"
    if loss.lost_to and loss.lost_to == loss.assignee:
        other = f"another agent called {other}"
    how = {
        "taken_over": f"was taken over by {other}",
        "released": "was released by someone else",
        "sync": f"gave way to an earlier one of {other}, made on another machine",
    }[loss.cause]
    quest = f'quest {loss.quest.id} "{clip(mask_secrets(loss.quest.title), 60)}"'
    return f"{whose} on {quest} {how}, at {clock.iso(loss.lost_at, 'minutes')}."


def _is_callers(
    db: sqlite3.Connection, loss: sqlite3.Row, worker: Worker, assignee: str | None
) -> bool:
    if assignee is not None and loss["assignee"] not in (None, assignee):
        return False
    if loss["claim_worktree"] is None and loss["claim_process"] is None:
        is_callers = assignee is not None and assignee == loss["assignee"]
    else:
        is_callers = was_made_by(db, loss, worker)
    if not is_callers:
        return False
    # Whoever took it may work in the same place, and is not to be told in the loser's stead.
    quest = QUESTS.fetch(db, loss["quest_id"])
    if quest["state"] != "in_progress" or not (quest["claim_worktree"] or quest["claim_process"]):
        return True
    return assignee not in (None, quest["assignee"]) or not was_made_by(db, quest, worker)


def _is_regained(db: sqlite3.Connection, loss: sqlite3.Row) -> bool:
    """Whether the quest is held again under that name in that worktree."""
    quest = QUESTS.fetch(db, loss["quest_id"], hidden=True)
    is_same = quest["state"] == "in_progress" and quest["assignee"] == loss["assignee"]
    if loss["claim_process"] != quest["claim_process"] and is_running(db, loss["claim_process"]):
        return False
    return is_same and Worker(loss["claim_worktree"]).works_in(quest["claim_worktree"])


def _loss(row: sqlite3.Row) -> LostClaim:
    return build(LostClaim, row, quest=QuestRef(row["quest_id"], row["title"], row["state"]))
