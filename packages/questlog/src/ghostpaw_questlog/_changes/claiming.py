"""Choosing the next quest, and taking it."""

import os
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic
from ghostpaw_questlog._quests import claims
from ghostpaw_questlog._quests.lifecycle import start_quest
from ghostpaw_questlog._quests.planning import change_quest
from ghostpaw_questlog._quests.urgency import count_available, most_urgent
from ghostpaw_questlog._quests.workers import Worker
from ghostpaw_questlog._records import derived, fields
from ghostpaw_questlog._records.results import Quest
from ghostpaw_questlog._records.tables import QUESTS
from ghostpaw_questlog._recurrence.series import Timetable
from ghostpaw_questlog._recurrence.spawning import spawn_due

CLAIM_VARIABLE = "GHOSTPAW_CLAIM"

_UNASSIGNED_OR_MINE = "(q.assignee IS NULL OR q.assignee = :claimant)"
_NO_LATER_SLOT = f"coalesce({derived.SLOT_START} <= :tonight, TRUE)"
_OF_PROJECT = "(NOT :project_only OR q.scope IS :project OR q.assignee = :claimant) IS TRUE"
_IDLE = f"""q.state = 'in_progress' AND {derived.LAST_SEEN} <= :now - :idle_ms
    AND (q.claim_process = :process AND q.assignee IS :claimant) IS NOT TRUE"""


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
    take_over_after_seconds: fields.Seconds | None = None,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Quest | None:
    """Spawn what is due, then start the most urgent available quest. None if there is none.

    It passes over what is assigned to someone else or has its slot on a later day. With
    `GHOSTPAW_CLAIM=project`, it takes a global quest only if that is assigned to `assignee`.
    With `take_over_after_seconds`, a quest whose holder has been idle for that long comes first.

    Raises:
        NotFoundError: The questline doesn't exist.
    """
    now, assignee = clock.now(now), fields.checked("assignee", assignee)
    idle_ms = fields.optional_ms(take_over_after_seconds, "take_over_after_seconds")
    with atomic(db):
        among = Timetable(db, questline_id=questline_id, tag_names=tag_names, scope=scope, now=now)
        params = _params(among, assignee, scope)
        if idle_ms is not None:
            idle: Any = {"idle_ms": idle_ms, "process": worker and worker.process}
            condition = f"{_IDLE} AND {_OF_PROJECT} AND {_NO_LATER_SLOT}"
            for quest_id in most_urgent(among, condition, 1, **params, **idle):
                row = QUESTS.fetch(db, quest_id)
                taken = claims.take_over(db, row, assignee, worker, among.now)
                return change_quest(db, row, among.now, **taken)
        spawn_due([one for one in among.series if _is_of_project(one.row, params)])
        condition = f"{derived.OPEN} AND {_UNASSIGNED_OR_MINE} AND {_OF_PROJECT}"
        for quest_id in most_urgent(among, f"{condition} AND {_NO_LATER_SLOT}", 1, **params):
            return start_quest(db, quest_id, assignee=assignee, worker=worker, now=now)
        return None


def count_passed_over(
    db: sqlite3.Connection, *, assignee: str | None, scope: str | None, **filters: Any
) -> PassedOver:
    among = Timetable(db, scope=scope, **filters)
    among.params |= _params(among, assignee, scope)
    counts, condition = [], derived.OPEN
    for test in (_UNASSIGNED_OR_MINE, _OF_PROJECT, _NO_LATER_SLOT):
        counts.append(count_available(among, f"{condition} AND ({test}) IS NOT TRUE"))
        condition += f" AND {test}"
    return PassedOver(*counts)


def _params(among: Timetable, assignee: str | None, scope: str | None) -> dict[str, Any]:
    setting = os.environ.get(CLAIM_VARIABLE, "").strip().lower() or "all"
    project_only = limits.choice(setting, CLAIM_VARIABLE, ("project", "all")) == "project"
    visible = among.params["scope"]
    return {
        "claimant": assignee,
        "tonight": fields.whole_days(among.now)[1],
        "project": None if visible == scopes.GLOBAL else visible and visible.strip().split("\n")[0],
        # A caller who names the scope "all" means it.
        "project_only": project_only and not (scope and visible is None),
    }


def _is_of_project(repeatable: Mapping[str, Any], params: Mapping[str, Any]) -> bool:
    is_assigned = params["claimant"] and repeatable["assignee"] == params["claimant"]
    return not params["project_only"] or repeatable["scope"] == params["project"] or is_assigned
