"""inspect_questlog_item."""

from collections.abc import Callable
from datetime import datetime
from sqlite3 import Connection
from typing import Annotated, Any, Literal, NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.text import camel_case, clip
from ghostpaw_core.tools import Cursor, Envelope, ref, success, suggest, to_json
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._entities.questlines.questline import QuestlineDetail
from ghostpaw_questlog._entities.quests.quest import QuestDetail
from ghostpaw_questlog._entities.repeatables.repeatable import OFFSETS, RepeatableQuestDetail
from ghostpaw_questlog._entities.rumors.rumor import RumorDetail
from ghostpaw_questlog._entities.shared.plain_fields import plain_fields
from ghostpaw_questlog._entities.shared.record_table import Kind
from ghostpaw_questlog.tools._inputs import ItemTarget
from ghostpaw_questlog.tools._replies import format_record_name
from ghostpaw_questlog.tools._rows import (
    ProjectLabels,
    fit_rows,
    mention_quests,
    note_rows,
    record_row,
)
from ghostpaw_questlog.tools._tool import Tool

_COMPACT_CHARS = 600
_QUESTS = 100

_Detail = QuestDetail | QuestlineDetail | RepeatableQuestDetail | RumorDetail

tool = Tool(
    "inspect_questlog_item",
    description="Show one record with its notes, unlocks, rewards, quests or next times.",
    when_to_use="Use it before working on a quest. full adds whole texts and history.",
    when_not_to_use="Not for lists.",
    side_effects="none",
    in_detail=True,
    in_parts=True,
)


class _Depth(NamedTuple):
    full: bool
    cursor: int

    @property
    def room(self) -> int:
        return 16_000 if self.full else 3_000

    def text(self, text: str | None) -> str | None:
        return text if self.full or text is None else clip(text, _COMPACT_CHARS)

    def text_once(self, text: str | None) -> str | None:
        """A long one isn't sent again with each page of notes."""
        return self.text(text and clip(text, limits.SENTENCE) if self.cursor else text)


@tool.action()
def inspect(
    db: Connection,
    now: datetime,
    *,
    target: ItemTarget,
    detail_level: Literal["compact", "full"] = "compact",
    include_deleted: bool = False,
    cursor: Annotated[Cursor, "nextCursor, for long texts and older notes"] = 0,
) -> Envelope:
    get, describe = _KINDS[target["kind"]]
    detail = get(db, target["id"], include_deleted=include_deleted, now=now)
    depth = _Depth(detail_level == "full", cursor)
    data = record_row(detail) | describe(detail, depth) | (_history(detail) if depth.full else {})
    _add_other_fields(data, detail, depth)
    data["project"] = ProjectLabels(db).label(detail.scope)
    steps = []
    if data.get("questsTotal") and target["kind"] == "questline":
        rest = {"view": "quests.active", "filters": {"questlineId": detail.id}}
        steps.append(suggest("review_questlog", "Page through its quests.", rest))
    summary = (
        f"The {format_record_name(detail)} is {'hidden' if detail.deleted_at else detail.state}."
    )
    return success(summary, data, entities=[ref(target["kind"], detail.id)], next=steps)


def _add_other_fields(data: Json, detail: _Detail, depth: _Depth) -> None:
    """Add the plain fields that are set, and that `data` has no key for yet."""
    record: type = type(detail)
    for name in plain_fields(record):
        value = getattr(detail, name)
        # The external id is part of the history, which only the full depth shows.
        if name == "external_id" or value is False or value == ():
            continue
        if isinstance(value, str):
            value = depth.text(value)
        data.setdefault(camel_case(name), value)


def _fields(record: object, *names: str) -> Json:
    return {camel_case(name): getattr(record, name) for name in names}


def _history(detail: _Detail) -> Json:
    external_id = None if isinstance(detail, RumorDetail) else detail.external_id
    return {"externalId": external_id, **_fields(detail, "scope", "created_at", "updated_at")}


def _quest(quest: QuestDetail, depth: _Depth) -> Json:
    newest_first = quest.notes[::-1][depth.cursor :]
    notes = note_rows(newest_first, depth.text)
    shown = fit_rows("notes", notes, len(quest.notes), depth.room)
    end = depth.cursor + len(shown["notes"] or ())
    origin = ("source_rumor_id", "spawned_by_quest_id", "spawned_from_repeatable_id")
    return {
        "objective": None if quest.objective == quest.title else depth.text_once(quest.objective),
        "outcome": depth.text_once(quest.outcome),
        "priority": quest.priority,
        **fit_rows("tags", quest.tags, len(quest.tags), 2_000),
        "available": quest.available,
        "dueAt": quest.effective_due_at,
        "dueInherited": (quest.due_at != quest.effective_due_at) or None,
        **_fields(quest, "not_before_at", "scheduled_start_at", "scheduled_end_at", "started_at"),
        **_fields(quest, *origin, "spawned_for_at"),
        "effortSeconds": quest.effort_seconds or None,
        **mention_quests("blockedBy", quest.blockers),
        **mention_quests(
            "prerequisites", [q for q in quest.prerequisites if q not in quest.blockers]
        ),
        **mention_quests("unlocks", quest.dependents),
        **mention_quests("followups", quest.followups),
        **fit_rows("rewards", map(record_row, quest.rewards), len(quest.rewards), 4_000),
        **shown,
        "nextCursor": str(end) if end < len(quest.notes) else None,
    }


def _questline(questline: QuestlineDetail, depth: _Depth) -> Json:
    quests = (record_row(quest) | {"questlineId": None} for quest in questline.quests)
    return {
        "description": depth.text(questline.description),
        "progress": questline.progress,
        **_fields(questline, "source_rumor_id", "archived_at"),
        **fit_rows("quests", quests, questline.progress.total, 2 * depth.room),
    }


def _repeatable(repeatable: RepeatableQuestDetail, depth: _Depth) -> Json:
    objective = None if repeatable.objective == repeatable.title else repeatable.objective
    rewards = (
        to_json(reward) | {"description": reward.description and clip(reward.description, 600)}
        for reward in repeatable.rewards
    )
    return {
        "objective": depth.text(objective),
        **fit_rows("tags", repeatable.tags, len(repeatable.tags), 2_000),
        "nextAt": None,
        **_fields(repeatable, "anchor_at", "timezone", "catch_up", "next_occurrences", *OFFSETS),
        "archivedAt": repeatable.archived_at,
        "skipped": repeatable.skipped[-20:] or None,
        **fit_rows("rewards", rewards, len(repeatable.rewards)),
        **fit_rows("due", map(record_row, repeatable.due), len(repeatable.due), 1_000),
        **fit_rows("latestQuests", map(record_row, repeatable.quests), 0),
    }


def _rumor(rumor: RumorDetail, depth: _Depth) -> Json:
    questline, quests = rumor.outputs.questline, rumor.outputs.quests
    return {
        "details": depth.text(rumor.details),
        **_fields(rumor, "settled_at", "dismissed_at"),
        "questline": questline and record_row(questline),
        **fit_rows("quests", map(record_row, quests), len(quests), depth.room),
    }


def _get_questline(db: Connection, questline_id: int, **options: Any) -> QuestlineDetail:
    return read.get_questline_detail(db, questline_id, limit=_QUESTS, **options)


_KINDS: dict[Kind, tuple[Callable[..., Any], Callable[[Any, _Depth], Json]]] = {
    "quest": (read.get_quest_detail, _quest),
    "questline": (_get_questline, _questline),
    "repeatable_quest": (read.get_repeatable_quest_detail, _repeatable),
    "rumor": (read.get_rumor_detail, _rumor),
}
