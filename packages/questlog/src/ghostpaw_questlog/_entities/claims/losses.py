"""Claims that ended against their holder's will, and telling the holder so."""

import sqlite3
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from ghostpaw_core import clock, storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.messages import Message
from ghostpaw_core.records.frozen import record
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._entities.claims.claim import claim_time_of
from ghostpaw_questlog._entities.claims.own_claims import (
    find_own_claim,
    is_same_workplace,
    lacks_worktree,
    was_made_by,
    was_made_in_workplace,
)
from ghostpaw_questlog._entities.claims.workers import Worker, is_server_running, worker_for
from ghostpaw_questlog._entities.shared.building import build_record
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.selection import Selection

Cause = Literal["taken_over", "released", "sync"]

# A loss that its holder was told of stays in the brief for this long.
_RECENT_MS = clock.DAY_MS
_LOST_CLAIMS = """SELECT c.*, q.title AS quest_title,
        iif(q.resolved_at = c.lost_at, q.state, NULL) AS ended_as
    FROM questlog_lost_claims c CROSS JOIN questlog_quests q ON q.id = c.quest_id
    WHERE q.deleted_at IS NULL"""


@record
class LostClaim:
    """A claim that ended against its holder's will: `cause` says how, and `lost_to` to whom."""

    id: int
    quest_id: int
    quest_title: str
    assignee: str | None
    cause: Cause
    lost_to: str | None
    lost_at: datetime
    # The quest's state, if the claim ended because someone resolved it.
    ended_as: str | None


def record_loss(
    db: sqlite3.Connection,
    row: sqlite3.Row | Mapping[str, Any],
    cause: Cause,
    lost_to: str | None,
    now: int,
) -> None:
    """Keep the claim that the quest's `row` has, so that its holder can be told."""
    storage.insert(
        db,
        "questlog_lost_claims",
        quest_id=row["id"],
        claimed_at=claim_time_of(row),
        **{name: row[name] for name in ("assignee", "claim_worktree", "claim_process")},
        cause=cause,
        lost_to=lost_to,
        lost_at=now,
    )


def list_untold_losses(
    db: sqlite3.Connection, caller: Caller, assignee: str | None = None
) -> list[LostClaim]:
    """The claims that this caller has lost and not yet heard of. Its name may be unknown."""
    if caller is Caller.PERSON and assignee is None:
        return []
    rows = storage.fetch_rows(db, f"{_LOST_CLAIMS} AND c.told_at IS NULL ORDER BY c.lost_at")
    if not rows:
        return []
    worker = worker_for(caller)
    return [
        build_record(LostClaim, row) for row in rows if _is_callers_loss(db, row, worker, assignee)
    ]


def list_recent_losses(selection: Selection, worker: Worker) -> list[LostClaim]:
    """For a brief, which may not know its reader: what was lost in the worktree, latest first."""
    sql = f"""{_LOST_CLAIMS} AND {selection.where(QUESTS)} AND (c.lost_at > :now - {_RECENT_MS}
        OR c.told_at IS NULL AND q.resolved_at IS NULL) ORDER BY c.lost_at DESC"""
    db = selection.db
    losses = []
    for row in storage.fetch_rows(db, sql, selection.params):
        was_here = lacks_worktree(db, row) or was_made_in_workplace(db, row, worker)
        if was_here and not _is_regained(db, row):
            losses.append(build_record(LostClaim, row))
    return losses


def last_loss_id(db: sqlite3.Connection) -> int:
    return int(storage.fetch_value(db, "SELECT coalesce(max(id), 0) FROM questlog_lost_claims"))


def mark_losses_told(db: sqlite3.Connection, losses: Sequence[LostClaim], now: datetime) -> None:
    """Record that their holder has heard of them. If the file is busy, they are told again."""
    sql = f"UPDATE questlog_lost_claims SET told_at = ? WHERE id {storage.in_json_list()}"
    params = (clock.to_ms(now), storage.json_list(loss.id for loss in losses))
    if losses:
        storage.write_unless_busy(db, lambda: storage.execute(db, sql, params))


def describe_loss(loss: LostClaim) -> str:
    """One sentence for its former holder."""
    whose = "The claim"
    if loss.assignee:
        whose = f"The claim of {clip(loss.assignee, 40)}"
    other = "another worker"
    if loss.lost_to:
        other = clip(loss.lost_to, 40)
    if loss.lost_to and loss.lost_to == loss.assignee:
        other = f"another agent called {other}"
    how = {
        "taken_over": f"was taken over by {other}",
        "released": "was released by someone else",
        "sync": f"gave way to an earlier one of {other}, made on another machine",
    }[loss.cause]
    if loss.cause == "released" and loss.ended_as:
        how = f"ended when someone else marked it as {loss.ended_as}"
    quest = f'quest {loss.quest_id} "{clip(mask_secrets(loss.quest_title), 60)}"'
    lost_at = clock.time_in_message(loss.lost_at, "minutes")
    template = "{whose} on {quest} {how}, at {at}."
    return Message("claim_lost", template, whose=whose, quest=quest, how=how, at=lost_at)


def _is_callers_loss(
    db: sqlite3.Connection, loss: sqlite3.Row, worker: Worker, assignee: str | None
) -> bool:
    if assignee is not None and loss["assignee"] not in (None, assignee):
        return False
    if _is_only_a_name(db, loss):
        is_callers = assignee is not None and assignee == loss["assignee"]
    else:
        is_callers = was_made_by(db, loss, worker)
    if not is_callers:
        return False
    # Whoever took it may work in the same place, and is not to be told in the loser's stead.
    quest = QUESTS.fetch(db, loss["quest_id"])
    if quest["state"] != "in_progress" or _is_only_a_name(db, quest):
        return True
    return assignee not in (None, quest["assignee"]) or not was_made_by(db, quest, worker)


def _is_only_a_name(db: sqlite3.Connection, claim: sqlite3.Row) -> bool:
    return claim["claim_process"] is None and lacks_worktree(db, claim)


def _is_regained(db: sqlite3.Connection, loss: sqlite3.Row) -> bool:
    """Whether the quest is held again under that name in that worktree."""
    quest = QUESTS.fetch(db, loss["quest_id"], hidden=True)
    if quest["state"] != "in_progress" or quest["assignee"] != loss["assignee"]:
        return False
    losing_server = loss["claim_process"]
    if losing_server != quest["claim_process"] and is_server_running(db, losing_server):
        return False
    lost = find_own_claim(db, loss)
    held = find_own_claim(db, quest)
    if lost is None or held is None:
        return False
    return is_same_workplace(db, lost.workplace, held.workplace)
