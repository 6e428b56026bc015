"""The tool `inspect_codex_item`."""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.lineage import BeliefVersion
from ghostpaw_codex.tools._guard_rows import list_report_rows
from ghostpaw_codex.tools._rows import (
    RIVALS_SHOWN,
    belief_ref,
    format_diff,
    full_row,
    mention_row,
)
from ghostpaw_codex.tools._turn_replies import inspect_turn
from ghostpaw_codex.tools._write_replies import NEIGHBOURS_SHOWN, neighbour_row
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import Cursor, Envelope, Id, Scope, Tool, success
from ghostpaw_core.tools.envelope import Json

_VERSIONS_SHOWN = 10

tool = Tool(
    "inspect_codex_item",
    description="Show a belief's metrics, provenance, cues, files, lineage and near beliefs, or a "
    "turn of history with its neighbours.",
    when_to_use="Use before revising, erasing or trusting it.",
    when_not_to_use="It needs an id: search first.",
    side_effects="none",
    in_detail=True,
    embeds=True,
    in_parts=True,
)


@tool.action()
def inspect(
    db: sqlite3.Connection,
    now: datetime,
    *,
    caller: Caller,
    belief_id: Id | None = None,
    turn_id: Id | None = None,
    scope: Annotated[Scope | None, "For a turn: as in its search"] = None,
    cursor: Cursor = 0,
) -> Envelope:
    if belief_id and turn_id:
        raise InvalidInputError("Give beliefId or turnId, not both.")
    if turn_id:
        return inspect_turn(db, now, caller, turn_id, scope, cursor)
    if belief_id:
        return _inspect_belief(db, now, belief_id)
    raise ClarificationError("Which one? Give beliefId, or turnId.", missing=["beliefId"])


def _inspect_belief(db: sqlite3.Connection, now: datetime, belief_id: int) -> Envelope:
    near = read.list_belief_proximity(db, belief_id, limit=NEIGHBOURS_SHOWN, now=now)
    belief = read.get_belief_detail(db, belief_id, now=now)
    skipped = max(0, belief.lineage_length - _VERSIONS_SHOWN)
    versions = read.get_belief_lineage(db, belief_id, offset=skipped, now=now)
    metrics = {
        "freshness": round(belief.freshness, 3),
        "recallWeight": round(belief.recall_weight, 3),
        "flags": belief.flags or None,
        "changedFiles": belief.changed_files or None,
        "cues": belief.cues or None,
        "files": belief.files or None,
        "priority": round(belief.priority, 3) or None,
        "createdAt": belief.created_at,
        "verifiedAt": belief.verified_at,
        "endedAt": belief.ended_at,
        "conflictsWith": belief.conflicts_with[:RIVALS_SHOWN] or None,
    }
    state = belief.strength if belief.is_active else belief.status
    return success(
        f"Belief {belief.id} is {state}, with {format_count(versions.total, 'version')}.",
        {
            "belief": full_row(belief) | metrics,
            "guards": list_report_rows(db, belief.id, now),
            "lineage": versions.map(_version_row),
            "earlierVersions": skipped or None,
            "proximity": [neighbour_row(belief, neighbour) for neighbour in near],
        },
        entities=[belief_ref(belief.id)],
    )


def _version_row(version: BeliefVersion) -> Json:
    return mention_row(version) | {
        "createdAt": version.created_at,
        "supersededBy": version.superseded_by,
        "diff": format_diff(version.diff),
    }
