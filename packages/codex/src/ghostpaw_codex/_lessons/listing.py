"""Reading lessons. The library's functions first look for what is new in history."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from ghostpaw_codex._history.coverage import find_places_or_warn
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.search.agent_access import open_for_agent
from ghostpaw_codex._history.update import open_updated
from ghostpaw_codex._lessons.entries import Entry, find_entry, load_entries
from ghostpaw_codex._lessons.kinds import KINDS
from ghostpaw_codex._lessons.lesson import Lesson, LessonStatus, Quote
from ghostpaw_core import limits
from ghostpaw_core.caller import Caller
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.storage import snapshot

_MOST_QUOTES = 3


def list_lessons(
    db: sqlite3.Connection,
    *,
    status: LessonStatus | None = "open",
    scope: str | None = None,
    limit: int | None = 20,
    offset: int = 0,
    now: datetime | None = None,
) -> Page[Lesson]:
    """The lessons that wait for a decision, or those of another status, or with None all.

    Those from the most conversations come first, and then the latest.

    Raises:
        InvalidStateError: History has never been turned on.
    """
    if status is not None:
        limits.choice(status, "status", get_args(LessonStatus))
    with open_updated(db, scope=scope, now=now) as history:
        lessons = load_lessons(history, find_places_or_warn(history, scope), status)
    return page_of(lessons, limit, offset)


def list_lessons_for_agent(
    db: sqlite3.Connection,
    status: LessonStatus | None,
    scope: str | None,
    caller: Caller,
    now: datetime,
) -> list[Lesson]:
    """Only where history is on."""
    with open_for_agent(db, scope, caller, now) as (history, place_ids):
        return load_lessons(history, place_ids, status)


def check_agent_access(
    db: sqlite3.Connection, lesson_id: int, scope: str | None, now: datetime
) -> None:
    """An agent settles only what it could have listed."""
    with open_for_agent(db, scope, Caller.SERVER, now) as (history, place_ids):
        find_entry(history, lesson_id, place_ids)


def load_lessons(
    history: History, place_ids: Sequence[int] | None, status: LessonStatus | None
) -> list[Lesson]:
    lessons = []
    with snapshot(history.db):
        for entry in load_entries(history, place_ids):
            if status in (None, entry.decision.status) and (lesson := build_lesson(history, entry)):
                lessons.append(lesson)
    lessons.sort(key=lambda lesson: (lesson.count, lesson.last_at), reverse=True)
    return lessons


def build_lesson(history: History, entry: Entry) -> Lesson | None:
    """None if history has too little of it, as after its conversations were forgotten."""
    evidence = KINDS[entry.kind](history, entry)
    if evidence is None:
        return None
    quotes = evidence.quotes
    return Lesson(
        id=entry.ids[0],
        kind=entry.kind,
        scope=entry.scope,
        status=entry.decision.status,
        text=evidence.text,
        count=len({quote.conversation for quote in quotes}),
        first_at=min(quote.at for quote in quotes),
        last_at=max(quote.at for quote in quotes),
        quotes=_choose_quotes(quotes),
        source=evidence.source,
        category=evidence.category,
        settled_at=entry.decision.settled_at,
        belief_id=entry.decision.belief_id,
        fix=evidence.fix,
        suggested_guard=evidence.suggested_guard,
    )


def _choose_quotes(quotes: Sequence[Quote]) -> tuple[Quote, ...]:
    """Typed ones first, and then the latest. Each conversation has one before any has a second."""
    ranked = sorted(quotes, key=lambda quote: (quote.is_typed, quote.at), reverse=True)
    best_by_conversation: dict[str, Quote] = {}
    for quote in ranked:
        best_by_conversation.setdefault(quote.conversation, quote)
    in_order = dict.fromkeys([*best_by_conversation.values(), *ranked])
    return tuple(in_order)[:_MOST_QUOTES]
