"""Loading and listing rumors. In this SQL, `q` is a rumor."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Unpack, get_args

from ghostpaw_core import limits, storage
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot
from ghostpaw_questlog._entities.quests.quest_reads import load_quests_of
from ghostpaw_questlog._entities.rumors.rumor import Rumor, RumorDetail, RumorOutputs, RumorState
from ghostpaw_questlog._entities.shared.building import (
    build_record,
    extend_record,
    fetch_rows_by_id,
)
from ghostpaw_questlog._entities.shared.record_table import RUMORS
from ghostpaw_questlog._entities.shared.selection import ListOptions, Selection
from ghostpaw_questlog._entities.shared.times import now_ms

RUMOR_STATE = """CASE WHEN q.settled_at IS NOT NULL THEN 'settled'
    WHEN q.dismissed_at IS NOT NULL THEN 'dismissed' ELSE 'open' END"""
RUMOR_MARKER = """CASE WHEN coalesce(q.settled_at, q.dismissed_at, q.deleted_at) IS NULL
    THEN 'attention.available' END"""

_QUESTLINE_IDS = (
    "SELECT id FROM questlog_questlines WHERE source_rumor_id = ? AND deleted_at IS NULL"
)
_RUMORS = f"""
    SELECT q.*, {RUMOR_STATE} AS state, {RUMOR_MARKER} AS marker_id
    FROM json_each(:ids) wanted CROSS JOIN questlog_rumors q WHERE q.id = wanted.value"""


def load_rumors(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[Rumor]:
    return [build_record(Rumor, row) for row in fetch_rows_by_id(db, _RUMORS, ids, now)]


def get_rumor_detail(
    db: sqlite3.Connection,
    rumor_id: int,
    *,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> RumorDetail:
    """A rumor with what came of it.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden without `include_deleted`.
    """
    # Imported here, as hooks load this module and are timed by their imports.
    from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines

    timestamp = now_ms(now)
    with snapshot(db):
        RUMORS.fetch(db, rumor_id, hidden=include_deleted)
        questlines = load_questlines(
            db, storage.fetch_column(db, _QUESTLINE_IDS, (rumor_id,)), timestamp
        )
        quests = load_quests_of(db, "source_rumor_id", rumor_id, timestamp, "id", None)
        outputs = RumorOutputs(next(iter(questlines), None), quests)
        return extend_record(
            RumorDetail, load_rumors(db, [rumor_id], timestamp)[0], outputs=outputs
        )


def get_rumor_outputs(
    db: sqlite3.Connection, rumor_id: int, *, now: datetime | None = None
) -> RumorOutputs:
    """The questline and quests that settling a rumor created.

    Raises:
        NotFoundError: The rumor doesn't exist, or is hidden.
    """
    return get_rumor_detail(db, rumor_id, now=now).outputs


def list_rumors(
    db: sqlite3.Connection,
    *,
    state: RumorState | Literal["all"] = "all",
    **options: Unpack[ListOptions],
) -> Page[Rumor]:
    """Rumors: open ones first, and the newest first within that."""
    state = limits.choice(state, "state", (*get_args(RumorState), "all"))
    condition = f":state IN ('all', {RUMOR_STATE})"
    order_by = "coalesce(q.settled_at, q.dismissed_at) IS NOT NULL, q.id DESC"
    return Selection(db, **options).page(RUMORS, load_rumors, condition, order_by, state=state)
