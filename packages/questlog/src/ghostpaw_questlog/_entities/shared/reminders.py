"""A record's reminders, which calendars give as alarms: each so many seconds ahead, or a moment."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from ghostpaw_core import clock, limits
from ghostpaw_questlog._entities.shared.plain_fields import plain

Reminder = int | datetime

MOST_REMINDERS = 20
_FURTHEST_SECONDS = 10 * 366 * 86_400
_WORD = re.compile(r"(?<!\S)(?:@(-?[0-9]{1,14})|(-?[0-9]{1,9}))(?!\S)")


def check_reminders(
    reminders: Iterable[Reminder | timedelta], field: str = "reminders"
) -> str | None:
    words = dict.fromkeys(_word(one, field) for one in limits.batch(reminders, field))
    if len(words) > MOST_REMINDERS:
        raise limits.invalid(field, f"has more than {MOST_REMINDERS} entries")
    return " ".join(words) or None


def load_reminders(stored: str | None) -> tuple[Reminder, ...]:
    words = _WORD.findall(stored) if stored else ()
    return tuple(clock.from_ms(max(int(at), 0)) if at else int(ahead) for at, ahead in words)


def _word(reminder: Reminder | timedelta, field: str) -> str:
    if isinstance(reminder, datetime):
        return f"@{clock.to_ms(reminder, field)}"
    ahead = round(reminder.total_seconds()) if isinstance(reminder, timedelta) else reminder
    return str(limits.integer(ahead, field, -_FURTHEST_SECONDS, _FURTHEST_SECONDS))


# The declaration of the field, which quests and repeatables share.
REMINDERS = plain(check_reminders, load=load_reminders)
