"""The lesson's record."""

from datetime import datetime
from typing import Literal, NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_core.records.frozen import record

LessonStatus = Literal["open", "accepted", "dropped"]


@record
class Quote:
    """Words of one turn of history. `conversation` is the client's id.

    `is_typed` marks a proposal's quote that the person typed.
    """

    turn_id: int
    conversation: str
    at: datetime
    text: str
    is_typed: bool = False


@record
class Fix:
    """One case of a fix, and its counts. `guard` has the leading words for a belief's `before`.

    `failed_before` and `failed_since` count all such failures in history, around `acted_at`: when
    the fix was accepted, or else first told. `told` counts the hook's answers with it, and
    `stopped` the stops by its belief's guards. If it `works_again`, the failing command has
    succeeded since it last failed.
    """

    failed: str
    error: str
    worked: str
    guard: str | None
    works_again: bool
    acted_at: datetime | None
    failed_before: int
    told: int
    stopped: int
    failed_since: int


@record
class Lesson:
    """Something that history suggests keeping. It is a belief only once it is accepted.

    `count` is the number of conversations that show it, from `first_at` to `last_at`. `quotes` has
    a few of them: typed ones first, and then the latest. `source` and `category` are those that its
    belief gets. A proposal may have a `suggested_guard`: leading words for that belief's `before`.
    """

    id: int
    kind: str
    scope: str
    status: LessonStatus
    text: str
    count: int
    first_at: datetime
    last_at: datetime
    quotes: tuple[Quote, ...]
    source: Source
    category: Category
    settled_at: datetime | None
    belief_id: int | None
    fix: Fix | None = None
    suggested_guard: str | None = None

    @property
    def offered_guard(self) -> str | None:
        """The guard that it offers, whatever its kind."""
        if self.fix:
            return self.fix.guard
        return self.suggested_guard


class Evidence(NamedTuple):
    """What a kind knows of one lesson. It has at least one quote, in any order."""

    text: str
    quotes: list[Quote]
    source: Source
    category: Category
    fix: Fix | None = None
    suggested_guard: str | None = None
