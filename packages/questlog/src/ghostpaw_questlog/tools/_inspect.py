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
_QUESTS_LOADED = 100
_SKIPS_SHOWN = 20
# How many bytes of a reply a list may take.
_COMPACT_BYTES = 3_000
_FULL_BYTES = 16_000
_TAGS_BYTES = 2_000
_REWARDS_BYTES = 4_000
_DUE_BYTES = 1_000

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
    """How much of a record was asked for. `cursor` is the number of notes already sent."""

    is_full: bool
    cursor: int

    @property
    def list_bytes(self) -> int:
        return _FULL_BYTES if self.is_full else _COMPACT_BYTES

    def shorten(self, text: str | None) -> str | None:
        if self.is_full or text is None:
            return text
        return clip(text, _COMPACT_CHARS)

    def shorten_on_later_pages(self, text: str | None) -> str | None:
        """Like `shorten`, but a long text isn't sent whole again with each page of notes."""
        if text and self.cursor:
            text = clip(text, limits.SENTENCE)
        return self.shorten(text)


@tool.action()
def inspect(
    db: Connection,
    now: datetime,
    *,
    target: ItemTarget,
    detail_level: Literal["compact", "full"] = "compact",
    include_deleted: bool = False,
    cursor: Annotated[Cursor, "nextCursor, for more text and notes"] = 0,
) -> Envelope:
    get_detail, detail_fields = _READER_AND_FIELDS[target["kind"]]
    detail = get_detail(db, target["id"], include_deleted=include_deleted, now=now)
    depth = _Depth(detail_level == "full", cursor)
    data = record_row(detail) | detail_fields(detail, depth)
    if depth.is_full:
        data |= _history_fields(detail)
    _add_other_fields(data, detail, depth)
    data["project"] = ProjectLabels(db).label(detail.scope)

    steps = []
    if data.get("questsTotal") and target["kind"] == "questline":
        review_input = {"view": "quests.active", "filters": {"questlineId": detail.id}}
        steps.append(suggest("review_questlog", "Page through its quests.", review_input))
    state = "hidden" if detail.deleted_at else detail.state
    summary = f"The {format_record_name(detail)} is {state}."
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
            value = depth.shorten(value)
        data.setdefault(camel_case(name), value)


def _copy_fields(record: object, *names: str) -> Json:
    return {camel_case(name): getattr(record, name) for name in names}


def _history_fields(detail: _Detail) -> Json:
    external_id = None
    if not isinstance(detail, RumorDetail):
        external_id = detail.external_id
    return {"externalId": external_id, **_copy_fields(detail, "scope", "created_at", "updated_at")}


def _own_objective(record: QuestDetail | RepeatableQuestDetail) -> str | None:
    """The objective, unless it only repeats the title."""
    if record.objective == record.title:
        return None
    return record.objective


def _note_fields(quest: QuestDetail, depth: _Depth) -> Json:
    """One page of notes, newest first, and the cursor for the next."""
    newest_first = quest.notes[::-1]
    notes = newest_first[depth.cursor :]
    rows = note_rows(notes, depth.shorten)
    if depth.is_full:
        # A note's id is only needed to erase it.
        rows = (row | {"id": note.id} for note, row in zip(notes, rows, strict=True))
    fields = fit_rows("notes", rows, len(quest.notes), depth.list_bytes)
    sent_count = depth.cursor + len(fields["notes"] or ())
    fields["nextCursor"] = None
    if sent_count < len(quest.notes):
        fields["nextCursor"] = str(sent_count)
    return fields


def _quest_fields(quest: QuestDetail, depth: _Depth) -> Json:
    origin = ("source_rumor_id", "spawned_by_quest_id", "spawned_from_repeatable_id")
    met_prerequisites = [other for other in quest.prerequisites if other not in quest.blockers]
    return {
        "objective": depth.shorten_on_later_pages(_own_objective(quest)),
        "outcome": depth.shorten_on_later_pages(quest.outcome),
        "priority": quest.priority,
        **fit_rows("tags", quest.tags, len(quest.tags), _TAGS_BYTES),
        "available": quest.available,
        "dueAt": quest.effective_due_at,
        "dueInherited": (quest.due_at != quest.effective_due_at) or None,
        **_copy_fields(
            quest, "not_before_at", "scheduled_start_at", "scheduled_end_at", "started_at"
        ),
        **_copy_fields(quest, *origin, "spawned_for_at"),
        "effortSeconds": quest.effort_seconds or None,
        **mention_quests("blockedBy", quest.blockers),
        **mention_quests("prerequisites", met_prerequisites),
        **mention_quests("unlocks", quest.dependents),
        **mention_quests("followups", quest.followups),
        **fit_rows("rewards", map(record_row, quest.rewards), len(quest.rewards), _REWARDS_BYTES),
        **_note_fields(quest, depth),
    }


def _questline_fields(questline: QuestlineDetail, depth: _Depth) -> Json:
    quests = (record_row(quest) | {"questlineId": None} for quest in questline.quests)
    return {
        "description": depth.shorten(questline.description),
        "progress": questline.progress,
        **_copy_fields(questline, "source_rumor_id", "archived_at"),
        **fit_rows("quests", quests, questline.progress.total, 2 * depth.list_bytes),
    }


def _repeatable_fields(repeatable: RepeatableQuestDetail, depth: _Depth) -> Json:
    rewards = []
    for reward in repeatable.rewards:
        row = to_json(reward)
        if reward.description:
            row["description"] = clip(reward.description, _COMPACT_CHARS)
        rewards.append(row)
    return {
        "objective": depth.shorten(_own_objective(repeatable)),
        **fit_rows("tags", repeatable.tags, len(repeatable.tags), _TAGS_BYTES),
        "nextAt": None,
        **_copy_fields(
            repeatable, "anchor_at", "timezone", "catch_up", "next_occurrences", *OFFSETS
        ),
        "archivedAt": repeatable.archived_at,
        "skipped": repeatable.skipped[-_SKIPS_SHOWN:] or None,
        **fit_rows("rewards", rewards, len(repeatable.rewards)),
        **fit_rows("due", map(record_row, repeatable.due), len(repeatable.due), _DUE_BYTES),
        **fit_rows("latestQuests", map(record_row, repeatable.quests), total=0),
    }


def _rumor_fields(rumor: RumorDetail, depth: _Depth) -> Json:
    quests = rumor.outputs.quests
    questline_row = None
    if rumor.outputs.questline:
        questline_row = record_row(rumor.outputs.questline)
    return {
        "details": depth.shorten(rumor.details),
        **_copy_fields(rumor, "settled_at", "dismissed_at"),
        "questline": questline_row,
        **fit_rows("quests", map(record_row, quests), len(quests), depth.list_bytes),
    }


def _get_questline(db: Connection, questline_id: int, **options: Any) -> QuestlineDetail:
    return read.get_questline_detail(db, questline_id, limit=_QUESTS_LOADED, **options)


_READER_AND_FIELDS: dict[Kind, tuple[Callable[..., Any], Callable[[Any, _Depth], Json]]] = {
    "quest": (read.get_quest_detail, _quest_fields),
    "questline": (_get_questline, _questline_fields),
    "repeatable_quest": (read.get_repeatable_quest_detail, _repeatable_fields),
    "rumor": (read.get_rumor_detail, _rumor_fields),
}
