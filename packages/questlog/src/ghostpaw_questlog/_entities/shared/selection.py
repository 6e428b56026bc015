"""The filters and the window that every list takes."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, TypedDict, TypeVar

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page, check_window
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.checks import check_optional_name
from ghostpaw_questlog._entities.shared.record_table import QUESTLINES, RecordTable
from ghostpaw_questlog._entities.shared.tags import TAG_TABLES, names_by_tag
from ghostpaw_questlog._entities.shared.times import now_ms

R = TypeVar("R")


class ListOptions(TypedDict, total=False):
    """Without `limit`, a list has every row."""

    include_deleted: bool
    scope: str | None
    limit: int | None
    offset: int
    now: datetime | None


class Filters(ListOptions, total=False):
    """A row must have all of `tag_names`."""

    questline_id: int | None
    tag_names: Sequence[str]
    assignee: str | None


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
        days.add_sql_functions(db)
        if questline_id is not None:
            QUESTLINES.fetch(db, questline_id, hidden=True)
        self.db, self.limit, self.offset, self.now = db, limit, offset, now_ms(now)
        self._include_deleted = include_deleted
        self._tags = names_by_tag(tag_names)
        self.params: dict[str, Any] = {
            "now": self.now,
            "scope": scopes.for_reading(db, scope),
            "questline_id": questline_id,
            "assignee": check_optional_name(assignee, "assignee"),
            "tags": storage.json_list(self._tags),
        }

    def where(self, table: RecordTable) -> str:
        """The condition on a row `q`. A filter that the table has no column for matches none."""
        tests = [] if self._include_deleted else ["q.deleted_at IS NULL"]
        if self.params["scope"] is not None:
            tests.append(scopes.visible_sql("q.scope"))
        work = table in TAG_TABLES
        if self.params["questline_id"] is not None:
            column = "q.questline_id" if work else "q.id" if table is QUESTLINES else "NULL"
            tests.append(f"{column} = :questline_id")
        if self.params["assignee"] is not None:
            tests.append("q.assignee = :assignee" if work else "FALSE")
        if self._tags:
            tests.append(self._tagged(*TAG_TABLES[table]) if work else "FALSE")
        return " AND ".join(tests) or "TRUE"

    def page(
        self,
        table: RecordTable,
        load: Callable[[sqlite3.Connection, Iterable[int], int], list[R]],
        condition: str,
        order_by: str,
        source: str | None = None,
        **params: Any,
    ) -> Page[R]:
        """One window of records. `source` is the SQL that joins `q` to other tables, if any."""
        source = source or f"{table.name} q"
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

    def _tagged(self, links: str, owner: str) -> str:
        having = f"GROUP BY {owner} HAVING count(*) = {len(self._tags)}" * (len(self._tags) > 1)
        return f"q.id IN (SELECT {owner} FROM {links} WHERE tag {storage.among(':tags')} {having})"
