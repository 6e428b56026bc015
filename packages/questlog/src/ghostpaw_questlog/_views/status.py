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
        ahead = list_agenda(db, now, today, limit=limits.BATCH, now=now)
        counts = {
            "overdue": list_overdue_quests(db, limit=0, now=now).total,
            "today": ahead.total,
            "in progress": list_in_progress_quests(db, limit=0, now=now).total,
        }
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    timed = ((_time_of(work, now), work.title) for work in ahead)
    if coming := min(((at, title) for at, title in timed if at), default=None):
        title = clip(one_line(mask_secrets(coming[1])), _TITLE_CHARS)
        parts.append(f"{clock.local(coming[0]):%H:%M} {title}")
    return " · ".join(parts)


def _time_of(work: Work, now: datetime) -> datetime | None:
    """When it begins or is due later today, unless that is only the day."""
    tonight = clock.end_of(clock.local(now).date())
    times = (None if work.all_day else work.scheduled_start_at, work.effective_due_at)
    return next((at for at in times if at and now <= at < tonight), None)
