"""A questline as the library takes and returns it."""

from dataclasses import field
from datetime import datetime
from typing import Literal, Required, TypedDict

from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.shared.checks import (
    check_external_id,
    check_long_text,
    check_short_text,
)
from ghostpaw_questlog._entities.shared.plain_fields import plain
from ghostpaw_questlog._entities.shared.privacy import PRIVATE
from ghostpaw_questlog._entities.shared.times import When, first_ms, last_ms


@record
class Progress:
    """How many of a questline's quests are in each state. Hidden ones don't count."""

    total: int = 0
    open: int = 0
    in_progress: int = 0
    done: int = 0
    abandoned: int = 0
    available: int = 0
    overdue: int = 0


@record
class Questline:
    """A group of quests with one aim."""

    id: int
    title: str = field(metadata=plain(check_short_text, required=True))
    description: str | None = field(metadata=plain(check_long_text))
    state: Literal["active", "archived"]
    starts_at: datetime | None = field(metadata=plain(first_ms))
    due_at: datetime | None = field(metadata=plain(last_ms))
    progress: Progress
    source_rumor_id: int | None
    external_id: str | None = field(metadata=plain(check_external_id))
    scope: str | None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None
    deleted_at: datetime | None
    private: bool = field(default=False, kw_only=True, metadata=PRIVATE)


@record
class QuestlineDetail(Questline):
    """A questline with its quests: unresolved ones first, then in order of creation."""

    quests: tuple[Quest, ...]


class QuestlineInput(TypedDict, total=False):
    title: Required[str]
    description: str | None
    starts_at: When | None
    due_at: When | None
    external_id: str | None
