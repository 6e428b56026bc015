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
    read: Callable[..., Page[Any]]
    label: str
    # The filters that apply besides `include_deleted`, each with its parameter of `read`.
    parameters: dict[str, str]


_WORK_FILTERS = {name: name for name in ("questline_id", "tag_names", "assignee")}
_RANGE_FILTERS = _WORK_FILTERS | {"from_": "start", "to": "end"}


def _list_agenda(db: Connection, day_at: When | None = None, **filters: Any) -> Page[Any]:
    if day_at is not None:
        day = day_at
        if isinstance(day, datetime):
            day = clock.to_local(day).date()
        filters = {"start": day, "end": day} | filters
    return read.list_agenda(db, **filters)


def _list_due_soon(
    db: Connection, now: datetime, end: When | None = None, **filters: Any
) -> Page[Any]:
    if end is not None:
        filters["within"] = max(clock.end_of(end) - now, timedelta(0))
    return read.list_due_soon_quests(db, now=now, **filters)


VIEWS = {
    "agenda": _View(_list_agenda, "on the agenda", _RANGE_FILTERS | {"day_at": "day_at"}),
    "quests.available": _View(
        partial(read.list_available_quests, include_started=False),
        "available quests",
        _WORK_FILTERS,
    ),
    "quests.open": _View(read.list_open_quests, "open quests", _WORK_FILTERS),
    "quests.active": _View(read.list_active_quests, "active quests", _WORK_FILTERS),
    "quests.in_progress": _View(read.list_in_progress_quests, "quests in progress", _WORK_FILTERS),
    "quests.blocked": _View(read.list_blocked_quests, "blocked quests", _WORK_FILTERS),
    "quests.deferred": _View(read.list_deferred_quests, "deferred quests", _WORK_FILTERS),
    "quests.overdue": _View(read.list_overdue_quests, "overdue", _WORK_FILTERS),
    "quests.due_soon": _View(_list_due_soon, "due soon", _WORK_FILTERS | {"to": "end"}),
    "quests.missed_scheduled": _View(
        read.list_missed_scheduled_quests, "quests past their schedule", _WORK_FILTERS
    ),
    "quests.scheduled_for_day": _View(
        read.list_scheduled_for_day, "scheduled that day", _WORK_FILTERS | {"day_at": "day_at"}
    ),
    "quests.scheduled_now": _View(read.list_scheduled_now, "scheduled now", _WORK_FILTERS),
    "quests.resolved": _View(read.list_resolved_quests, "resolved quests", _RANGE_FILTERS),
    "questlines": _View(read.list_questlines, "questlines", {"questline_id": "questline_id"}),
    "rumors": _View(read.list_rumors, "rumors", {"state": "state"}),
    "repeatables": _View(read.list_repeatable_quests, "repeatables", _WORK_FILTERS),
    "repeatables.due_anchors": _View(
        read.list_due_repeatable_quest_anchors, "occurrences ready to spawn", _WORK_FILTERS
    ),
    "changes": _View(read.list_changes, "changed records", _RANGE_FILTERS),
}
# These list only quests that exist, so they say when recurring work is waiting too.
_VIEWS_WITHOUT_OCCURRENCES = ("quests.available", "quests.open", "quests.active")

tool = Tool(
    "review_questlog",
    description=(
        "List work. quests.available is what can be picked up, most urgent first; agenda and "
        "due_soon cover 7 days. Views by time include occurrences without an id: "
        "run_quest takes their repeatableQuestId and occurrenceAt."
    ),
    when_to_use="Use it to choose work, or to report.",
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
    definition = VIEWS[view]
    filter_values = dict(filters or {})
    options = {"scope": scope, "now": filter_values.pop("now", None) or now}
    parameters = definition.parameters | {"include_deleted": "include_deleted"}
    warnings = []
    for name, value in filter_values.items():
        if name in parameters:
            options[parameters[name]] = value
        else:
            message = f"The {view} view has no {camel_case(name)} filter."
            warnings.append(warning("filter_ignored", message))
    page = definition.read(db, limit=limit, offset=cursor, **options)

    steps = []
    if view in _VIEWS_WITHOUT_OCCURRENCES:
        steps = _suggest_spawning(db, options)
    summary = f"{definition.label.capitalize()}: {page.total:,}."
    to_row = partial(_item_row, ProjectLabels(db, scope))
    return list_reply(summary, page, to_row, warnings=warnings, next=steps)


def _item_row(labels: ProjectLabels, item: AnyRecord | Occurrence | Change) -> Json:
    if isinstance(item, Change):
        return labels.row(item.record) | {"change": item.what, "changedAt": item.at}
    return labels.row(item)


def _suggest_spawning(db: Connection, options: dict[str, Any]) -> list[Json]:
    due_count = read.list_due_repeatable_quest_anchors(db, limit=0, **options).total
    if not due_count:
        return []
    message = f"Also due, and not spawned yet: {format_count(due_count, 'recurring occurrence')}."
    return [suggest("manage_repeatable", message, {"action": "spawn_due"})]
