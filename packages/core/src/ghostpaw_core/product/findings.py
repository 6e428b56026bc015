"""What a product adds to `ghostpaw search` and `ghostpaw week`, and to another product's search."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple, TypeVar

from ghostpaw_core import clock
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Item:
    """One record. `detail` is a second text, such as an outcome, and `notes` are a few words each.

    `project` is None for a global record. A product gives the stored scope.
    """

    id: int | None
    text: str
    detail: str | None = None
    notes: Sequence[str] = ()
    day: date | None = None
    project: str | None = None
    times: int | None = None


@dataclass(frozen=True, kw_only=True)
class Group:
    """The first of `total` records of one kind. `command` shows more of them, or settles them."""

    kind: str
    title: str
    total: int
    items: Sequence[Item]
    command: str | None = None


class WeekRequest(NamedTuple):
    """From the start of the local day `since` until `now`, with `limit` items in each group."""

    since: date
    now: datetime
    limit: int
    # Whether to list what agents were given, and what never. That reads every record's key.
    with_given: bool = True

    @property
    def start(self) -> datetime:
        return clock.start_of(self.since)


class GivenRecords(NamedTuple):
    """What the journal knows of the reader's project. All but `clients` are by a record's uid."""

    times_in_period: Mapping[int, int]
    ever_given: frozenset[int]
    loaded_by_client: frozenset[int]
    clients: frozenset[str]


@dataclass(kw_only=True)
class Sections:
    learned: list[Group] = field(default_factory=list)
    finished: list[Group] = field(default_factory=list)
    stopped: list[Group] = field(default_factory=list)
    teammates: list[Group] = field(default_factory=list)
    waiting: list[Group] = field(default_factory=list)
    given: list[Group] = field(default_factory=list)
    never_given: list[Group] = field(default_factory=list)


class PossibleAnswer(NamedTuple):
    """A record with a share of a question's words, and the call that shows it whole."""

    label: str
    title: str
    text: str
    word_share: float
    tool: str
    arguments: Mapping[str, Any]


# Each reads the current project. The second argument of a search is its query, the third its limit.
SearchPart = Callable[[sqlite3.Connection, str, int, datetime], Sequence[Group]]
# Its last argument is None where that isn't wanted, or no brief or hook has been counted.
WeekPart = Callable[[sqlite3.Connection, WeekRequest, GivenRecords | None], Sections]
# Takes a question and a scope, and gives the likeliest first.
FindAnswers = Callable[[sqlite3.Connection, str, str | None], Sequence[PossibleAnswer]]


def local_day(moment: datetime | None) -> date | None:
    if moment is None:
        return None
    return clock.to_local(moment).date()


def select_visible(
    db: sqlite3.Connection, rows: Iterable[T], project_of: Callable[[T], str | None]
) -> list[T]:
    """The rows that are global or the current project's, also under an earlier name of it."""
    reader = scopes.resolve_for_reading(db, None)
    if reader is None:
        return list(rows)
    own_names = set(reader.splitlines())
    rows = list(rows)
    visible_names = set()
    for name in {project_of(row) for row in rows}:
        project = registry.find_project(db, name or "")
        if not name or name in own_names or (project and project["scope"] in own_names):
            visible_names.add(name)
    return [row for row in rows if project_of(row) in visible_names]
