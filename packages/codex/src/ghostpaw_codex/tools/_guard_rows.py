"""The shapes in which the tools show guards."""

import sqlite3
from datetime import datetime
from typing import TYPE_CHECKING

from ghostpaw_codex import read
from ghostpaw_codex._entities.guards.guard import Guard, guards_of
from ghostpaw_core.tools import WriteReply, warning
from ghostpaw_core.tools.envelope import Json

if TYPE_CHECKING:
    from ghostpaw_codex._history.guard_reports import GuardReport


def guard_row(guard: Guard) -> Json:
    return {
        "before": guard.pattern,
        "strict": guard.is_strict or None,
        "waiting": not guard.is_accepted or None,
    }


def report_row(report: "GuardReport") -> Json:
    return guard_row(report.guard) | {
        "since": report.since,
        "ranBefore": report.ran_before,
        "stopped": len(report.stops),
        "letThrough": report.let_through,
        "ranSince": report.ran_since,
    }


def list_report_rows(db: sqlite3.Connection, belief_id: int, now: datetime) -> list[Json] | None:
    """None for most beliefs, which then don't pay for history's imports."""
    if not guards_of(db, [belief_id]):
        return None
    return [report_row(report) for report in read.list_guards(db, belief_id=belief_id, now=now)]


def show_written_guards(db: sqlite3.Connection, reply: WriteReply, belief_id: int) -> None:
    """A successor inherits guards, and the writer should see that."""
    guards = guards_of(db, [belief_id])
    if guards:
        reply.data["guards"] = [guard_row(guard) for guard in guards]
    if any("*" in guard.pattern for guard in guards):
        message = "A * in a guard is no wildcard. Give only the command's leading words."
        reply.warnings.append(warning("no_wildcards", message))
