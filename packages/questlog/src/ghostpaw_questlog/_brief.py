"""What an agent should know about its commitments as it starts."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime, time
from itertools import accumulate
from typing import Any

from ghostpaw_core import brief, clock, limits, storage
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import uids
from ghostpaw_core.text import clip
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._entities.claims.claim import describe_claim_ages
from ghostpaw_questlog._entities.claims.holders import list_claims_here
from ghostpaw_questlog._entities.claims.losses import describe_loss, list_recent_losses
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_lists import list_latest_outcomes
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.checks import (
    DEFAULT_PRIORITY,
)
from ghostpaw_questlog._entities.shared.selection import Selection
from ghostpaw_questlog._views.overview import Overview, get_overview

# Each section starts with a row for so many characters. Only if those leave room are more read.
_CHARS_A_ROW = 150
_OUTCOMES = 3
_EMPTY = "Nothing is in progress, due today or ready to pick up."


def render_brief(
    db: sqlite3.Connection, max_chars: int = brief.DEFAULT_CHARS, *, now: datetime | None = None
) -> str:
    """Markdown within `max_chars`: claims, what is overdue, today and next, outcomes and rumors."""
    return render_brief_for(Worker.current(), db, max_chars, now=now)


def render_brief_for(
    worker: Worker, db: sqlite3.Connection, max_chars: int, *, now: datetime | None = None
) -> str:
    """The brief, in which the claims of `worker` are shown as its own."""
    now = clock.now(now)
    rows = limits.integer(max_chars, "max_chars", 1) // _CHARS_A_ROW + 3
    with storage.snapshot(db):
        selection = Selection(db, now=now)
        claimed = _claimed_here(selection, worker)
        lost = list_recent_losses(selection, worker)
        resolved = list_latest_outcomes(selection, _OUTCOMES)
        while True:
            sections = _sections(db, get_overview(db, limit=rows, now=now), claimed, now)
            size = _size_up_to(max_chars, sections)
            is_whole = all(len(one.lines) >= one.total for one in sections)
            if not size or size >= max_chars or is_whole:
                break
            rows = rows * max_chars // size + 1
    title = f"Questlog, {clock.local(now):%a %Y-%m-%d %H:%M %Z}"
    return brief.compose_brief(
        f"{title}\n{_EMPTY}" if (resolved or lost) and not size else title,
        [
            brief.Section("Lost claims", [*map(describe_loss, lost)], len(lost)),
            *sections,
            brief.Section("Latest outcomes", [*map(_outcome_line, resolved)], len(resolved)),
        ],
        max_chars,
        empty=_EMPTY,
        more="List them with review_questlog.",
    )


def _claimed_here(selection: Selection, worker: Worker) -> dict[str, Page[Quest]]:
    """The quests that were claimed in the worker's worktree, by the heading of their section."""
    here = list_claims_here(selection, worker)
    ids_by_heading = {
        "Your claims": here.own,
        "Claimed in this worktree, through a server that still runs": here.running,
    }
    return {
        heading: Page(load_quests(selection.db, ids, selection.now))
        for heading, ids in ids_by_heading.items()
        if ids
    }


def _size_up_to(most: int, sections: list[brief.Section]) -> int:
    size = 0
    for size in accumulate(len(line) for section in sections for line in section.lines):
        if size >= most:
            break
    return size


def _sections(
    db: sqlite3.Connection, overview: Overview, claimed: dict[str, Page[Quest]], now: datetime
) -> list[brief.Section]:
    listed = {quest.id for page in claimed.values() for quest in page}
    held = overview.in_progress
    pages: dict[str, Page[Any]] = {
        **claimed,
        "In progress": Page(
            (one for one in held if one.id not in listed), held.total - len(listed)
        ),
        "Overdue": overview.overdue,
        "Today": overview.today,
        "Next up": overview.next_up,
        "Open rumors": overview.rumors,
    }
    subjects = {_subject(record) for page in pages.values() for record in page}
    authors = {
        (kind, record_id): author
        for kind in {kind for kind, _ in subjects}
        for record_id, author in uids.authors_of(
            db, kind, (at for k, at in subjects if k == kind)
        ).items()
    }

    def line(record: Quest | Occurrence | Rumor) -> str:
        author = authors.get(_subject(record))
        return format_record_line(now, record) + (f" [by {clip(author, 40)}]" if author else "")

    return [
        brief.Section(name, brief.LazyLines(page, line), page.total) for name, page in pages.items()
    ]


def _subject(record: Quest | Occurrence | Rumor) -> tuple[str, int]:
    if isinstance(record, Occurrence):
        return "repeatable_quest", record.repeatable_quest_id
    return "quest" if isinstance(record, Quest) else "rumor", record.id


def _outcome_line(quest: Quest) -> str:
    facts = f"{quest.state} {_short(quest.resolved_at or quest.updated_at)}"
    return f"quest {quest.id}: {_text(quest.title, 80)} ({facts}): {_text(quest.outcome, 200)}"


def _text(stored: str | None, most: int) -> str:
    """The brief masks secrets, but wouldn't know one that is cut short."""
    return clip(mask_secrets(stored), most) if stored and len(stored) > most else stored or ""


def format_record_line(now: datetime, record: Quest | Occurrence | Rumor) -> str:
    claim = record.claim if isinstance(record, Quest) else None
    title = _text(record.title, 100 if claim else 160)
    if isinstance(record, Rumor):
        return f"rumor {record.id}: {title}"
    if isinstance(record, Quest):
        name = f"quest {record.id}"
    else:
        name = f"repeatable {record.repeatable_quest_id} at {clock.iso(record.occurrence_at)}"
    ages = describe_claim_ages(now - claim.claimed_at, now - claim.last_seen_at) if claim else ()
    facts = ", ".join([*_facts(record), *ages])
    if claim and claim.last_note:
        return f"{name}: {title} ({facts}). Last note: {_text(claim.last_note, 200)}"
    return f"{name}: {title} ({facts})" if facts else f"{name}: {title}"


def _facts(work: Quest | Occurrence) -> Iterator[str]:
    if work.assignee:
        yield clip(work.assignee, 40)
    if work.priority != DEFAULT_PRIORITY:
        yield f"priority {work.priority}"
    if work.scheduled_start_at:
        yield f"scheduled {_short(work.scheduled_start_at)}"
    if work.effective_due_at:
        yield f"{'was due' if work.overdue else 'due'} {_short(work.effective_due_at)}"
    if work.missed_occurrences:
        yield f"{work.missed_occurrences} missed before it"
    if isinstance(work, Quest) and work.blockers:
        yield f"blocked by {' '.join(f'#{blocker.id}' for blocker in work.blockers[:5])}"
    if isinstance(work, Quest) and work.deferred and work.not_before_at:
        yield f"not before {_short(work.not_before_at)}"


def _short(moment: datetime) -> str:
    local = clock.local(moment)
    whole_day = local.time() == time.min or local.time() >= time(23, 59, 59)
    return f"{local:%Y-%m-%d}" if whole_day else f"{local:%Y-%m-%d %H:%M}"
