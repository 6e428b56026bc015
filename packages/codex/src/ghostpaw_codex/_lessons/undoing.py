"""Undoing the decision on a lesson."""

import sqlite3
from datetime import datetime

from ghostpaw_codex._changes.erasure import delete_belief
from ghostpaw_codex._entities.beliefs import log
from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.guards.writing import inherit_guards, remove_other_guards
from ghostpaw_codex._history.file import History, hold_writer_lock, open_history
from ghostpaw_codex._history.keys import make_key
from ghostpaw_codex._history.places import find_place_ids
from ghostpaw_codex._lessons.belief_keys import list_changes, make_belief_key
from ghostpaw_codex._lessons.entries import (
    Decision,
    Entry,
    find_entry,
    load_entries,
    make_not_found_error,
    save_decision,
)
from ghostpaw_codex._lessons.lesson import Lesson
from ghostpaw_codex._lessons.listing import build_lesson
from ghostpaw_core import clock
from ghostpaw_core.errors import ConflictError, InvalidStateError
from ghostpaw_core.records.frozen import record
from ghostpaw_core.storage import atomic

_EXISTED = "it existed before"
_CHANGE_WORDS = {"absorbed": "merged", "unshared": "made private"}


@record
class UndoneLesson:
    """A `lesson` that waits again, and what became of the belief that it had.

    That belief was erased if there is an `erased_claim`. If it stays, `kept_because` says why.
    """

    lesson: Lesson
    belief_id: int | None = None
    erased_claim: str | None = None
    removed_guard: str | None = None
    kept_because: str | None = None


def undo_lesson(
    db: sqlite3.Connection,
    lesson_id: int,
    *,
    settled_at: datetime | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> UndoneLesson:
    """Let an accepted or dropped lesson wait again, and take back what accepting it made.

    Its belief is erased, unless that existed before: then it only loses the lesson's guard. A
    belief that was confirmed, shared or otherwise changed since stays as it is, with its guards.
    With `settled_at`, only the decision of that time is undone.

    Raises:
        NotFoundError: The project has no such lesson.
        InvalidStateError: It isn't settled, or history has never been turned on.
        ConflictError: It was settled at another time than `settled_at`.
    """
    now = clock.now(now)
    with open_history(db) as history, hold_writer_lock(history.path):
        entry = find_entry(history, lesson_id, find_place_ids(history, scope))
        _check_decision(entry, lesson_id, settled_at)
        lesson = build_lesson(history, entry._replace(decision=Decision("open")))
        if lesson is None:
            raise make_not_found_error(lesson_id)
        # The belief goes first: after a kill in between, undoing again finishes the work.
        with atomic(db):
            undone = _take_back_belief(history, entry, lesson, now)
            save_decision(db, entry, Decision("open"))
    return undone


def _check_decision(entry: Entry, lesson_id: int, settled_at: datetime | None) -> None:
    decision = entry.decision
    if decision.status == "open":
        raise InvalidStateError(f"Lesson {lesson_id} is waiting, so there is nothing to undo.")
    if settled_at and clock.to_ms(settled_at) != clock.to_ms(decision.settled_at):
        raise ConflictError(
            f"Lesson {lesson_id} was {decision.status} anew meanwhile, so nothing was undone.",
            recovery="Look at how it stands now, before you try again.",
        )


def _take_back_belief(
    history: History, entry: Entry, lesson: Lesson, now: datetime
) -> UndoneLesson:
    db = history.codex_db
    decision = entry.decision
    belief_id = decision.belief_id
    if belief_id is None or make_belief_key(db, belief_id) is None:
        return UndoneLesson(lesson)
    if reason := _find_reason_to_keep(history, entry, belief_id):
        return UndoneLesson(lesson, belief_id, kept_because=reason)

    guards = inherit_guards(db, [belief_id])
    made_guard = None
    for guard in guards:
        if make_key(guard.pattern) == decision.guard_key:
            made_guard = guard.pattern
    if decision.has_made_belief:
        claim = get_belief(db, belief_id, now).claim
        delete_belief(db, belief_id, now=now)
        return UndoneLesson(lesson, belief_id, erased_claim=claim, removed_guard=made_guard)
    remove_other_guards(db, belief_id, [guard for guard in guards if guard.pattern != made_guard])
    log.add_event(db, "edited", belief_id, now)
    return UndoneLesson(lesson, belief_id, removed_guard=made_guard, kept_because=_EXISTED)


def _find_reason_to_keep(history: History, entry: Entry, belief_id: int) -> str | None:
    """Why the belief must stay just as it is."""
    db = history.codex_db
    decision = entry.decision
    if not decision.has_made_belief and decision.guard_key is None:
        return _EXISTED
    settled_ms = clock.to_ms(decision.settled_at) or 0
    for other in load_entries(history, None):
        if other.ids == entry.ids or other.decision.belief_id != belief_id:
            continue
        # A later one may have asked for the same guard.
        is_later = (clock.to_ms(other.decision.settled_at) or 0) >= settled_ms
        if decision.has_made_belief or is_later:
            return f"lesson {other.ids[0]} was accepted as it too"
    if make_belief_key(db, belief_id) == decision.belief_key:
        return None

    changes = [change for change, time_ms in list_changes(db, belief_id) if time_ms > settled_ms]
    words = dict.fromkeys(_CHANGE_WORDS.get(change, change) for change in changes)
    return f"it was {' and '.join(words) or 'changed'} since"
