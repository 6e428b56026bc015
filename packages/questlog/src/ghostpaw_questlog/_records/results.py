"""What reads and writes return. Times are in UTC; derived fields hold for the call's `now`."""

from dataclasses import field
from datetime import datetime
from typing import Literal

from ghostpaw_core.records.frozen import record
from ghostpaw_core.records.paging import Page
from ghostpaw_questlog.markers import MarkerId

Kind = Literal["quest", "questline", "repeatable_quest", "rumor"]
QuestState = Literal["open", "in_progress", "done", "abandoned"]
RumorState = Literal["open", "settled", "dismissed"]
CatchUp = Literal["latest", "all", "none"]


@record
class Rumor:
    """Something that may become work."""

    id: int
    title: str
    details: str | None
    state: RumorState
    marker_id: MarkerId | None
    scope: str | None
    created_at: datetime
    updated_at: datetime
    settled_at: datetime | None
    dismissed_at: datetime | None
    deleted_at: datetime | None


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
    title: str
    description: str | None
    state: Literal["active", "archived"]
    starts_at: datetime | None
    due_at: datetime | None
    progress: Progress
    source_rumor_id: int | None
    external_id: str | None
    scope: str | None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None
    deleted_at: datetime | None


@record
class QuestRef:
    """A quest as another record mentions it."""

    id: int
    title: str
    state: QuestState


@record
class Work:
    """What a quest and an occurrence that has no quest yet have in common.

    `effective_due_at` is `due_at`, or else that of a quest's questline.
    """

    title: str
    objective: str
    marker_id: MarkerId | None
    priority: int
    assignee: str | None
    questline_id: int | None
    tags: tuple[str, ...]
    not_before_at: datetime | None
    due_at: datetime | None
    effective_due_at: datetime | None
    scheduled_start_at: datetime | None
    scheduled_end_at: datetime | None
    all_day: bool
    estimate_seconds: int | None
    overdue: bool
    missed_occurrences: int
    scope: str | None


@record
class Claim:
    """How a quest in progress is held. `claimed_at` is when its present holder got it, and
    `last_seen_at` when they last started it, added a note or logged effort.
    """

    claimed_at: datetime
    last_seen_at: datetime
    last_note: str | None


@record
class Quest(Work):
    """One piece of work. `blockers` are the prerequisites that it still waits for."""

    id: int
    state: QuestState
    outcome: str | None
    blockers: tuple[QuestRef, ...]
    deferred: bool
    effort_seconds: int
    source_rumor_id: int | None
    spawned_by_quest_id: int | None
    spawned_from_repeatable_id: int | None
    spawned_for_at: datetime | None
    external_id: str | None
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None
    resolved_at: datetime | None
    deleted_at: datetime | None
    reminders: tuple[int | datetime, ...] = field(default=(), kw_only=True)
    claim: Claim | None = field(default=None, kw_only=True)

    @property
    def blocked(self) -> bool:
        return bool(self.blockers)

    @property
    def available(self) -> bool:
        """Unresolved, and neither hidden, deferred nor blocked."""
        return not (self.resolved_at or self.deleted_at or self.deferred or self.blockers)


@record
class Occurrence(Work):
    """The quest that a repeatable would spawn for one of its times.

    `backlog` counts further due occurrences, on the last one that a single spawn would reach.
    """

    repeatable_quest_id: int
    occurrence_at: datetime
    state: Literal["due", "upcoming", "past"]
    backlog: int = 0
    id: None = None
    reminders: tuple[int | datetime, ...] = field(default=(), kw_only=True)


@record
class Note:
    """A remark on a quest. Notes are only ever added."""

    id: int
    quest_id: int
    text: str
    author: str | None
    created_at: datetime


@record
class RewardTemplate:
    """The reward that each of a repeatable's quests gets."""

    kind: str
    name: str
    description: str | None
    quantity: float | None


@record
class Reward(RewardTemplate):
    """What finishing a quest earns."""

    id: int
    quest_id: int
    created_at: datetime
    claimed_at: datetime | None
    deleted_at: datetime | None


@record
class RepeatableQuest:
    """A template that spawns quests. `skips_short_months` tells of a rule tied to a late day."""

    id: int
    title: str
    objective: str
    state: Literal["active", "archived"]
    marker_id: MarkerId | None
    rrule: str
    anchor_at: datetime
    timezone: str | None
    catch_up: CatchUp
    after_completion: bool
    next_occurrences: tuple[datetime, ...]
    skips_short_months: bool
    not_before_offset_seconds: int | None
    due_offset_seconds: int | None
    scheduled_start_offset_seconds: int | None
    scheduled_end_offset_seconds: int | None
    all_day: bool
    estimate_seconds: int | None
    priority: int
    assignee: str | None
    questline_id: int | None
    tags: tuple[str, ...]
    rewards: tuple[RewardTemplate, ...]
    external_id: str | None
    scope: str | None
    created_at: datetime
    updated_at: datetime
    archived_at: datetime | None
    deleted_at: datetime | None
    reminders: tuple[int | datetime, ...] = field(default=(), kw_only=True)


@record
class QuestDetail(Quest):
    """A quest with all that hangs on it. `prerequisites` includes the finished ones."""

    prerequisites: tuple[QuestRef, ...]
    dependents: tuple[QuestRef, ...]
    followups: tuple[QuestRef, ...]
    rewards: tuple[Reward, ...]
    notes: tuple[Note, ...]


@record
class QuestlineDetail(Questline):
    """A questline with its quests: unresolved ones first, then in order of creation."""

    quests: tuple[Quest, ...]


@record
class RepeatableQuestDetail(RepeatableQuest):
    """A repeatable with what is due, what was skipped, and its latest quests, newest first."""

    due: tuple[Occurrence, ...]
    skipped: tuple[datetime, ...]
    quests: tuple[Quest, ...]


@record
class RumorOutputs:
    """What came of a rumor."""

    questline: Questline | None
    quests: tuple[Quest, ...]


@record
class RumorDetail(Rumor):
    """A rumor with what came of it."""

    outputs: RumorOutputs


@record
class Settlement(RumorOutputs):
    """A rumor that was just settled, and what came of it."""

    rumor: Rumor


@record
class Succession:
    """An abandoned quest, and the quests that carry on from it."""

    abandoned: Quest
    followups: tuple[Quest, ...]


@record
class SearchHit:
    """`missing_words` are those of the query that a partial match lacks."""

    kind: Kind
    id: int
    title: str
    state: str
    marker_id: MarkerId | None
    snippet: str
    deleted: bool
    missing_words: tuple[str, ...] = ()
    scope: str | None = None


@record
class LostClaim:
    """A claim that ended against its holder's will: `cause` says how, and `lost_to` to whom."""

    id: int
    quest: QuestRef
    assignee: str | None
    cause: Literal["taken_over", "released", "sync"]
    lost_to: str | None
    lost_at: datetime


@record
class Overview:
    """Where things stand. `today` is what is scheduled or due today, and `rumors` the open ones."""

    in_progress: Page[Quest]
    overdue: Page[Quest | Occurrence]
    today: Page[Quest | Occurrence]
    next_up: Page[Quest | Occurrence]
    rumors: Page[Rumor]


Record = Quest | Questline | RepeatableQuest | Rumor


@record
class Change:
    """A record, and the last thing that happened to it: `created`, `started`, `done` and so on."""

    what: str
    at: datetime
    record: Record
