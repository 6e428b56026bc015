"""What codex adds to `ghostpaw week`."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from ghostpaw_codex._cli.search_part import build_belief_item
from ghostpaw_codex._entities.beliefs.queries import (
    ACTIVE_SQL,
    get_beliefs,
    latest_version_ids,
    page_of_beliefs,
)
from ghostpaw_codex._entities.guards.guard import list_visible_guards
from ghostpaw_codex._entities.pairs.conflicts import list_conflicts
from ghostpaw_codex._history.file import find_history_file
from ghostpaw_codex._lessons.lesson import Lesson
from ghostpaw_codex._lessons.listing import list_lessons_for_agent
from ghostpaw_codex._views.recall.loaded_lines import find_loaded_beliefs
from ghostpaw_core import clock, notices
from ghostpaw_core.caller import Caller
from ghostpaw_core.clients import Event, list_clients
from ghostpaw_core.errors import InvalidStateError, StorageError
from ghostpaw_core.product.findings import (
    GivenRecords,
    Group,
    Item,
    Sections,
    WeekRequest,
    local_day,
)
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import fetch_rows, uids
from ghostpaw_core.text import format_count

_BELIEF_UIDS_SQL = f"""SELECT b.id, uid, ended_at IS NULL AS is_active
    FROM codex_beliefs b JOIN ghostpaw_uids u ON u.kind = 'belief' AND u.id = b.id
    WHERE {scopes.visible_sql()} ORDER BY created_at, b.id"""
_IS_IMPORTED_SQL = "id IN (SELECT belief_id FROM codex_ties WHERE line NOT NULL)"


def gather_week(
    db: sqlite3.Connection, request: WeekRequest, given: GivenRecords | None
) -> Sections:
    lessons = _list_lessons(db, request.now)
    sections = Sections(
        learned=[_group_new_beliefs(db, request), _group_accepted_lessons(lessons, request)],
        stopped=[_group_stops(db, request)],
        waiting=[
            _group_open_lessons(lessons, request.limit),
            _group_conflicts(db, request),
            _group_unaccepted_guards(db, request.limit),
        ],
    )
    if given:
        rows = fetch_rows(db, _BELIEF_UIDS_SQL, _scope_parameter(db))
        sections.given.append(_group_given(db, rows, given, request))
        sections.never_given.append(_group_never_given(db, rows, given, request))
    return sections


def _scope_parameter(db: sqlite3.Connection) -> dict[str, object]:
    return {"scope": scopes.resolve_for_reading(db, None)}


def _group_new_beliefs(db: sqlite3.Connection, request: WeekRequest) -> Group:
    """Those that still hold. Imported lines come last, as one file may have hundreds."""
    source = f"{ACTIVE_SQL} AND created_at BETWEEN :start AND :now"
    params = _scope_parameter(db) | {"start": clock.to_ms(request.start)}
    order_by = f"{_IS_IMPORTED_SQL}, created_at DESC, id DESC"
    beliefs = page_of_beliefs(db, source, params, order_by, request.limit, 0, request.now)
    authors = uids.authors_of(db, "belief", (belief.id for belief in beliefs))
    items = []
    for belief in beliefs:
        notes = []
        if belief.id in authors:
            notes.append(f"by {authors[belief.id]}")
        items.append(build_belief_item(belief, *notes))
    return Group(kind="belief", title="Beliefs", total=beliefs.total, items=items)


def _list_lessons(db: sqlite3.Connection, now: datetime) -> list[Lesson]:
    if find_history_file(db) is None:
        return []
    try:
        return list_lessons_for_agent(db, None, None, Caller.COMMAND, now)
    except InvalidStateError:
        # History is off here.
        return []
    except StorageError as error:
        notices.add("history_unreadable", f"Lessons aren't included. {error}")
        return []


def _group_accepted_lessons(lessons: Sequence[Lesson], request: WeekRequest) -> Group:
    accepted = [
        lesson
        for lesson in lessons
        if lesson.status == "accepted" and lesson.settled_at and lesson.settled_at >= request.start
    ]
    items = [_build_lesson_item(lesson) for lesson in accepted[: request.limit]]
    return Group(kind="accepted_lesson", title="Accepted lessons", total=len(accepted), items=items)


def _group_open_lessons(lessons: Sequence[Lesson], limit: int) -> Group:
    waiting = [lesson for lesson in lessons if lesson.status == "open"]
    items = [_build_lesson_item(lesson) for lesson in waiting[:limit]]
    command = "ghostpaw-codex lessons"
    return Group(kind="lesson", title="Lessons", total=len(waiting), items=items, command=command)


def _build_lesson_item(lesson: Lesson) -> Item:
    return Item(
        id=lesson.id,
        text=lesson.text,
        notes=[f"from {format_count(lesson.count, 'conversation')}"],
        day=local_day(lesson.settled_at or lesson.last_at),
        project=lesson.scope,
    )


def _group_stops(db: sqlite3.Connection, request: WeekRequest) -> Group:
    """By guard, and under its belief's latest version. A question to the user is a stop too."""
    sql = f"""SELECT belief_id, pattern, count(*), max(happened_at)
        FROM codex_guard_hits JOIN codex_beliefs ON id = belief_id
        WHERE action != 'pass' AND happened_at >= :start AND {scopes.visible_sql()}
        GROUP BY 1, 2 ORDER BY 4"""
    rows = fetch_rows(db, sql, _scope_parameter(db) | {"start": clock.to_ms(request.start)})
    latest_ids = latest_version_ids(db, (row["belief_id"] for row in rows))
    beliefs = get_beliefs(db, latest_ids.values(), request.now)
    by_guard: dict[tuple[int, str], Item] = {}
    for belief_id, pattern, count, last_ms in rows:
        belief = beliefs[latest_ids[belief_id]]
        times = count
        if earlier := by_guard.get((belief.id, pattern)):
            times += earlier.times or 0
        by_guard[belief.id, pattern] = Item(
            id=belief.id,
            text=pattern,
            detail=belief.current_claim,
            times=times,
            day=local_day(clock.from_ms(last_ms)),
            project=belief.scope,
        )
    items = sorted(by_guard.values(), key=lambda item: item.times or 0, reverse=True)
    return Group(kind="guard", title="Guards", total=len(items), items=items[: request.limit])


