"""Accepting and dropping a lesson."""

import sqlite3
from dataclasses import replace
from datetime import datetime

from ghostpaw_codex._changes.capture import remember
from ghostpaw_codex._changes.sharing import scopes_with_team
from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import find_id_by_claim, get_belief
from ghostpaw_codex._entities.guards.guard import guards_of
from ghostpaw_codex._entities.guards.patterns import check_pattern, check_patterns
from ghostpaw_codex._entities.guards.writing import GuardDraft, add_guards
from ghostpaw_codex._history.file import History, hold_writer_lock, open_history
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import find_place_ids
from ghostpaw_codex._history.turn_beliefs import format_provenance, register_scope
from ghostpaw_codex._lessons.belief_keys import make_belief_key
from ghostpaw_codex._lessons.entries import (
    Decision,
    Entry,
    find_entry,
    make_not_found_error,
    save_decision,
)
from ghostpaw_codex._lessons.lesson import Lesson
from ghostpaw_codex._lessons.listing import build_lesson
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core import clock, limits
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.errors import ConflictError, InvalidStateError
from ghostpaw_core.storage import atomic


def accept_lesson(
    db: sqlite3.Connection,
    lesson_id: int,
    *,
    text: str | None = None,
    before: str | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> Lesson:
    """Keep a lesson, or `text` in its place, as a private belief of the lesson's project.

    The belief's provenance names the first quote's turn. If a belief has that claim already, it
    becomes the lesson's. With `before`, the belief guards that command, or nothing is accepted.

    Raises:
        NotFoundError: The project has no such lesson.
        InvalidStateError: It is settled already, or history has never been turned on.
        ConflictError: The guard would go to a belief that is global or reaches a team.
    """
    now = clock.now(now)
    if before is not None:
        before = check_pattern(before, "before")
    if text is not None:
        text = limits.text(text, "text", limits.SENTENCE)
    with open_history(db) as history, hold_writer_lock(history.path):
        entry, lesson = _find_open_lesson(history, lesson_id, scope)
        lesson = replace(lesson, text=text or lesson.text)
        # The model is loaded before the file is locked.
        VECTORS.embed(get_embedder(), [lesson.text])
        # The belief comes first: after a kill in between, accepting again finds it.
        with atomic(db):
            decision = _keep_as_belief(history, entry, lesson, before, now)
            save_decision(db, entry, decision)
    return replace(lesson, status="accepted", settled_at=now, belief_id=decision.belief_id)


def drop_lesson(
    db: sqlite3.Connection, lesson_id: int, *, scope: str | None = None, now: datetime | None = None
) -> Lesson:
    """Don't list or tell this lesson again, however often it recurs.

    Raises:
        NotFoundError: The project has no such lesson.
        InvalidStateError: It is settled already, or history has never been turned on.
    """
    now = clock.now(now)
    with open_history(db) as history, hold_writer_lock(history.path):
        entry, lesson = _find_open_lesson(history, lesson_id, scope)
        save_decision(db, entry, Decision("dropped", now))
    return replace(lesson, status="dropped", settled_at=now)


def _find_open_lesson(history: History, lesson_id: int, scope: str | None) -> tuple[Entry, Lesson]:
    entry = find_entry(history, lesson_id, find_place_ids(history, scope))
    if entry.decision.status != "open":
        raise InvalidStateError(f"Lesson {lesson_id} was {entry.decision.status} already.")
    lesson = build_lesson(history, entry)
    if lesson is None:
        raise make_not_found_error(lesson_id)
    return entry, lesson


def _keep_as_belief(
    history: History, entry: Entry, lesson: Lesson, before: str | None, now: datetime
) -> Decision:
    db = history.codex_db
    scope = register_scope(history, entry.scope, entry.place_ids)
    held_id = find_id_by_claim(db, lesson.text, scope)
    belief_id = held_id or _remember_lesson(db, lesson, scope, before, now)
    is_guard_new = before is not None
    if held_id and before:
        is_guard_new = _guard_held_belief(db, get_belief(db, held_id, now), before, now)
    return Decision(
        status="accepted",
        settled_at=now,
        belief_id=belief_id,
        has_made_belief=held_id is None,
        guard_key=make_key(before) if is_guard_new else None,
        belief_key=make_belief_key(db, belief_id),
    )


def _remember_lesson(
    db: sqlite3.Connection, lesson: Lesson, scope: str | None, before: str | None, now: datetime
) -> int:
    quote = lesson.quotes[0]
    belief = remember(
        db,
        lesson.text,
        source=lesson.source,
        category=lesson.category,
        provenance=format_provenance(quote.turn_id, quote.conversation),
        scope=scope,
        before=before,
        private=True,
        now=now,
    )
    return belief.id


def _guard_held_belief(db: sqlite3.Connection, belief: Belief, pattern: str, now: datetime) -> bool:
    """Returns whether the guard is new. A lesson is private and its project's, and so is that."""
    guards = {guard.pattern: guard for guard in guards_of(db, [belief.id])}
    if pattern in guards and guards[pattern].is_accepted:
        return False
    problem = None
    if pattern in guards:
        problem = "its guard of that command is waiting to be accepted"
    elif belief.scope is None:
        problem = "it is global, so the guard would act in every project"
    elif not belief.private and belief.scope in scopes_with_team(db):
        problem = "it is shared, so the team would get the guard"
    if problem:
        raise ConflictError(
            f"Belief {belief.id} says that already, and {problem}. Nothing was accepted.",
            recovery="Accept the lesson in other words, or without a guard.",
        )
    # A belief has only so many.
    check_patterns([*guards, pattern], "before")
    add_guards(db, [(belief.id, GuardDraft(pattern, is_strict=None, is_accepted=True))], now)
    log.add_event(db, "edited", belief.id, now)
    return True
