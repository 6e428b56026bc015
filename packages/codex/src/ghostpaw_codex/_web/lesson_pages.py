"""The page on which lessons are accepted, dropped and undone."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ghostpaw_codex import read, write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import get_beliefs, latest_version_ids
from ghostpaw_codex._history.file import find_history_file
from ghostpaw_codex._lessons.lesson import Lesson
from ghostpaw_codex._web.site import site
from ghostpaw_codex.tools._lesson_replies import (
    build_accepted_reply,
    build_dropped_reply,
    build_undone_reply,
    stops_working_form,
)
from ghostpaw_core import clock, limits, notices
from ghostpaw_core.messages import FieldName
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.tools.envelope import Envelope, Json, add_notices, add_warning
from ghostpaw_core.tools.secret_check import KEEP_SECRET, check_copied_text, keeping_secrets
from ghostpaw_core.web import Visit

_CONFLICTS_NAMED = 3


@site.page("/lessons", "lessons.html")
def lesson_list(visit: Visit) -> dict[str, Any]:
    has_history = find_history_file(visit.db) is not None
    lessons: Sequence[Lesson] = ()
    with notices.collect_notices() as messages:
        if has_history:
            lessons = read.list_lessons(visit.db, status=None, limit=None, now=visit.now)
    waiting = [lesson for lesson in lessons if lesson.status == "open"]
    settled = [lesson for lesson in lessons if lesson.status != "open"]
    settled.sort(key=lambda lesson: lesson.settled_at or visit.now, reverse=True)

    shows_settled = visit.param("show") == "settled"
    listed = settled if shows_settled else waiting
    shown = page_of(listed, **visit.window())
    return {
        "lessons": shown,
        "shows_settled": shows_settled,
        "waiting_count": len(waiting),
        "settled_count": len(settled),
        "next_ids": _find_next_ids(listed),
        "beliefs": _load_latest_beliefs(visit, shown),
        "is_history_off": not has_history or "history_off" in messages,
        "history_behind": messages.get("history_behind"),
        "stops_working_form": stops_working_form,
        "to_ms": clock.to_ms,
    }


@site.action
def accept_lesson(visit: Visit, values: Json) -> Envelope:
    """Every form sends the claim, so a lesson is accepted in the words that were shown."""
    claim = limits.text(values.get("claim"), "claim", limits.SENTENCE)
    before = values.get("before")
    if values.get("needsGuard"):
        before = limits.text(before, "before", limits.SENTENCE)
    with notices.collect_notices() as messages, keeping_secrets(KEEP_SECRET in values):
        check_copied_text(claim, FieldName("claim"))
        check_copied_text(str(before or ""), FieldName("before"))
        lesson = write.accept_lesson(
            visit.db, _read_lesson_id(values), text=claim, before=before, now=visit.now
        )
    envelope = build_accepted_reply(visit.db, lesson, visit.now)
    add_notices(envelope, messages)
    _warn_of_conflicts(envelope, visit, lesson)
    return _offer_undo(envelope, lesson)


@site.action
def drop_lesson(visit: Visit, values: Json) -> Envelope:
    lesson = write.drop_lesson(visit.db, _read_lesson_id(values), now=visit.now)
    return _offer_undo(build_dropped_reply(lesson), lesson)


@site.action
def undo_lesson(visit: Visit, values: Json) -> Envelope:
    settled_at = clock.from_ms(limits.integer(values.get("settledMs"), "settledMs"))
    undone = write.undo_lesson(
        visit.db, _read_lesson_id(values), settled_at=settled_at, now=visit.now
    )
    return build_undone_reply(undone)


def _read_lesson_id(values: Json) -> int:
    return limits.integer(values.get("lessonId"), "lessonId")


def _offer_undo(envelope: Envelope, lesson: Lesson) -> Envelope:
    envelope["data"] = {"settledLesson": lesson}
    return envelope


def _warn_of_conflicts(envelope: Envelope, visit: Visit, lesson: Lesson) -> None:
    assert lesson.belief_id is not None
    nearest = read.list_belief_proximity(
        visit.db, lesson.belief_id, limit=_CONFLICTS_NAMED, now=visit.now
    )
    for near in nearest:
        if near.relation == "possible_conflict":
            message = f"It may conflict with belief {near.id}: {near.current_claim}"
            add_warning(envelope, "possible_conflict", message)


def _find_next_ids(lessons: Sequence[Lesson]) -> dict[int, int]:
    """Which lesson gets the focus when one leaves the list. After the last, the one before it."""
    ids = [lesson.id for lesson in lessons]
    next_ids = dict(pairwise(ids))
    if len(ids) > 1:
        next_ids[ids[-1]] = ids[-2]
    return next_ids


def _load_latest_beliefs(visit: Visit, lessons: Sequence[Lesson]) -> dict[int, Belief]:
    """By lesson. One that was erased, or moved out of the lesson's project, is left out."""
    belief_ids = [lesson.belief_id for lesson in lessons if lesson.belief_id]
    latest_ids = latest_version_ids(visit.db, belief_ids)
    beliefs = get_beliefs(visit.db, latest_ids.values(), visit.now)
    visible = {}
    for lesson in lessons:
        belief = beliefs.get(latest_ids.get(lesson.belief_id or 0, 0))
        if belief and belief.scope in (None, lesson.scope):
            visible[lesson.id] = belief
    return visible
