"""Time: aware datetimes in the library, epoch milliseconds in files, ISO 8601 in tools."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import overload

from ghostpaw_core.limits import QUOTED_CHARS, invalid_field
from ghostpaw_core.messages import Message
from ghostpaw_core.settings import read_setting
from ghostpaw_core.text import clip, format_count

DAY_MS = 86_400_000
# The years of `_YEARS` in epoch milliseconds, and a day more at each end for the zones' offsets.
MS_RANGE = (-2_209_075_200_000, 221_845_478_400_000)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
# Wide enough for any calendar, and narrow enough that adding an offset can't overflow.
_YEARS = range(1900, 9000)
# Milliseconds from 1973 to 5138. A number outside them is taken for another unit.
_MIN_PLAUSIBLE_MS = 1e11
_MAX_PLAUSIBLE_MS = 1e14
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_HALF_A_YEAR_IN_DAYS = 180
_EXAMPLES = "such as 2027-03-22 or 2027-03-22T09:00"


def zone(name: str | None = None, field: str = "timezone") -> tzinfo:
    """The zone called `name`; without one, the user's: `GHOSTPAW_TZ`, else the system's."""
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    if not name:
        name = read_setting("tz")
        field = "GHOSTPAW_TZ"
    try:
        if name:
            return ZoneInfo(name)
        from tzlocal import get_localzone

        return get_localzone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        problem = "is not an IANA zone such as Europe/Berlin"
        if name:
            raise invalid_field(field, f"{clip(name, QUOTED_CHARS)!r} {problem}") from None
        raise invalid_field(field, f"must be set, as the system's zone {problem}") from None


def now(moment: datetime | None = None) -> datetime:
    """`moment`, or the present, in UTC and to the millisecond. The only read of the clock."""
    if moment is None:
        moment = datetime.now(UTC)
    return from_ms(to_ms(moment, "now"))


@overload
def to_ms(moment: datetime, field: str = ...) -> int: ...
@overload
def to_ms(moment: datetime | None, field: str = ...) -> int | None: ...
def to_ms(moment: datetime | None, field: str = "time") -> int | None:
    if moment is None:
        return None
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise invalid_field(field, "must be a datetime with a time zone")
    _check_year(moment, field)
    return (moment - _EPOCH) // _MILLISECOND


@overload
def from_ms(ms: int) -> datetime: ...
@overload
def from_ms(ms: int | None) -> datetime | None: ...
def from_ms(ms: int | None) -> datetime | None:
    if ms is None:
        return None
    return _EPOCH + _MILLISECOND * ms


def to_local(moment: datetime) -> datetime:
    return moment.astimezone(zone())


def to_local_date(moment: datetime) -> date:
    """Finding the system's zone by name would slow every hook, and a day needs none."""
    if read_setting("tz"):
        return to_local(moment).date()
    return moment.astimezone().date()


def start_of(when: date, tz: tzinfo | None = None) -> datetime:
    """A datetime as it is; for a date, the first instant of that local day."""
    if isinstance(when, datetime):
        return when
    return datetime.combine(when, time.min, tz or zone()).astimezone(UTC)


def end_of(when: date, tz: tzinfo | None = None) -> datetime:
    """A datetime as it is; for a date, the last millisecond of that local day."""
    if isinstance(when, datetime):
        return when
    return start_of(when + timedelta(days=1), tz) - _MILLISECOND


def iso(moment: datetime, timespec: str = "seconds") -> str:
    """ISO 8601 in the user's zone, with the offset."""
    return to_local(moment).isoformat(timespec=timespec)


def time_in_message(moment: datetime, timespec: str = "seconds") -> Message:
    """A value for a message: `iso(moment)` for programs, and "2027-03-22 09:00" on a page."""
    # Without its zone: one that was read from /etc/localtime can't be pickled or deep-copied.
    wall_clock = to_local(moment).replace(tzinfo=None)
    return Message("time", "{iso}", iso=iso(moment, timespec), local=wall_clock)


def day_name(day: date, today: date, *, near: bool = True) -> str:
    """As in "Mon 22 Mar", with the year when it is far off. `near` allows "tomorrow"."""
    days_away = (day - today).days
    if near and days_away in _NEAR_DAYS:
        return _NEAR_DAYS[days_away]
    name = f"{day:%a} {day.day} {day:%b}"
    if abs(days_away) >= _HALF_A_YEAR_IN_DAYS:
        return f"{name} {day.year}"
    return name


def span_name(span: timedelta) -> str:
    """As in "3 hours" or "20 days", rounded down."""
    if span < timedelta(minutes=1):
        return "under a minute"
    if span < timedelta(hours=2):
        return format_count(span // timedelta(minutes=1), "minute")
    if span < timedelta(days=2):
        return format_count(span // timedelta(hours=1), "hour")
    return format_count(span.days, "day")


def parse(value: object, field: str, tz: tzinfo | None = None) -> datetime | date:
    """Read ISO 8601 or epoch milliseconds. A day alone stays a `date`; no offset means `tz`."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise invalid_field(field, f"must be ISO 8601, {_EXAMPLES}, or epoch milliseconds")
    if not isinstance(value, str):
        return _parse_epoch_ms(value, field)
    text = value.strip().upper()
    when = _parse_iso(text)
    if when is None:
        if _NUMBER.fullmatch(text):
            return _parse_epoch_ms(float(text), field)
        template = "{text!r} is not an ISO 8601 time, " + _EXAMPLES
        raise invalid_field(field, Message("not_a_time", template, text=clip(value, QUOTED_CHARS)))
    _check_year(when, field)
    if isinstance(when, datetime) and when.tzinfo is None:
        return when.replace(tzinfo=tz or zone())
    return when


def _parse_iso(text: str) -> datetime | date | None:
    # `fromisoformat` takes any character as the separator, and so reads some numbers as times.
    if len(text) != len("YYYYMMDD") and _NUMBER.fullmatch(text):
        return None
    try:
        if "T" in text or " " in text:
            return datetime.fromisoformat(text)
        return date.fromisoformat(text)
    except ValueError:
        return None


def _parse_epoch_ms(value: float, field: str) -> datetime:
    if abs(value) < _MIN_PLAUSIBLE_MS:
        raise invalid_field(field, f"{value:.0f} looks like seconds; give milliseconds or ISO 8601")
    if value >= _MAX_PLAUSIBLE_MS:
        raise invalid_field(field, "looks like microseconds or nanoseconds; give milliseconds")
    # Not `value <= 0`, which would let NaN pass.
    if not value > 0:
        raise invalid_field(
            field, "is not a time in epoch milliseconds; before 1973, give ISO 8601"
        )
    return from_ms(int(value))


def _check_year(when: date, field: str) -> None:
    if when.year not in _YEARS:
        raise invalid_field(field, f"must lie in the years {_YEARS[0]} to {_YEARS[-1]}")
