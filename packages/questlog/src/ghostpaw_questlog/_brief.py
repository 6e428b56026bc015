"""What an agent should know about its commitments as it starts."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from ghostpaw_core import brief, clock
from ghostpaw_core.paging import Page
from ghostpaw_core.text import clip
from ghostpaw_questlog._records.fields import DEFAULT_PRIORITY
from ghostpaw_questlog._records.results import Occurrence, Overview, Quest, Rumor
from ghostpaw_questlog._views.overview import get_overview

# For each section. More are read only if these leave room.
_FIRST_ROWS = 15


def render_brief(
    db: sqlite3.Connection, max_chars: int = brief.DEFAULT_CHARS, *, now: datetime | None = None
) -> str:
    """Markdown within `max_chars`: in progress, overdue, today, next up, and open rumors."""
    now = clock.now(now)
    rows = min(brief.lines_that_could_fit(max_chars), _FIRST_ROWS)
    while True:
        sections = _sections(get_overview(db, limit=rows, now=now))
        size = sum(len(line) for section in sections for line in section.lines)
        if not size or size >= max_chars or all(len(one.lines) == one.total for one in sections):
            break
        rows = rows * max_chars // size + 1
    return brief.compose(
        f"Questlog, {clock.local(now):%a %Y-%m-%d %H:%M %Z}",
        sections,
        max_chars,
        empty="Nothing is in progress, due today or ready to pick up.",
        more="List them with review_questlog.",
    )


def _sections(overview: Overview) -> list[brief.Section]:
    pages: dict[str, Page[Any]] = {
        "In progress": overview.in_progress,
        "Overdue": overview.overdue,
        "Today": overview.today,
        "Next up": overview.next_up,
        "Open rumors": overview.rumors,
    }
    return [brief.Section(name, page.map(_line), page.total) for name, page in pages.items()]


def _line(record: Quest | Occurrence | Rumor) -> str:
    title = clip(record.title, 160)
    if isinstance(record, Rumor):
        return f"rumor {record.id}: {title}"
    if isinstance(record, Quest):
        name = f"quest {record.id}"
    else:
        name = f"repeatable {record.repeatable_quest_id} at {clock.iso(record.occurrence_at)}"
    facts = ", ".join(_facts(record))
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
