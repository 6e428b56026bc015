"""What an agent should know about its commitments as it starts."""

import sqlite3
from datetime import datetime
from typing import Any

from ghostpaw_core import brief, clock, limits, storage
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import uids
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.claims.claim import notice_future_signs
from ghostpaw_questlog._entities.claims.holders import list_claims_here
from ghostpaw_questlog._entities.claims.losses import describe_loss, list_recent_losses
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_lists import list_latest_outcomes
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import Occurrence
from ghostpaw_questlog._entities.rumors.rumor import Rumor
from ghostpaw_questlog._entities.shared.selection import Selection
from ghostpaw_questlog._views.overview import Overview, get_overview
from ghostpaw_questlog._views.record_lines import (
    NAME_CHARS,
    format_outcome_line,
    format_record_line,
)

# A first guess at how many rows fill the brief. More are read only if those leave room.
_CHARS_PER_ROW = 150
_SPARE_ROWS = 3
_OUTCOMES_SHOWN = 3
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
    row_limit = limits.integer(max_chars, "max_chars", 1) // _CHARS_PER_ROW + _SPARE_ROWS
    notice_future_signs(db, clock.to_ms(now))
    with storage.snapshot(db):
        selection = Selection(db, now=now)
        claims = _claims_by_heading(selection, worker)
        losses = list_recent_losses(selection, worker)
        resolved = list_latest_outcomes(selection, _OUTCOMES_SHOWN)
        while True:
            overview = get_overview(db, limit=row_limit, now=now)
            sections = _build_sections(db, overview, claims, now)
            chars = _count_chars(sections, stop_at=max_chars)
            has_all_rows = all(len(section.lines) >= section.total for section in sections)
            if chars == 0 or chars >= max_chars or has_all_rows:
                break
            row_limit = row_limit * max_chars // chars + 1

    title = f"Questlog, {clock.to_local(now):%a %Y-%m-%d %H:%M %Z}"
    if chars == 0 and (resolved or losses):
        # Core says this by itself only when every section is empty.
        title += f"\n{_EMPTY}"
    loss_lines = [describe_loss(loss) for loss in losses]
    outcome_lines = [format_outcome_line(quest) for quest in resolved]
    return brief.compose_brief(
        title,
        [
            brief.Section("Lost claims", loss_lines, len(loss_lines)),
            *sections,
            brief.Section("Latest outcomes", outcome_lines, len(outcome_lines)),
        ],
        max_chars,
        empty=_EMPTY,
        more="List them with review_questlog.",
    )


def _claims_by_heading(selection: Selection, worker: Worker) -> dict[str, Page[Quest]]:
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


def _count_chars(sections: list[brief.Section], *, stop_at: int) -> int:
    """Stops early, because a line is only formatted when it is read."""
    chars = 0
    for section in sections:
        for line in section.lines:
            chars += len(line)
            if chars >= stop_at:
                return chars
    return chars


def _build_sections(
    db: sqlite3.Connection, overview: Overview, claims: dict[str, Page[Quest]], now: datetime
) -> list[brief.Section]:
    claimed_ids = {quest.id for page in claims.values() for quest in page}
    other_started = [quest for quest in overview.in_progress if quest.id not in claimed_ids]
    pages: dict[str, Page[Any]] = {
        **claims,
        "In progress": Page(other_started, overview.in_progress.total - len(claimed_ids)),
        "Overdue": overview.overdue,
        "Today": overview.today,
        "Next up": overview.next_up,
        "Open rumors": overview.rumors,
    }
    authors = _load_authors(db, [record for page in pages.values() for record in page])

    def format_line(record: Quest | Occurrence | Rumor) -> str:
        line = format_record_line(now, record)
        kind, record_id = _stored_kind_and_id(record)
        author = authors[kind].get(record_id)
        if author:
            line += f" [by {clip(author, NAME_CHARS)}]"
        return line

    return [
        brief.Section(heading, brief.LazyLines(page, format_line), page.total)
        for heading, page in pages.items()
    ]


def _load_authors(
    db: sqlite3.Connection, records: list[Quest | Occurrence | Rumor]
) -> dict[str, dict[int, str]]:
    """Who wrote the records, by kind and then by id."""
    ids_by_kind: dict[str, set[int]] = {}
    for record in records:
        kind, record_id = _stored_kind_and_id(record)
        ids_by_kind.setdefault(kind, set()).add(record_id)
    return {kind: uids.authors_of(db, kind, ids) for kind, ids in ids_by_kind.items()}


def _stored_kind_and_id(record: Quest | Occurrence | Rumor) -> tuple[str, int]:
    """An occurrence isn't stored, so its repeatable stands for it."""
    if isinstance(record, Occurrence):
        return "repeatable_quest", record.repeatable_quest_id
    if isinstance(record, Quest):
        return "quest", record.id
    return "rumor", record.id
