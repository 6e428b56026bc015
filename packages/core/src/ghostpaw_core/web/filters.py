"""How templates show values."""

from datetime import date, datetime

from ghostpaw_core import clock
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.differences import differences

_SPANS = (
    ("year", 365 * 86_400),
    ("month", 30 * 86_400),
    ("day", 86_400),
    ("hour", 3_600),
    ("minute", 60),
)


def day(when: date) -> str:
    """As in "22 Mar 2027"."""
    local = clock.local(when) if isinstance(when, datetime) else when
    return f"{local.day} {local:%b %Y}"


def time_of_day(moment: datetime) -> str:
    return f"{clock.local(moment):%H:%M}"


def relative(moment: datetime, now: datetime) -> str:
    """As in "3 days ago" or "in 2 hours"."""
    seconds = (moment - now).total_seconds()
    for unit, size in _SPANS:
        if abs(seconds) >= size:
            span = format_count(round(abs(seconds) / size), unit)
            return f"in {span}" if seconds > 0 else f"{span} ago"
    return "just now"


def percent(share: float) -> str:
    return f"{share:.0%}"


FILTERS = {
    function.__name__: function
    for function in (
        clip,
        clock.iso,
        format_count,
        day,
        differences,
        percent,
        relative,
        time_of_day,
    )
}
