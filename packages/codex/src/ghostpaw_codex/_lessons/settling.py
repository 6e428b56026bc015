"""Accepting and dropping a lesson. Either is for good."""

import sqlite3
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ghostpaw_codex._changes.capture import remember
from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._history.file import History, hold_writer_lock, open_history
from ghostpaw_codex._history.places import describe_folder, find_place_ids, load_places
from ghostpaw_codex._history.project_changes import register_project
from ghostpaw_codex._lessons.entries import Entry, find_entry, make_not_found_error, save_decision
from ghostpaw_codex._lessons.lesson import Lesson
from ghostpaw_codex._lessons.listing import build_lesson
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.storage import atomic


def accept_lesson(
    db: sqlite3.Connection,
    lesson_id: int,
    *,
    text: str | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Lesson:
    """Keep a lesson, or `text` in its place, as a private belief of the lesson's project.

    The belief's provenance names the first quote's turn. If a belief has that claim already, it is
    left as it is, and becomes the lesson's.

    Raises:
        NotFoundError: The project has no such lesson.
        InvalidStateError: It is settled already, or history has never been turned on.
    """
    now = clock.now(now)
    if text is not None:
        text = limits.text(text, "text", limits.SENTENCE)
    with open_history(db) as history, hold_writer_lock(history.path):
        entry, lesson = _find_open_lesson(history, lesson_id, scope)
        lesson = replace(lesson, text=text or lesson.text)
        # The belief comes first: after a kill in between, accepting again finds it.
        belief_id = _ensure_belief(history, entry, lesson, now)
        with atomic(history.db):
            save_decision(history.db, entry, "accepted", belief_id, now)
    return replace(lesson, status="accepted", settled_at=now, belief_id=belief_id)


def drop_lesson(
    db: sqlite3.Connection, lesson_id: int, *, scope: str | None = None, now: datetime | None = None
) -> Lesson:
    """Never list or tell this lesson again, however often it recurs.

    Raises:
        NotFoundError: The project has no such lesson.
        InvalidStateError: It is settled already, or history has never been turned on.
    """
    now = clock.now(now)
    with open_history(db) as history, hold_writer_lock(history.path):
        entry, lesson = _find_open_lesson(history, lesson_id, scope)
        with atomic(history.db):
            save_decision(history.db, entry, "dropped", None, now)
    return replace(lesson, status="dropped", settled_at=now)


def _find_open_lesson(history: History, lesson_id: int, scope: str | None) -> tuple[Entry, Lesson]:
    entry = find_entry(history, lesson_id, find_place_ids(history, scope))
    if entry.status != "open":
        raise InvalidStateError(f"Lesson {lesson_id} was {entry.status} already.")
    lesson = build_lesson(history, entry)
    if lesson is None:
        raise make_not_found_error(lesson_id)
    return entry, lesson


def _ensure_belief(history: History, entry: Entry, lesson: Lesson, now: datetime) -> int:
    db = history.codex_db
    scope = _register_scope(history, entry)
    if held_id := find_id_by_claim(db, lesson.text, scope):
        return held_id
    quote = lesson.quotes[0]
    belief = remember(
        db,
        lesson.text,
        source=lesson.source,
        category=lesson.category,
        provenance=f"turn {quote.turn_id} of conversation {quote.conversation}",
        scope=scope,
        private=True,
        now=now,
    )
    return belief.id


def _register_scope(history: History, entry: Entry) -> str | None:
    """History may be all that knows the project. Its folder, if still there, names it best."""
    places = load_places(history.db)
    for place in (places[place_id] for place_id in entry.place_ids):
        folder = Path(place.folder)
        if place.folder and folder.is_dir() and describe_folder(folder).key == place.key:
            return ProjectLookup(history.codex_db).stored_scope(place.folder)
    with atomic(history.codex_db):
        register_project(history.codex_db, entry.scope)
    return entry.scope
