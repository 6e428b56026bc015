"""The envelopes about lessons, for the tools and for the `lessons` commands."""

import sqlite3
from datetime import datetime

from ghostpaw_codex import read
from ghostpaw_codex._entities.guards.guard import guards_of
from ghostpaw_codex._entities.guards.patterns import matches_any
from ghostpaw_codex._lessons.lesson import Fix, Lesson
from ghostpaw_codex._lessons.undoing import UndoneLesson
from ghostpaw_codex.tools._rows import belief_ref, full_row
from ghostpaw_core import clock
from ghostpaw_core.records.paging import Page
from ghostpaw_core.text import format_count
from ghostpaw_core.text.shell import list_simple_commands
from ghostpaw_core.tools import Envelope, list_reply, ref, success, suggest
from ghostpaw_core.tools.envelope import SUMMARY_CHARS, Json, warning


def build_lessons_reply(page: Page[Lesson], scope: str | None) -> Envelope:
    steps = []
    if page and page[0].status == "open":
        arguments = {"lessonId": page[0].id, "scope": scope}
        for action, condition in (("accept_lesson", "accepts"), ("drop_lesson", "rejects")):
            message = f"If the user {condition} it."
            steps.append(suggest("revise_belief", message, {"action": action, **arguments}))
    return list_reply(f"{format_count(page.total, 'lesson')}.", page, _lesson_row, next=steps)


def build_accepted_reply(db: sqlite3.Connection, lesson: Lesson, now: datetime) -> Envelope:
    assert lesson.belief_id is not None
    belief = read.get_belief_detail(db, lesson.belief_id, now=now)
    steps = []
    guards = guards_of(db, [belief.id])
    if lesson.offered_guard and not guards:
        steps.append(_offer_guard(belief.id, lesson.offered_guard, stops_working_form(lesson)))
    summary = f"Accepted lesson {lesson.id} as belief {belief.id}"
    if clock.to_ms(belief.created_at) != clock.to_ms(lesson.settled_at):
        summary += ", which said that already"
    if patterns := [f"`{guard.pattern}`" for guard in guards if guard.is_accepted]:
        summary += f". It guards {', '.join(patterns)}"
    return success(
        f"{summary}.",
        {"belief": full_row(belief), "turnId": lesson.quotes[0].turn_id},
        entities=[belief_ref(belief.id), ref("lesson", lesson.id)],
        next=steps,
    )


def build_dropped_reply(lesson: Lesson) -> Envelope:
    return success(f"Dropped lesson {lesson.id}.", entities=[ref("lesson", lesson.id)])


def build_undone_reply(undone: UndoneLesson) -> Envelope:
    sentences = [f"Lesson {undone.lesson.id} waits again."]
    warnings = []
    if undone.removed_guard:
        sentences.append(f"Removed the guard before `{undone.removed_guard}`.")
    if undone.erased_claim:
        erased = f"Erased belief {undone.belief_id}: {undone.erased_claim}"
        if len(" ".join([*sentences, erased])) <= SUMMARY_CHARS:
            sentences.append(erased)
        else:
            # A summary is clipped, and this may be the last copy of the person's wording.
            warnings.append(warning("belief_erased", erased))
    if undone.kept_because:
        message = f"Belief {undone.belief_id} wasn't taken back, as {undone.kept_because}."
        warnings.append(warning("belief_kept", message))
    data = {
        "beliefId": undone.belief_id,
        "erasedClaim": undone.erased_claim,
        "removedGuard": undone.removed_guard,
    }
    entities = [ref("lesson", undone.lesson.id)]
    return success(" ".join(sentences), data, entities=entities, warnings=warnings)


def stops_working_form(lesson: Lesson) -> bool:
    """Whether a fix's guard also matches the command that worked."""
    if not lesson.fix or not lesson.fix.guard:
        return False
    return matches_any(lesson.fix.guard, list_simple_commands(lesson.fix.worked))


def _offer_guard(belief_id: int, pattern: str, includes_working_form: bool) -> Json:
    message = f"If the user wants it, a guard stops `{pattern}` once in each conversation."
    if includes_working_form:
        message += " That includes the form that works."
    arguments = {"action": "correct", "beliefId": belief_id, "before": [pattern]}
    return suggest("revise_belief", message, arguments)


def _lesson_row(lesson: Lesson) -> Json:
    return ref("lesson", lesson.id) | {
        "type": lesson.kind,
        "status": None if lesson.status == "open" else lesson.status,
        "beliefId": lesson.belief_id,
        "scope": lesson.scope,
        "text": lesson.text,
        "source": lesson.source,
        "count": lesson.count,
        "firstAt": lesson.first_at,
        "lastAt": lesson.last_at,
        "quotes": [
            {"turnId": quote.turn_id, "at": quote.at, "text": quote.text} for quote in lesson.quotes
        ],
        "suggestedGuard": lesson.suggested_guard,
        "fix": lesson.fix and _fix_row(lesson.fix),
    }


def _fix_row(fix: Fix) -> Json:
    return {
        "worksAgain": fix.works_again or None,
        "actedAt": fix.acted_at,
        "failedBefore": fix.failed_before,
        "told": fix.told,
        "stopped": fix.stopped,
        "failedSince": fix.failed_since,
    }
