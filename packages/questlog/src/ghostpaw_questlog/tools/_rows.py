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
from ghostpaw_questlog._entities.shared.checks import DEFAULT_PRIORITY

_BLOCKERS_SHOWN = 3
_TAGS_SHOWN = 10
_PREVIEW_CHARS = 160
_MENTION_TITLE_CHARS = 80
_LIST_BYTES = 6_000
_MENTIONS_BYTES = 2_500


def record_row(record: AnyRecord | Occurrence | Reward) -> Json:
    match record:
        case Quest():
            return _quest_row(record)
        case Occurrence():
            return _occurrence_row(record)
        case Questline():
            return _questline_row(record)
        case RepeatableQuest():
            return _repeatable_row(record)
        case Rumor():
            return _identity_fields("rumor", record) | {"details": _preview(record.details)}
        case Reward():
            return _reward_row(record)


class ProjectLabels:
    """Names the project of each record that isn't in the one being read."""

    def __init__(self, db: Connection, scope: str | None = None) -> None:
        self._db = db
        self._labels: dict[str | None, str | None] = {}
        # The scope that is being read gets no label.
        current_scope = scopes.resolve_for_reading(db, scope)
        if current_scope in (None, scopes.GLOBAL):
            self._labels[None] = None
        else:
            # A project that has several stored scopes is read by all of them, one on each line.
            for stored_scope in str(current_scope).split("\n"):
                self._labels[stored_scope] = None

    def label(self, stored_scope: str | None) -> str | None:
        if stored_scope not in self._labels:
            self._labels[stored_scope] = scopes.display_name(self._db, stored_scope)
        return self._labels[stored_scope]

    def row(self, record: AnyRecord | Occurrence) -> Json:
        return record_row(record) | {"project": self.label(record.scope)}


def mention_quest(quest: Quest | QuestRef) -> Json:
    return {"id": quest.id, "title": clip(quest.title, _MENTION_TITLE_CHARS), "state": quest.state}


def fit_rows(name: str, rows: Iterable[object], total: int, room: int = _LIST_BYTES) -> Json:
    """As many rows as fit `room` bytes, at least one, under `name`; and the total if it is more."""
    items: list[Json] = []
    for row in rows:
        item = to_json(row)
        room -= len(dumps(item).encode())
        if items and room < 0:
            break
        items.append(item)
    return {name: items or None, f"{name}Total": _total_if_more(total, len(items))}


def _total_if_more(total: int, shown_count: int) -> int | None:
    if total > shown_count:
        return total
    return None


def mention_quests(name: str, quests: Sequence[Quest | QuestRef]) -> Json:
    return fit_rows(name, map(mention_quest, quests), len(quests), _MENTIONS_BYTES)


def _preview(text: str | None) -> str | None:
    if not text:
        return text
    return clip(text, _PREVIEW_CHARS)


def _identity_fields(kind: str, record: Any) -> Json:
    return {
        "kind": kind,
        "id": record.id,
        "title": record.title,
        "state": record.state,
        "markerId": getattr(record, "marker_id", None),
        "private": record.private or None,
        "deletedAt": getattr(record, "deleted_at", None),
    }


def _planning_fields(record: Work | RepeatableQuest) -> Json:
    return {
        "priority": None if record.priority == DEFAULT_PRIORITY else record.priority,
        "assignee": record.assignee,
        "questlineId": record.questline_id,
        "tags": [clip(tag, _PREVIEW_CHARS) for tag in record.tags[:_TAGS_SHOWN]] or None,
        "tagsTotal": _total_if_more(len(record.tags), _TAGS_SHOWN),
        "allDay": record.all_day or None,
        "estimateSeconds": record.estimate_seconds,
    }


def _time_fields(work: Work) -> Json:
    return {
        "dueAt": work.effective_due_at,
        "overdue": work.overdue or None,
        "scheduledStartAt": work.scheduled_start_at,
        "scheduledEndAt": work.scheduled_end_at,
        "missedOccurrences": work.missed_occurrences or None,
    }


def _quest_row(quest: Quest) -> Json:
    row = _identity_fields("quest", quest) | _planning_fields(quest)
    if quest.resolved_at:
        outcome = _preview(quest.outcome)
        return row | {"outcome": outcome, "resolvedAt": quest.resolved_at, "branch": quest.branch}
    return row | _time_fields(quest) | _start_fields(quest) | obstacle_fields(quest)


def _start_fields(quest: Quest) -> Json:
    """Each time is left out if it is the same as the one before it."""
    fields: Json = {"startedAt": quest.started_at, "claimedAt": None, "lastSeenAt": None}
    claim = quest.claim
    if claim and claim.claimed_at != quest.started_at:
        fields["claimedAt"] = claim.claimed_at
    if claim and claim.last_seen_at != claim.claimed_at:
        fields["lastSeenAt"] = claim.last_seen_at
    return fields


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
        "blockedBy": [mention_quest(blocker) for blocker in blockers[:_BLOCKERS_SHOWN]] or None,
        "blockedByTotal": _total_if_more(len(blockers), _BLOCKERS_SHOWN),
    }


def _occurrence_row(occurrence: Occurrence) -> Json:
    return {
        **_identity_fields("occurrence", occurrence),
        "repeatableQuestId": occurrence.repeatable_quest_id,
        "occurrenceAt": occurrence.occurrence_at,
        **_planning_fields(occurrence),
        **_time_fields(occurrence),
        "notBeforeAt": occurrence.not_before_at,
        "backlog": occurrence.backlog or None,
    }


def _questline_row(questline: Questline) -> Json:
    counts = to_json(questline.progress)
    return _identity_fields("questline", questline) | {
        "startsAt": questline.starts_at,
        "dueAt": questline.due_at,
        "progress": {name: count for name, count in counts.items() if count or name == "total"},
    }


def _repeatable_row(repeatable: RepeatableQuest) -> Json:
    return {
        **_identity_fields("repeatable_quest", repeatable),
        "rrule": repeatable.rrule,
        "afterCompletion": repeatable.after_completion or None,
        "nextAt": next(iter(repeatable.next_occurrences), None),
        **_planning_fields(repeatable),
    }


def _reward_row(reward: Reward) -> Json:
    return {
        "id": reward.id,
        "kind": reward.kind,
        "name": reward.name,
        "description": _preview(reward.description),
        "quantity": reward.quantity,
        "claimedAt": reward.claimed_at,
    }
