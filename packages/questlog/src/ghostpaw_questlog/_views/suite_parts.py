"""What questlog adds to `ghostpaw search` and `ghostpaw week`."""

import sqlite3
from datetime import datetime

from ghostpaw_core.product.findings import (
    GivenRecords,
    Group,
    Item,
    Sections,
    WeekRequest,
    local_day,
)
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_lists import list_resolved_quests
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.rumors.rumor_reads import list_rumors
from ghostpaw_questlog._entities.shared.record_table import Kind
from ghostpaw_questlog._entities.shared.times import now_ms
from ghostpaw_questlog._views.search import search_questlog

_OTHER_TITLES: dict[Kind, str] = {
    "questline": "Questlines",
    "repeatable_quest": "Recurring duties",
    "rumor": "Rumors",
}


def search_work(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> list[Group]:
    groups = [_search_quests(db, query, limit, now)]
    for kind, title in _OTHER_TITLES.items():
        hits = search_questlog(db, query, kinds=[kind], limit=limit, now=now)
        items = [
            Item(id=hit.id, text=hit.title, notes=[hit.state], project=hit.scope) for hit in hits
        ]
        groups.append(Group(kind=kind, title=title, total=hits.total, items=items))
    return groups


def _search_quests(db: sqlite3.Connection, query: str, limit: int, now: datetime) -> Group:
    hits = search_questlog(db, query, kinds=["quest"], limit=limit, partial=True, now=now)
    quests = {quest.id: quest for quest in load_quests(db, [hit.id for hit in hits], now_ms(now))}
    items = []
    for hit in hits:
        notes = []
        if hit.missing_words:
            notes.append(f"without {' '.join(hit.missing_words)}")
        if hit.id in quests:
            items.append(_build_quest_item(quests[hit.id], notes))
    return Group(kind="quest", title="Quests", total=hits.total, items=items)


def gather_week(
    db: sqlite3.Connection, request: WeekRequest, given: GivenRecords | None
) -> Sections:
    now = request.now
    quests = list_resolved_quests(db, start=request.start, end=now, limit=request.limit, now=now)
    quest_items = [_build_quest_item(quest, []) for quest in quests]
    rumors = list_rumors(db, state="open", limit=request.limit, now=now)
    rumor_items = [
        Item(id=rumor.id, text=rumor.title, day=local_day(rumor.created_at), project=rumor.scope)
        for rumor in rumors
    ]
    return Sections(
        finished=[Group(kind="quest", title="Quests", total=quests.total, items=quest_items)],
        waiting=[Group(kind="rumor", title="Rumors", total=rumors.total, items=rumor_items)],
    )


def _build_quest_item(quest: Quest, notes: list[str]) -> Item:
    return Item(
        id=quest.id,
        text=quest.title,
        detail=quest.outcome,
        notes=[quest.state.replace("_", " "), *notes],
        day=local_day(quest.resolved_at),
        project=quest.scope,
    )
