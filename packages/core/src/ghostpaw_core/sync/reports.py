"""What sync's functions return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ghostpaw_core.merge.rules import Clash

Via = Literal["folder", "git", "remote"]
# "left": it was moved out of the project. "moved": this copy shares its new project too.
RecordChange = Literal["changed", "erased", "left", "moved"]


@dataclass(frozen=True, kw_only=True)
class Copy:
    """Another copy that publishes at a place, as it was last read."""

    name: str
    author: str | None
    published_at: datetime | None
    problem: str | None


@dataclass(frozen=True, kw_only=True)
class LeavingRecord:
    """The texts that a sync would publish of a record and its parts, as they would go."""

    kind: str
    id: int
    texts: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where copies meet. It holds the project `scope`, or with none, all.

    With `names`, it holds those souls, and only that project's observations of them.
    `copy` is this file's name there. `leaving` counts what a sync publishes, by kind. While there
    is a `question`, nothing is sent. `conflict_copies` are files that a file service has made.
    Only a dry run of `add_place` fills `leaving_texts`.
    """

    name: str
    via: Via
    address: str
    scope: str | None
    names: tuple[str, ...]
    auto: bool
    author: str
    copy: str
    synced_at: datetime | None
    problem: str | None
    has_unsent_changes: bool
    leaving: Mapping[str, int]
    copies: tuple[Copy, ...]
    question: str | None = None
    conflict_copies: tuple[str, ...] = ()
    leaving_texts: tuple[LeavingRecord, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ChangedRecord:
    """A record that was here before, and that a teammate's file has changed.

    `author` has published that file. The `title` is masked, and an erased record has none.
    """

    kind: str
    id: int
    key: str | None
    change: RecordChange
    author: str
    title: str | None


@dataclass(kw_only=True)
class SyncReport:
    """One place's sync. Counts are by kind. With a `problem`, it stopped, and nothing was lost.

    `skipped` has the cause for each copy that couldn't be read, and `held_back` the kind and id
    of each record that goes without a secret that it holds. With `needs_confirmation`, the
    `problem` is a question for the user. Then, and in a dry run, `leaving` has the texts that
    would be sent. A place of souls that `lacks_project` syncs no observations.
    """

    place: str
    dry_run: bool
    added: dict[str, int] = field(default_factory=dict)
    changed: dict[str, int] = field(default_factory=dict)
    erased: dict[str, int] = field(default_factory=dict)
    sent: dict[str, int] = field(default_factory=dict)
    changed_records: list[ChangedRecord] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    held_back: list[tuple[str, int]] = field(default_factory=list)
    problem: str | None = None
    needs_confirmation: bool = False
    lacks_project: bool = False
    leaving: list[LeavingRecord] = field(default_factory=list)
    conflict_copies: list[str] = field(default_factory=list)
