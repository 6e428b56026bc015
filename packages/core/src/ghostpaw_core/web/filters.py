"""How templates show values."""

from datetime import date, datetime

from ghostpaw_core import clock
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.differences import differences
from ghostpaw_core.web.forms.consents import consent_name

_SECONDS_BY_UNIT = (
    ("year", 365 * 86_400),
    ("month", 30 * 86_400),
    ("day", 86_400),
    ("hour", 3_600),
    ("minute", 60),
)


def day(when: date) -> str:
    """As in "22 Mar 2027"."""
    if isinstance(when, datetime):
        when = clock.to_local(when)
    return f"{when.day} {when:%b %Y}"


def time_of_day(moment: datetime) -> str:
    return f"{clock.to_local(moment):%H:%M}"


def relative_time(moment: datetime, now: datetime) -> str:
    """As in "3 days ago" or "in 2 hours"."""
    seconds = (moment - now).total_seconds()
    for unit, size in _SECONDS_BY_UNIT:
        if abs(seconds) >= size:
            span = format_count(round(abs(seconds) / size), unit)
            if seconds > 0:
                return f"in {span}"
            return f"{span} ago"
    return "just now"


def percent(share: float) -> str:
    return f"{share:.0%}"


FILTERS = {
    "clip": clip,
    "consent_name": consent_name,
    "day": day,
    "differences": differences,
    "format_count": format_count,
    "iso": clock.iso,
    "percent": percent,
    "relative": relative_time,
    "time_of_day": time_of_day,
}
