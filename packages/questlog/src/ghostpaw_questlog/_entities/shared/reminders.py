"""A record's reminders, which calendars give as alarms: each so many seconds ahead, or a moment."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from ghostpaw_core import clock, limits
from ghostpaw_questlog._entities.shared.plain_fields import plain

Reminder = int | datetime

MOST_REMINDERS = 20
_FURTHEST_SECONDS = 10 * 366 * 86_400
# The column holds a word for each reminder: "@1800000000000" is a moment, "900" the seconds ahead.
_WORD = re.compile(r"(?<!\S)(?:@(-?[0-9]{1,14})|(-?[0-9]{1,9}))(?!\S)")


def check_reminders(
    reminders: Iterable[Reminder | timedelta], field: str = "reminders"
) -> str | None:
    words = [_format_reminder(reminder, field) for reminder in limits.batch(reminders, field)]
    distinct_words = dict.fromkeys(words)
    if len(distinct_words) > MOST_REMINDERS:
        raise limits.invalid_field(field, f"has more than {MOST_REMINDERS} entries")
    return " ".join(distinct_words) or None


def load_reminders(stored: str | None) -> tuple[Reminder, ...]:
    if not stored:
        return ()
    reminders: list[Reminder] = []
    for instant, seconds_ahead in _WORD.findall(stored):
        if instant:
            reminders.append(clock.from_ms(max(int(instant), 0)))
        else:
            reminders.append(int(seconds_ahead))
    return tuple(reminders)


def _format_reminder(reminder: Reminder | timedelta, field: str) -> str:
    if isinstance(reminder, datetime):
        return f"@{clock.to_ms(reminder, field)}"
    if isinstance(reminder, timedelta):
        reminder = round(reminder.total_seconds())
    return str(limits.integer(reminder, field, -_FURTHEST_SECONDS, _FURTHEST_SECONDS))


# The declaration of the field, which quests and repeatables share.
REMINDERS = plain(check_reminders, load=load_reminders)
