"""review_questlog."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from sqlite3 import Connection
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from ghostpaw_core import clock
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import camel_case, format_count
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Cursor,
    Envelope,
    Id,
    Limit,
    Scope,
    Title,
    When,
    list_reply,
    suggest,
    warning,
)
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._views.latest_changes import Change
from ghostpaw_questlog.tools._inputs import ActualTime
from ghostpaw_questlog.tools._rows import ProjectLabels
from ghostpaw_questlog.tools._tool import Tool


class FilterShape(TypedDict, total=False):
    questline_id: Id
    tag_names: Annotated[list[Title], "Must have all"]
    assignee: Title
    include_deleted: bool
    day_at: Annotated[When, "For scheduled_for_day and agenda"]
    from_: Annotated[When, "For agenda, changes and resolved"]
    to: Annotated[When, "For those, and due_soon"]
    state: Annotated[Literal["open", "settled", "dismissed"], "For rumors"]
    now: ActualTime


class _View(NamedTuple):
    """`takes` maps the filters that apply, beyond `include_deleted`, to the reader's arguments."""

    read: Callable[..., Page[Any]]
    says: str
    takes: dict[str, str]


_WORK = {name: name for name in ("questline_id", "tag_names", "assignee")}
_RANGE = _WORK | {"from_": "start", "to": "end"}


def _agenda(db: Connection, day_at: When | None = None, **filters: Any) -> Page[Any]:
    if day_at is not None:
        day = clock.local(day_at).date() if isinstance(day_at, datetime) else day_at
        filters = {"start": day, "end": day} | filters
    return read.list_agenda(db, **filters)


def _due_soon(db: Connection, now: datetime, end: When | None = None, **filters: Any) -> Page[Any]:
    if end is not None:
        filters["within"] = max(clock.end_of(end) - now, timedelta(0))
    return read.list_due_soon_quests(db, now=now, **filters)


VIEWS = {
    "agenda": _View(_agenda, "on the agenda", _RANGE | {"day_at": "day_at"}),
    "quests.available": _View(
        partial(read.list_available_quests, include_started=False), "available quests", _WORK
    ),
    "quests.open": _View(read.list_open_quests, "open quests", _WORK),
    "quests.active": _View(read.list_active_quests, "active quests", _WORK),
    "quests.in_progress": _View(read.list_in_progress_quests, "quests in progress", _WORK),
    "quests.blocked": _View(read.list_blocked_quests, "blocked quests", _WORK),
    "quests.deferred": _View(read.list_deferred_quests, "deferred quests", _WORK),
    "quests.overdue": _View(read.list_overdue_quests, "overdue", _WORK),
    "quests.due_soon": _View(_due_soon, "due soon", _WORK | {"to": "end"}),
    "quests.missed_scheduled": _View(
        read.list_missed_scheduled_quests, "quests past their schedule", _WORK
    ),
    "quests.scheduled_for_day": _View(
        read.list_scheduled_for_day, "scheduled that day", _WORK | {"day_at": "day_at"}
    ),
    "quests.scheduled_now": _View(read.list_scheduled_now, "scheduled now", _WORK),
    "quests.resolved": _View(read.list_resolved_quests, "resolved quests", _RANGE),
    "questlines": _View(read.list_questlines, "questlines", {"questline_id": "questline_id"}),
    "rumors": _View(read.list_rumors, "rumors", {"state": "state"}),
    "repeatables": _View(read.list_repeatable_quests, "repeatables", _WORK),
    "repeatables.due_anchors": _View(
        read.list_due_repeatable_quest_anchors, "occurrences ready to spawn", _WORK
    ),
    "changes": _View(read.list_changes, "changed records", _RANGE),
}
# These list only quests that exist, so they say when recurring work is waiting too.
_UNPROJECTED = ("quests.available", "quests.open", "quests.active")

tool = Tool(
    "review_questlog",
    description=(
        "List work. quests.available is what can be picked up, most urgent first; agenda and "
        "due_soon cover 7 days. Views by time include recurring occurrences that have no id yet: "
        "run_quest takes their repeatableQuestId and occurrenceAt."
    ),
    when_to_use="Use it to decide what to do, or to report.",
    when_not_to_use="Not for finding by words.",
    side_effects="none",
    selector="view",
)


@tool.action(*VIEWS)
def review(
    db: Connection,
    now: datetime,
    *,
    view: Title,
    filters: FilterShape | None = None,
    scope: Scope | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
) -> Envelope:
    chosen, given = VIEWS[view], dict(filters or {})
    options = {"scope": scope, "now": given.pop("now", None) or now}
    takes = chosen.takes | {"include_deleted": "include_deleted"}
    options |= {takes[name]: value for name, value in given.items() if name in takes}
    page = chosen.read(db, limit=limit, offset=cursor, **options)
    ignored = [
        warning("filter_ignored", f"The {view} view has no {camel_case(name)} filter.")
        for name in given
        if name not in takes
    ]
    steps = _waiting(db, options) if view in _UNPROJECTED else []
    summary = f"{chosen.says.capitalize()}: {page.total:,}."
    return list_reply(
        summary, page, partial(_row, ProjectLabels(db, scope)), warnings=ignored, next=steps
    )


def _row(labels: ProjectLabels, item: AnyRecord | Occurrence | Change) -> Json:
    if isinstance(item, Change):
        return labels.row(item.record) | {"change": item.what, "changedAt": item.at}
    return labels.row(item)


def _waiting(db: Connection, options: dict[str, Any]) -> list[Json]:
    due = read.list_due_repeatable_quest_anchors(db, limit=0, **options).total
    message = f"Also due, and not spawned yet: {format_count(due, 'recurring occurrence')}."
    return [suggest("manage_repeatable", message, {"action": "spawn_due"})] if due else []
