"""Loading and listing repeatables, with their next times."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Unpack

from ghostpaw_core import clock
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import snapshot
from ghostpaw_questlog._entities.quests.quest_reads import load_quests_of
from ghostpaw_questlog._entities.repeatables.repeatable import (
    RepeatableQuest,
    RepeatableQuestDetail,
)
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.shared.building import extend_record
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.selection import Filters, Selection
from ghostpaw_questlog._entities.shared.times import now_ms

_LATEST_QUESTS = 5


def load_repeatables(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[RepeatableQuest]:
    rows = [REPEATABLES.fetch(db, repeatable_id, hidden=True) for repeatable_id in ids]
    return [Series(db, row, now).to_record() for row in rows]


def get_repeatable_quest_detail(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    *,
    include_deleted: bool = False,
    now: datetime | None = None,
) -> RepeatableQuestDetail:
    """A repeatable with its due and skipped occurrences and its five latest quests.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden without `include_deleted`.
    """
    timestamp = now_ms(now)
    with snapshot(db):
        series = Series(
            db, REPEATABLES.fetch(db, repeatable_quest_id, hidden=include_deleted), timestamp
        )
        quests = load_quests_of(
            db,
            "spawned_from_repeatable_id",
            series.id,
            timestamp,
            "spawned_for_at DESC",
            _LATEST_QUESTS,
        )
        return extend_record(
            RepeatableQuestDetail,
            series.to_record(),
            due=tuple(map(series.occurrence, series.due)),
            skipped=tuple(map(clock.from_ms, series.skipped_occurrences())),
            quests=quests,
        )


def list_repeatable_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[RepeatableQuest]:
    """Repeatables with their next times, archived ones last.

    Raises:
        NotFoundError: The questline to filter by doesn't exist.
    """
    order_by = "q.archived_at IS NOT NULL"
    return Selection(db, **filters).page(REPEATABLES, load_repeatables, "TRUE", order_by)
