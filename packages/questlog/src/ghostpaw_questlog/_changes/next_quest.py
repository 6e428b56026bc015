"""Taking the next quest, which may first have to be spawned from a repeatable."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._entities.claims import holders
from ghostpaw_questlog._entities.claims.claim import record_future_signs
from ghostpaw_questlog._entities.claims.eligibility import (
    HOLDER_IS_IDLE,
    NO_LATER_SLOT,
    OF_PROJECT,
    UNASSIGNED_OR_MINE,
    claimant_params,
    is_of_project,
)
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.quests import quest_sql
from ghostpaw_questlog._entities.quests.lifecycle import start_quest
from ghostpaw_questlog._entities.quests.planning import change_quest
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.urgency import count_available, most_urgent_ids
from ghostpaw_questlog._entities.repeatables.series import SeriesSelection
from ghostpaw_questlog._entities.repeatables.spawning import spawn_due
from ghostpaw_questlog._entities.shared.checks import (
    Seconds,
    check_optional_name,
    optional_length_ms,
)
from ghostpaw_questlog._entities.shared.record_table import QUESTS


class PassedOver(NamedTuple):
    """How many available quests a claim left alone, by reason."""

    assigned_to_others: int
    outside_the_project: int
    scheduled_for_a_later_day: int


def claim_next_quest(
    db: sqlite3.Connection,
    *,
    assignee: str | None = None,
    questline_id: int | None = None,
    tag_names: Iterable[str] = (),
    scope: str | None = None,
    take_over_after_seconds: Seconds | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest | None:
    """Spawn what is due, then start the most urgent available quest. None if there is none.

    It passes over what is assigned to someone else or has its slot on a later day. In a
    project, it takes a global quest only if it's assigned to `assignee`, or `GHOSTPAW_CLAIM=all`.
    With `take_over_after_seconds`, a quest whose holder has been idle for that long comes first.

    Raises:
        NotFoundError: The questline doesn't exist.
    """
    now = clock.now(now)
    assignee = check_optional_name(assignee, "assignee")
    idle_ms = optional_length_ms(take_over_after_seconds, "take_over_after_seconds")
    with atomic(db):
        selection = SeriesSelection(
            db, questline_id=questline_id, tag_names=tag_names, scope=scope, now=now
        )
        params = claimant_params(selection, assignee)
        if idle_ms is not None:
            taken_over = _take_over_idle_quest(selection, params, assignee, worker, idle_ms)
            if taken_over is not None:
                return taken_over
        spawn_due([series for series in selection.series if is_of_project(series.row, params)])
        condition = (
            f"{quest_sql.OPEN} AND {UNASSIGNED_OR_MINE} AND {OF_PROJECT} AND {NO_LATER_SLOT}"
        )
        ids = most_urgent_ids(selection, condition, 1, **params)
        if not ids:
            return None
        return start_quest(db, ids[0], assignee=assignee, worker=worker, now=now)


def _take_over_idle_quest(
    selection: SeriesSelection,
    params: dict[str, Any],
    assignee: str | None,
    worker: Worker | None,
    idle_ms: int,
) -> Quest | None:
    """Take over the most urgent quest whose holder has been idle for `idle_ms`, if any."""
    record_future_signs(selection.db, selection.now, for_takeover=True)
    process = None
    if worker is not None:
        process = worker.process
    condition = f"{HOLDER_IS_IDLE} AND {OF_PROJECT} AND {NO_LATER_SLOT}"
    ids = most_urgent_ids(selection, condition, 1, idle_ms=idle_ms, process=process, **params)
    if not ids:
        return None
    row = QUESTS.fetch(selection.db, ids[0])
    columns = holders.take_over(selection.db, row, assignee, worker, selection.now)
    quest = change_quest(selection.db, row, selection.now, **columns)
    record_future_signs(selection.db, selection.now, quest.id)
    return quest


def count_passed_over(
    db: sqlite3.Connection, *, assignee: str | None, scope: str | None, **filters: Any
) -> PassedOver:
    selection = SeriesSelection(db, scope=scope, **filters)
    selection.params |= claimant_params(selection, assignee)
    counts = []
    # A quest counts only for the first requirement that it fails.
    condition = quest_sql.OPEN
    for requirement in (UNASSIGNED_OR_MINE, OF_PROJECT, NO_LATER_SLOT):
        counts.append(count_available(selection, f"{condition} AND ({requirement}) IS NOT TRUE"))
        condition += f" AND {requirement}"
    return PassedOver(*counts)
