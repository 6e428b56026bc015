"""The filters and the window that every list takes."""

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, TypeVar

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_questlog._records import days, derived, fields
from ghostpaw_questlog._records.loading import load_quests
from ghostpaw_questlog._records.results import Quest
from ghostpaw_questlog._records.tables import QUESTLINES, QUESTS, Table, instant
from ghostpaw_questlog._records.tag_links import LINKS, by_tag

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
        days.add_functions(db)
        if questline_id is not None:
            QUESTLINES.fetch(db, questline_id, hidden=True)
        self.db, self.limit, self.offset, self.now = db, limit, offset, instant(now)
        self._include_deleted = include_deleted
        self._tags = by_tag(tag_names)
        self.params: dict[str, Any] = {
            "now": self.now,
            "scope": scopes.for_reading(db, scope),
            "questline_id": questline_id,
            "assignee": fields.checked("assignee", assignee),
            "tags": storage.json_list(self._tags),
        }

    def where(self, table: Table) -> str:
        """The condition on a row `q`. A filter that the table has no column for matches none."""
        tests = [] if self._include_deleted else ["q.deleted_at IS NULL"]
        if self.params["scope"] is not None:
            tests.append(scopes.visible_sql("q.scope"))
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

    def _tagged(self, links: str, owner: str) -> str:
        having = f"GROUP BY {owner} HAVING count(*) = {len(self._tags)}" * (len(self._tags) > 1)
        return f"q.id IN (SELECT {owner} FROM {links} WHERE tag {storage.among(':tags')} {having})"
