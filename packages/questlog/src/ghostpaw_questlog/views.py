"""Lists of records. SQL filters, sorts, counts and pages; only a page's rows become records."""

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, TypeVar, Unpack, get_args

from ghostpaw_core import limits, storage
from ghostpaw_core import scope as scopes
from ghostpaw_core.paging import Page, check_window
from ghostpaw_questlog import derived, fields
from ghostpaw_questlog.inputs import Filters, ListOptions
from ghostpaw_questlog.loading import load_questlines, load_quests, load_rumors
from ghostpaw_questlog.records import Quest, Questline, RepeatableQuest, Rumor, RumorState
from ghostpaw_questlog.series import Series, load_repeatables
from ghostpaw_questlog.store import QUESTLINES, QUESTS, REPEATABLES, RUMORS, Table, instant
from ghostpaw_questlog.tag_names import LINKS, by_tag

R = TypeVar("R")


class Selection:
    """A list's filters and window, checked, and ready to be applied to any of the tables."""

    def __init__(
        self,
        db: sqlite3.Connection,
        *,
        questline_id: int | None = None,
        tag_names: Iterable[str] = (),
        assignee: str | None = None,
        include_deleted: bool = False,
        scope: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        now: datetime | None = None,
    ) -> None:
        check_window(limit, offset)
        if questline_id is not None:
            QUESTLINES.fetch(db, questline_id, hidden=True)
        self.db, self.limit, self.offset, self.now = db, limit, offset, instant(now)
        self._include_deleted = include_deleted
        self._tags = by_tag(tag_names)
        self.params: dict[str, Any] = {
            "now": self.now,
            "scope": scopes.for_reading(scope),
            "questline_id": questline_id,
            "assignee": fields.checked("assignee", assignee),
            "tags": storage.json_list(self._tags),
        }

    def where(self, table: Table) -> str:
        """The condition on a row `q`. A filter that the table has no column for matches none."""
        tests = [] if self._include_deleted else ["q.deleted_at IS NULL"]
        if self.params["scope"] is not None:
            tests.append(scopes.visible("q.scope"))
        work = table in LINKS
        if self.params["questline_id"] is not None:
            column = "q.questline_id" if work else "q.id" if table is QUESTLINES else "NULL"
            tests.append(f"{column} = :questline_id")
        if self.params["assignee"] is not None:
            tests.append("q.assignee = :assignee" if work else "FALSE")
        if self._tags:
            tests.append(self._tagged(*LINKS[table]) if work else "FALSE")
        return " AND ".join(tests) or "TRUE"

    def page(
        self,
        table: Table,
        load: Callable[[sqlite3.Connection, Iterable[int], int], list[R]],
        condition: str,
        order_by: str,
        **params: Any,
    ) -> Page[R]:
        source = derived.QUESTS_IN_LINES if table is QUESTS else f"{table.name} q"
        with storage.snapshot(self.db):
            found = storage.page(
                self.db,
                "q.id",
                f"{source} WHERE {self.where(table)} AND {condition}",
                self.params | params,
                order_by=f"{order_by}, q.id",
                limit=self.limit,
                offset=self.offset,
            )
            records = load(self.db, (row[0] for row in found), self.now)
        return Page(records, found.total, self.offset)

    def quests(self, condition: str, order_by: str, **params: Any) -> Page[Quest]:
        return self.page(QUESTS, load_quests, condition, order_by, **params)

    @cached_property
    def series(self) -> list[Series]:
        """The running repeatables that pass the filters, as they were when first asked for."""
        sql = f"""SELECT * FROM questlog_repeatables q WHERE {self.where(REPEATABLES)}
            AND archived_at IS NULL AND deleted_at IS NULL ORDER BY id"""
        return [Series(self.db, row, self.now) for row in storage.rows(self.db, sql, self.params)]

    def _tagged(self, links: str, owner: str) -> str:
        having = f"GROUP BY {owner} HAVING count(*) = {len(self._tags)}" * (len(self._tags) > 1)
        return f"q.id IN (SELECT {owner} FROM {links} WHERE tag {storage.among(':tags')} {having})"


