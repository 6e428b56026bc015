"""The lesson's record."""

from datetime import datetime
from typing import Literal, NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_core.records.frozen import record

LessonStatus = Literal["open", "accepted", "dropped"]


@record
class Quote:
    """Words of one turn of history. `conversation` is the client's id."""

    turn_id: int
    conversation: str
    at: datetime
    text: str


@record
class Lesson:
    """Something that history suggests keeping. It is a belief only once it is accepted.

    `count` is the number of conversations that show it, from `first_at` to `last_at`. `quotes` has
    a few of them, the latest first. `source` and `category` are those that its belief gets.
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


class Evidence(NamedTuple):
    """What a kind knows of one lesson. It has at least one quote, in any order."""

    text: str
    quotes: list[Quote]
    source: Source
    category: Category
