"""What a product tells the pages about sharing its records."""

import sqlite3
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer import Transfer


class Holding(NamedTuple):
    """That somebody works on a record. `identity` differs for another holder of the same name."""

    sentence: str
    identity: object


class ToolCall(NamedTuple):
    tool: str
    input: Json


class RecordKind(NamedTuple):
    noun: str
    # The address of a record's page, up to its id.
    path: str
    title_column: str


class RecordName(NamedTuple):
    kind: str
    id: int


def _list_nothing(db: sqlite3.Connection, record: RecordName) -> list[Any]:
    return []


@dataclass(frozen=True, kw_only=True)
class SharingTerms:
    # The one that the product's sync uses.
    transfer: Transfer
    # The kinds of record that have a page.
    kinds: Mapping[str, RecordKind]
    # The call for the action "share" or "unshare".
    make_privacy_call: Callable[[RecordName, str], ToolCall]
    # The call that moves a record to a project.
    make_move_call: Callable[[RecordName, str], ToolCall]
    # What happens to teammates' copies of a record that leaves.
    after_leaving: str
    # For a product whose places hold named records: which records those cover.
    coverage: str = ""
    # For such a product: the names that a place needs, to get the record.
    list_place_names: Callable[[sqlite3.Connection, RecordName], list[str]] = _list_nothing
    # The private records from which a record has its privacy.
    find_privacy_sources: Callable[[sqlite3.Connection, RecordName], list[RecordName]] = (
        _list_nothing
    )
    # A sentence on each worker whom a change would interrupt. Such a call then needs `force`.
    describe_holders: Callable[[sqlite3.Connection, RecordName], list[Holding]] = _list_nothing
    # What to call a kind of part, or a column, where its own name says too little.
    labels: Mapping[str, str] = field(default_factory=dict)
    # By kind of part that people know by a number other than its id, the column of that.
    number_columns: Mapping[str, str] = field(default_factory=dict)
    # The columns that mean nothing to a person. The preview mentions them as bookkeeping.
    bookkeeping_columns: Set[str] = frozenset()
    # The columns that hold yes or no.
    flag_columns: Set[str] = frozenset()

    def noun(self, kind: str) -> str:
        if kind in self.kinds:
            return self.kinds[kind].noun
        return self.label(kind)

    def label(self, name: str) -> str:
        return self.labels.get(name, name.removesuffix("_id").replace("_", " "))

    def path(self, record: RecordName) -> str:
        return f"{self.kinds[record.kind].path}/{record.id}"