def list_open_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that haven't started: overdue ones first, then by priority and due time."""
    return Selection(db, **filters).quests(derived.OPEN, derived.PRESSURE)


def list_active_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests that are open or in progress: overdue ones first, then by priority and due time."""
    return Selection(db, **filters).quests(derived.ACTIVE, derived.PRESSURE)


def list_blocked_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Unresolved quests that wait for a prerequisite. Each names its blockers."""
    condition = f"q.resolved_at IS NULL AND q.id IN {derived.BLOCKED_IDS}"
    return Selection(db, **filters).quests(condition, derived.PRESSURE)


def list_deferred_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Unresolved quests whose `not_before_at` is still ahead, soonest first."""
    condition = f"{derived.ACTIVE} AND {derived.DEFERRED}"
    return Selection(db, **filters).quests(condition, "q.not_before_at")


def list_in_progress_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Started quests, the longest held first."""
    return Selection(db, **filters).quests("q.state = 'in_progress'", "q.started_at")


def list_missed_scheduled_quests(db: sqlite3.Connection, **filters: Unpack[Filters]) -> Page[Quest]:
    """Quests whose schedule passed without a start, oldest first."""
    condition = f"{derived.OPEN} AND {derived.SCHEDULE_END} < :now"
    return Selection(db, **filters).quests(condition, "q.scheduled_start_at")


def list_resolved_quests(
    db: sqlite3.Connection,
    *,
    start: fields.When | None = None,
    end: fields.When | None = None,
    **filters: Unpack[Filters],
) -> Page[Quest]:
    """Done and abandoned quests, latest first; if given, from `start` through `end`."""
    condition = "q.resolved_at BETWEEN :first AND :last"
    first, last = fields.span(start, end)
    return Selection(db, **filters).quests(condition, "q.resolved_at DESC", first=first, last=last)


def list_dependent_quests(
    db: sqlite3.Connection, quest_id: int, **filters: Unpack[Filters]
) -> Page[Quest]:
    """The unresolved quests that have this one as a prerequisite."""
    QUESTS.fetch(db, quest_id, hidden=True)
    condition = """q.resolved_at IS NULL
        AND q.id IN (SELECT to_quest_id FROM questlog_unlocks WHERE from_quest_id = :quest_id)"""
    return Selection(db, **filters).quests(condition, derived.BLOCKED, quest_id=quest_id)


def list_rumors(
    db: sqlite3.Connection,
    *,
    state: RumorState | Literal["all"] = "all",
    **options: Unpack[ListOptions],
) -> Page[Rumor]:
    """Rumors: open ones first, and the newest first within that."""
    state = limits.choice(state, "state", (*get_args(RumorState), "all"))
    condition = f":state IN ('all', {derived.RUMOR_STATE})"
    order_by = "coalesce(q.settled_at, q.dismissed_at) IS NOT NULL, q.id DESC"
    return Selection(db, **options).page(RUMORS, load_rumors, condition, order_by, state=state)


def list_questlines(
    db: sqlite3.Connection, *, questline_id: int | None = None, **options: Unpack[ListOptions]
) -> Page[Questline]:
    """Questlines with their progress: archived ones last, otherwise by due time."""
    order_by = "q.archived_at IS NOT NULL, q.due_at NULLS LAST"
    among = Selection(db, questline_id=questline_id, **options)
    return among.page(QUESTLINES, load_questlines, "TRUE", order_by)


def list_repeatable_quests(
    db: sqlite3.Connection, **filters: Unpack[Filters]
) -> Page[RepeatableQuest]:
    """Repeatables with their next times, archived ones last."""
    order_by = "q.archived_at IS NOT NULL"
    return Selection(db, **filters).page(REPEATABLES, load_repeatables, "TRUE", order_by)
