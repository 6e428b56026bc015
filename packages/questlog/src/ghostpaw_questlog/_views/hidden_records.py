"""The hidden records of the kinds that have no list of their own for that."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import TypeVar, Unpack

from ghostpaw_core.records.paging import Page
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.questlines.questline_reads import load_questlines
from ghostpaw_questlog._entities.repeatables.repeatable import RepeatableQuest
from ghostpaw_questlog._entities.repeatables.repeatable_reads import load_repeatables
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.rumors.rumor_reads import load_rumors
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTLINES,
    REPEATABLES,
    RUMORS,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.selection import ListOptions, Selection

R = TypeVar("R")


def list_hidden_questlines(
    db: sqlite3.Connection, **options: Unpack[ListOptions]
) -> Page[Questline]:
    return _page_of_hidden(db, QUESTLINES, load_questlines, options)


def list_hidden_repeatables(
    db: sqlite3.Connection, **options: Unpack[ListOptions]
) -> Page[RepeatableQuest]:
    return _page_of_hidden(db, REPEATABLES, load_repeatables, options)


def list_hidden_rumors(db: sqlite3.Connection, **options: Unpack[ListOptions]) -> Page[Rumor]:
    return _page_of_hidden(db, RUMORS, load_rumors, options)


def _page_of_hidden(
    db: sqlite3.Connection,
    table: RecordTable,
    load: Callable[[sqlite3.Connection, Iterable[int], int], list[R]],
    options: ListOptions,
) -> Page[R]:
    """The last one hidden comes first."""
    options["include_deleted"] = True
    selection = Selection(db, **options)
    return selection.page(table, load, "q.deleted_at IS NOT NULL", "q.deleted_at DESC")
