"""The day in one line, for a shell prompt, a status line or cron."""

import sqlite3
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_questlog._entities.quests.quest import Work
from ghostpaw_questlog._entities.quests.quest_lists import list_in_progress_quests
from ghostpaw_questlog._entities.shared.times import day_of
from ghostpaw_questlog._views.agenda import list_agenda, list_overdue_quests

_TITLE_CHARS = 30


def status_line(db: sqlite3.Connection, now: datetime) -> str:
    """As in "1 overdue · 2 today · 1 in progress · 15:00 Dentist". Empty if nothing presses."""
    today = day_of(clock.to_ms(now))
    with storage.snapshot(db):
        rest_of_day = list_agenda(db, now, today, limit=limits.BATCH, now=now)
        counts = {
            "overdue": list_overdue_quests(db, limit=0, now=now).total,
            "today": rest_of_day.total,
            "in progress": list_in_progress_quests(db, limit=0, now=now).total,
        }
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    upcoming = []
    for work in rest_of_day:
        moment = _next_time_today(work, now)
        if moment:
            upcoming.append((moment, work.title))
    if upcoming:
        moment, title = min(upcoming)
        title = clip(one_line(mask_secrets(title)), _TITLE_CHARS)
        parts.append(f"{clock.to_local(moment):%H:%M} {title}")
    return " · ".join(parts)


def _next_time_today(work: Work, now: datetime) -> datetime | None:
    """When it begins or is due later today, unless that is only the day."""
    end_of_day = clock.end_of(clock.to_local(now).date())
    starts_at = work.scheduled_start_at
    if starts_at and not work.all_day and now <= starts_at < end_of_day:
        return starts_at
    due_at = work.effective_due_at
    if due_at and now <= due_at < end_of_day:
        return due_at
    return None
