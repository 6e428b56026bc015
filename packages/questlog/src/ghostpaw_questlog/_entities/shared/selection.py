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
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    QUESTS,
    REPEATABLES,
    RecordTable,
)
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
        self.db = db
        self.limit = limit
        self.offset = offset
        self.now = now_ms(now)
        self._include_deleted = include_deleted
        self._tags = names_by_tag(tag_names)
        self.params: dict[str, Any] = {
            "now": self.now,
            "scope": scopes.resolve_for_reading(db, scope),
            "questline_id": questline_id,
            "assignee": check_optional_name(assignee, "assignee"),
            "tags": storage.json_list(self._tags),
        }

    def where(self, table: RecordTable) -> str:
        """The condition on a row `q`. A filter that the table has no column for matches none."""
        conditions = []
        if not self._include_deleted:
            conditions.append("q.deleted_at IS NULL")
        if self.params["scope"] is not None:
            conditions.append(scopes.visible_sql("q.scope"))
        if self.params["questline_id"] is not None:
            conditions.append(_questline_condition(table))
        if self.params["assignee"] is not None:
            conditions.append(_assignee_condition(table))
        if self._tags:
            conditions.append(_tags_condition(table, len(self._tags)))
        return " AND ".join(conditions) or "TRUE"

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
            id_rows = storage.fetch_page(
                self.db,
                "q.id",
                f"{source} WHERE {self.where(table)} AND {condition}",
                self.params | params,
                order_by=f"{order_by}, q.id",
                limit=self.limit,
                offset=self.offset,
            )
            records = load(self.db, (row[0] for row in id_rows), self.now)
        return Page(records, id_rows.total, self.offset)


def _questline_condition(table: RecordTable) -> str:
    if table in (QUESTS, REPEATABLES):
        return "q.questline_id = :questline_id"
    if table is QUESTLINES:
        return "q.id = :questline_id"
    return "FALSE"


def _assignee_condition(table: RecordTable) -> str:
    if table in (QUESTS, REPEATABLES):
        return "q.assignee = :assignee"
    return "FALSE"


def _tags_condition(table: RecordTable, tag_count: int) -> str:
    """The row has every tag of `:tags`."""
    if table not in TAG_TABLES:
        return "FALSE"
    tag_table, owner_column = TAG_TABLES[table]
    owners = f"SELECT {owner_column} FROM {tag_table} WHERE tag {storage.in_json_list(':tags')}"
    if tag_count > 1:
        owners += f" GROUP BY {owner_column} HAVING count(*) = {tag_count}"
    return f"q.id IN ({owners})"
