"""The pages that list work: the board, the agenda, each view, and search."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.records.paging import Page
from ghostpaw_core.web import Visit
from ghostpaw_questlog import read
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._views import hidden_records
from ghostpaw_questlog._views.missed_slots import is_slot_missed
from ghostpaw_questlog._web.site import HIGHLIGHT, site

_ROWS_PER_SECTION = 8
_ROWS_PER_ASIDE = 4
_ROWS_PER_DAY = 12
_HELD_ON_HOME = 8
_WEEK = timedelta(days=7)


class _View(NamedTuple):
    label: str
    read: Callable[..., Page[Any]]
    meaning: str


_VIEWS = {
    "active": _View("Active", read.list_active_quests, "Open or in progress."),
    "available": _View(
        "Available",
        partial(read.list_available_quests, include_started=False),
        "Ready to be picked up, the most urgent first.",
    ),
    "in_progress": _View("In progress", read.list_in_progress_quests, "Started and unresolved."),
    "open": _View("Not started", read.list_open_quests, "Open, whether available or not."),
    "blocked": _View("Blocked", read.list_blocked_quests, "Waiting for another quest."),
    "deferred": _View("Deferred", read.list_deferred_quests, "Not available until a later time."),
    "overdue": _View("Overdue", read.list_overdue_quests, "Past their due time."),
    "due_soon": _View("Due soon", read.list_due_soon_quests, "Due within seven days."),
    "scheduled_now": _View("Now", read.list_scheduled_now, "Scheduled for this very moment."),
    "missed_scheduled": _View(
        "Missed", read.list_missed_scheduled_quests, "Their schedule passed without a start."
    ),
    "resolved": _View("Resolved", read.list_resolved_quests, "Done or abandoned, latest first."),
    "hidden": _View("Hidden", read.list_hidden_quests, "Each can be restored."),
}


@site.page("/", "board.html")
def board(visit: Visit) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    return {
        "overview": read.get_overview(db, limit=_ROWS_PER_SECTION, now=now),
        "overdue": read.list_overdue_quests(db, limit=_ROWS_PER_SECTION, now=now),
        "blocked": read.list_blocked_quests(db, stuck_first=True, limit=_ROWS_PER_SECTION, now=now),
        "deferred": read.list_deferred_quests(db, limit=0, now=now).total,
        "resolved": read.list_resolved_quests(db, limit=_ROWS_PER_ASIDE, now=now),
        "questlines": read.list_questlines(db, only_live=True, limit=_ROWS_PER_ASIDE, now=now),
    }


@site.panel("working", "held_quests.html")
def held_quests(visit: Visit) -> dict[str, Any]:
    return {"held": read.list_in_progress_quests(visit.db, limit=_HELD_ON_HOME, now=visit.now)}


@site.page("/agenda", "agenda.html")
def week(visit: Visit) -> dict[str, Any]:
    first = _parse_day(visit, visit.param("from"))
    days = (first + timedelta(days=later) for later in range(_WEEK.days))
    return {
        "days": {
            day: read.list_agenda(visit.db, day, day, limit=_ROWS_PER_DAY, now=visit.now)
            for day in days
        },
        "earlier": f"/agenda?from={first - _WEEK}",
        "later": f"/agenda?from={first + _WEEK}",
    }


@site.page("/agenda/{day_text}", "agenda.html")
def one_day(visit: Visit, day_text: str) -> dict[str, Any]:
    day = _parse_day(visit, day_text)
    return {
        "days": {day: read.list_agenda(visit.db, day, day, now=visit.now, **visit.window())},
        "earlier": f"/agenda/{day - timedelta(days=1)}",
        "later": f"/agenda/{day + timedelta(days=1)}",
    }


@site.page("/quests", "quests.html")
def quests(visit: Visit) -> dict[str, Any]:
    view = _VIEWS[limits.choice(visit.param("view") or "active", "view", _VIEWS)]
    tag = visit.param("tag")
    page = view.read(
        visit.db,
        tag_names=[tag] if tag else [],
        assignee=visit.param("assignee"),
        now=visit.now,
        **visit.window(),
    )
    labels = {name: choice.label for name, choice in _VIEWS.items()}
    return {"quests": page, "view": view, "views": labels}


@site.page("/search", "search.html")
def search(visit: Visit) -> dict[str, Any]:
    query = visit.param("q")
    if not query:
        return {"hits": Page()}
    hits = read.search_questlog(
        visit.db,
        query,
        highlight=HIGHLIGHT,
        partial=True,
        word_starts=True,
        include_deleted=visit.param("show") == "hidden",
        now=visit.now,
        **visit.window(),
    )
    quest_ids = [hit.id for hit in hits if hit.kind == "quest"]
    found_quests = load_quests(visit.db, quest_ids, clock.to_ms(visit.now))
    missed_ids = {quest.id for quest in found_quests if is_slot_missed(quest, visit.now)}
    return {"hits": hits, "missed_ids": missed_ids}


@site.page("/questlines", "questlines.html")
def questlines(visit: Visit) -> dict[str, Any]:
    if visit.param("show") == "hidden":
        hidden = hidden_records.list_hidden_questlines(visit.db, now=visit.now, **visit.window())
        return {"questlines": hidden, "shows_hidden": True}
    page = read.list_questlines(visit.db, now=visit.now, **visit.window())
    list_blocked = partial(
        read.list_blocked_quests, visit.db, stuck_first=True, limit=2, scope="all", now=visit.now
    )
    return {
        "questlines": page,
        "shows_hidden": False,
        "blocked": {line.id: list_blocked(questline_id=line.id) for line in page},
    }


@site.page("/repeatables", "repeatables.html")
def repeatables(visit: Visit) -> dict[str, Any]:
    if visit.param("show") == "hidden":
        hidden = hidden_records.list_hidden_repeatables(visit.db, now=visit.now, **visit.window())
        return {"repeatables": hidden, "shows_hidden": True}
    page = read.list_repeatable_quests(visit.db, now=visit.now, **visit.window())
    return {"repeatables": page, "shows_hidden": False}


@site.page("/rumors", "rumors.html")
def rumors(visit: Visit) -> dict[str, Any]:
    state: Any = visit.param("state") or "open"
    if state == "hidden":
        hidden = hidden_records.list_hidden_rumors(visit.db, now=visit.now, **visit.window())
        return {"rumors": hidden, "shows_hidden": True}
    page = read.list_rumors(visit.db, state=state, now=visit.now, **visit.window())
    return {"rumors": page, "shows_hidden": False}


def _parse_day(visit: Visit, day_text: str | None) -> date:
    """The local day that the text names. Without a text, today."""
    when: date = visit.now
    if day_text:
        when = clock.parse(day_text, "The day")
    if isinstance(when, datetime):
        return clock.to_local(when).date()
    return when
