"""Records as compact rows. A default is left out, and so is whatever is None."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from sqlite3 import Connection
from typing import Any

from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text import clip
from ghostpaw_core.tools import to_json
from ghostpaw_core.tools.envelope import Json, dumps
from ghostpaw_questlog._entities.any_record import AnyRecord
from ghostpaw_questlog._entities.questlines.questline import Questline
from ghostpaw_questlog._entities.quests.quest import Note, Quest, QuestRef, Work
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence, RepeatableQuest
from ghostpaw_questlog._entities.rewards.reward import Reward
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.checks import (
    DEFAULT_PRIORITY,
)

_BLOCKERS = 3
_TAGS = 10
_PREVIEW_CHARS = 160


def record_row(record: AnyRecord | Occurrence | Reward) -> Json:
    match record:
        case Quest():
            return _quest(record)
        case Occurrence():
            return _occurrence(record)
        case Questline():
            return _questline(record)
        case RepeatableQuest():
            return _repeatable(record)
        case Rumor():
            return _head("rumor", record) | {"details": _preview(record.details)}
        case Reward():
            return _reward(record)


class ProjectLabels:
    """Names the project of each record that isn't in the one being read."""

    def __init__(self, db: Connection, scope: str | None = None) -> None:
        reading = scopes.for_reading(db, scope)
        self._db = db
        # A project that is still in parts is read by all their names, as lines.
        self._labels: dict[str | None, str | None] = dict.fromkeys(
            [None] if reading in (None, scopes.GLOBAL) else str(reading).split("\n")
        )

    def label(self, stored: str | None) -> str | None:
        if stored not in self._labels:
            self._labels[stored] = scopes.label(self._db, stored)
        return self._labels[stored]

    def row(self, record: AnyRecord | Occurrence) -> Json:
        return record_row(record) | {"project": self.label(record.scope)}


def mention_quest(quest: Quest | QuestRef) -> Json:
    return {"id": quest.id, "title": clip(quest.title, 80), "state": quest.state}


def fit_rows(name: str, rows: Iterable[object], total: int, room: int = 6_000) -> Json:
    """As many rows as fit `room` bytes, at least one, under `name`; and the total if it is more."""
    kept: list[Json] = []
    for item in map(to_json, rows):
        room -= len(dumps(item).encode())
        if kept and room < 0:
            break
        kept.append(item)
    return {name: kept or None, f"{name}Total": total if total > len(kept) else None}


def mention_quests(name: str, quests: Sequence[Quest | QuestRef]) -> Json:
    return fit_rows(name, map(mention_quest, quests), len(quests), 2_500)


def _preview(text: str | None) -> str | None:
    return text and clip(text, _PREVIEW_CHARS)


def _head(kind: str, record: Any) -> Json:
    return {
        "kind": kind,
        "id": record.id,
        "title": record.title,
        "state": record.state,
        "markerId": getattr(record, "marker_id", None),
        "deletedAt": getattr(record, "deleted_at", None),
    }


def _filing(record: Work | RepeatableQuest) -> Json:
    return {
        "priority": None if record.priority == DEFAULT_PRIORITY else record.priority,
        "assignee": record.assignee,
        "questlineId": record.questline_id,
        "tags": [clip(tag, _PREVIEW_CHARS) for tag in record.tags[:_TAGS]] or None,
        "tagsTotal": len(record.tags) if len(record.tags) > _TAGS else None,
        "allDay": record.all_day or None,
        "estimateSeconds": record.estimate_seconds,
    }


def _times(work: Work) -> Json:
    return {
        "dueAt": work.effective_due_at,
        "overdue": work.overdue or None,
        "scheduledStartAt": work.scheduled_start_at,
        "scheduledEndAt": work.scheduled_end_at,
        "missedOccurrences": work.missed_occurrences or None,
    }


def _quest(quest: Quest) -> Json:
    shown = _head("quest", quest) | _filing(quest)
    if quest.resolved_at:
        return shown | {"outcome": _preview(quest.outcome), "resolvedAt": quest.resolved_at}
    return shown | _times(quest) | _holding(quest) | obstacle_fields(quest)


def _holding(quest: Quest) -> Json:
    """Each time is left out if it is the same as the one before it."""
    claim = quest.claim
    return {
        "startedAt": quest.started_at,
        "claimedAt": claim.claimed_at if claim and claim.claimed_at != quest.started_at else None,
        "lastSeenAt": claim.last_seen_at
        if claim and claim.last_seen_at != claim.claimed_at
        else None,
    }


def claim_fields(quest: Quest, now: datetime) -> Json:
    """What it takes to judge whether a quest's holder is still at work."""
    if quest.claim is None:
        return {}
    return {
        "claimedAt": quest.claim.claimed_at,
        "lastSeenAt": quest.claim.last_seen_at,
        "heldSeconds": max(now - quest.claim.claimed_at, timedelta()),
        "idleSeconds": max(now - quest.claim.last_seen_at, timedelta()),
        "lastNote": _preview(quest.claim.last_note),
    }


def note_rows(notes: Iterable[Note], shorten: Callable[[str], str | None]) -> Iterator[Json]:
    for note in notes:
        yield {"text": shorten(note.text), "author": note.author, "createdAt": note.created_at}


def obstacle_fields(quest: Quest) -> Json:
    """Why an unresolved quest isn't available."""
    blockers = quest.blockers
    return {
        "notBeforeAt": quest.not_before_at if quest.deferred else None,
        "blockedBy": [mention_quest(blocker) for blocker in blockers[:_BLOCKERS]] or None,
        "blockedByTotal": len(blockers) if len(blockers) > _BLOCKERS else None,
    }


def _occurrence(occurrence: Occurrence) -> Json:
    return {
        **_head("occurrence", occurrence),
        "repeatableQuestId": occurrence.repeatable_quest_id,
        "occurrenceAt": occurrence.occurrence_at,
        **_filing(occurrence),
        **_times(occurrence),
        "notBeforeAt": occurrence.not_before_at,
        "backlog": occurrence.backlog or None,
    }


def _questline(questline: Questline) -> Json:
    counts = to_json(questline.progress)
    return _head("questline", questline) | {
        "startsAt": questline.starts_at,
        "dueAt": questline.due_at,
        "progress": {name: count for name, count in counts.items() if count or name == "total"},
    }


def _repeatable(repeatable: RepeatableQuest) -> Json:
    return {
        **_head("repeatable_quest", repeatable),
        "rrule": repeatable.rrule,
        "afterCompletion": repeatable.after_completion or None,
        "nextAt": next(iter(repeatable.next_occurrences), None),
        **_filing(repeatable),
    }


def _reward(reward: Reward) -> Json:
    return {
        "id": reward.id,
        "kind": reward.kind,
        "name": reward.name,
        "description": _preview(reward.description),
        "quantity": reward.quantity,
        "claimedAt": reward.claimed_at,
    }