def _group_conflicts(db: sqlite3.Connection, request: WeekRequest) -> Group:
    conflicts = list_conflicts(db, compare_pending=False, limit=request.limit, now=request.now)
    items = [
        replace(
            build_belief_item(conflict.newer),
            detail=f"against {conflict.older.id}: {conflict.older.current_claim}",
        )
        for conflict in conflicts
    ]
    return Group(kind="conflict", title="Conflicts", total=conflicts.total, items=items)


def _group_unaccepted_guards(db: sqlite3.Connection, limit: int) -> Group:
    visible = list_visible_guards(db, scopes.resolve_for_reading(db, None))
    guards = [guard for guard in visible if not guard.is_accepted]
    items = [
        Item(id=guard.belief_id, text=guard.pattern, detail=guard.claim, project=guard.scope)
        for guard in guards[:limit]
    ]
    command = "ghostpaw-codex guards"
    return Group(kind="guard", title="Guards", total=len(guards), items=items, command=command)


def _group_given(
    db: sqlite3.Connection, rows: Sequence[sqlite3.Row], given: GivenRecords, request: WeekRequest
) -> Group:
    times = given.times_in_period
    times_by_id = {row["id"]: times[row["uid"]] for row in rows if row["uid"] in times}
    ids = sorted(times_by_id, key=times_by_id.__getitem__, reverse=True)[: request.limit]
    items = [
        replace(item, times=times_by_id[belief_id], day=None)
        for belief_id, item in _load_items(db, ids, request.now).items()
    ]
    return Group(kind="belief", title="Beliefs", total=len(times_by_id), items=items)


def _group_never_given(
    db: sqlite3.Connection, rows: Sequence[sqlite3.Row], given: GivenRecords, request: WeekRequest
) -> Group:
    """The oldest first. The files are read too, for lines imported since the last brief."""
    loaded_ids: set[int] = set()
    for client in list_clients():
        if client.name in given.clients:
            loaded_ids.update(find_loaded_beliefs(db, Event("start", client)))
    used_uids = given.ever_given | given.loaded_by_client
    ids = [
        row["id"]
        for row in rows
        if row["is_active"] and row["uid"] not in used_uids and row["id"] not in loaded_ids
    ]
    items = list(_load_items(db, ids[: request.limit], request.now).values())
    return Group(kind="belief", title="Beliefs", total=len(ids), items=items)


def _load_items(db: sqlite3.Connection, ids: Sequence[int], now: datetime) -> dict[int, Item]:
    """In the order of `ids`."""
    beliefs = get_beliefs(db, ids, now)
    items = {}
    for belief in filter(None, map(beliefs.get, ids)):
        notes = []
        if not belief.is_active:
            notes.append(f"now {belief.status}")
        items[belief.id] = build_belief_item(belief, *notes)
    return items
