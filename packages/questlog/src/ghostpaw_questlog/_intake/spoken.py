"""Times, durations and rhythms as people type them. What could mean two things is asked about."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import permutations

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.text import clip
from ghostpaw_questlog._records.fields import When
from ghostpaw_questlog._recurrence.rule import WEEKDAYS

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_UNITS = {
    spelling: unit
    for unit, others in {
        "minute": ("min", "mins"),
        "hour": ("h", "hr", "hrs"),
        "day": ("d",),
        "week": ("w", "wk", "wks"),
        "month": ("mo", "mos"),
        "year": ("y", "yr", "yrs"),
    }.items()
    for spelling in (unit, f"{unit}s", *others)
}
_FREQUENCIES = {
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
MONTH_END = "FREQ=MONTHLY;BYMONTHDAY=-1"
_RHYTHMS = {
    **{frequency.lower(): f"FREQ={frequency}" for frequency in _FREQUENCIES.values()},
    **dict.fromkeys(("weekday", "weekdays"), "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
    **dict.fromkeys(("quarter", "quarterly"), "FREQ=MONTHLY;INTERVAL=3"),
    **dict.fromkeys(("eom", "month-end"), MONTH_END),
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1}
_CLOCK = r"(?:^|\s)(?:at )?(noon|\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m)(?=\s|$)"
_NTH = r"(\d\d?)(?:st|nd|rd|th)"


def when(text: str, option: str, now: datetime) -> When:
    """A day, or a moment if `text` has a time of day. What names no year or week lies ahead."""
    now, said = clock.local(now), " ".join(text.lower().replace(",", " ").split())
    with suppress(ValueError, OverflowError):
        if (found := _relative(said, now) or _day_and_time(said, now)) is not None:
            return found
    if len(readings := _day_and_month(said.partition(" ")[0], now.date())) > 1:
        raise ClarificationError(
            f"{option} {clip(said, 60)!r} is ambiguous, as day and month come in either order. "
            "Write it as year-month-day, or name the month.",
            reason="ambiguous_date",
            missing=[option],
            options=[f"{day} ({day.day} {day:%B})" for day in readings],
        )
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}", said):
        return clock.parse(text, option)
    raise InvalidInputError(
        f"{option} {clip(text, 60)!r} is not a time that can be read.",
        recovery="Try friday, tomorrow 9:00, +3d, +2h, +1mo, eom, jan 5 or 2027-01-05.",
    )


def seconds(text: str, option: str) -> int:
    """A length of time such as `45m`, `1.5h` or `1h30m`."""
    units = {"d": 86_400, "h": 3_600, "m": 60}
    part = r"(\d{1,6}(?:\.\d+)?)(days?|d|hours?|h|minutes?|mins?|m)"
    said = "".join(text.lower().split())
    if not re.fullmatch(f"(?:{part})+", said):
        raise limits.invalid(option, f"{clip(text, 60)!r} is not a length such as 45m or 1h30m")
    return round(sum(float(count) * units[unit[0]] for count, unit in re.findall(part, said)))


def rrule(text: str, option: str) -> str:
    """The RRULE for `day`, `2 weeks`, `mon,thu`, `last friday` or `15th`. An RRULE stays."""
    if "=" in text:
        return text
    said = " ".join(text.lower().replace(",", " ").split())
    if said in _RHYTHMS:
        return _RHYTHMS[said]
    step = re.fullmatch(r"(\d*) ?([a-z]+)", said)
    if step and (frequency := _FREQUENCIES.get(_UNITS.get(step[2], ""))):
        return f"FREQ={frequency}" + (f";INTERVAL={step[1]}" if step[1] not in ("", "1") else "")
    if nth := re.fullmatch(_NTH, said):
        return f"FREQ=MONTHLY;BYMONTHDAY={nth[1]}"
    words = said.split()
    ordinal = _ORDINALS[words.pop(0)] if len(words) == 2 and words[0] in _ORDINALS else ""
    days = [_index(word.removesuffix("s"), _DAYS) for word in words]
    if days and None not in days:
        named = ",".join(f"{ordinal}{WEEKDAYS[day]}" for day in days if day is not None)
        return f"FREQ={'MONTHLY' if ordinal else 'WEEKLY'};BYDAY={named}"
    raise InvalidInputError(
        f"{option} {clip(text, 60)!r} is not a rhythm that can be read.",
        recovery="Try day, weekday, 2 weeks, mon,thu, 15th, last friday, eom or an RRULE.",
    )


def _relative(said: str, now: datetime) -> When | None:
    if said == "now":
        return now
    found = re.fullmatch(r"(?:in )?([+-]?\d+) ?([a-z]+)", said)
    if not found or found[2] not in _UNITS:
        return None
    count, unit, today = int(found[1]), _UNITS[found[2]], now.date()
    if unit in ("minute", "hour"):
        return clock.now(now) + timedelta(**{f"{unit}s": count})
    if unit in ("day", "week"):
        return today + timedelta(**{f"{unit}s": count})
    last = _month_end(today, count * (12 if unit == "year" else 1))
    return last.replace(day=min(today.day, last.day))


def _day_and_time(said: str, now: datetime) -> When | None:
    today = now.date()
    found = re.search(_CLOCK, said)
    if not found:
        return _day(said, today, today)
    moment = _time(found[1])
    rest = f"{said[: found.start()]} {said[found.end() :]}".strip()
    earliest = today + timedelta(days=moment < now.time())
    day = _relative(rest, now) or _day(rest, today, earliest) if rest else earliest
    if day is None or isinstance(day, datetime):
        return None
    return datetime.combine(day, moment, now.tzinfo)


def _time(said: str) -> time:
    if said == "noon":
        return time(12)
    hour, minute = map(int, [*re.findall(r"\d+", said), "0"][:2])
    if said.endswith("m"):
        if not 1 <= hour <= 12:
            raise ValueError(said)
        hour = hour % 12 + 12 * said.endswith("pm")
    return time(hour, minute)


def _day(said: str, today: date, earliest: date) -> date | None:
    next_monday = today + timedelta(days=7 - today.weekday())
    named = {
        "yesterday": today - timedelta(days=1),
        "today": today,
        "tomorrow": today + timedelta(days=1),
        "eod": today,
        "eow": next_monday - timedelta(days=1),
        "eom": _month_end(today, 0),
        "eoy": date(today.year, 12, 31),
        "next week": next_monday,
        "next month": _month_end(today, 0) + timedelta(days=1),
    }
    if said in named:
        return named[said]
    if (weekday := _index(said.removeprefix("next "), _DAYS)) is not None:
        first = next_monday if said.startswith("next ") else earliest
        return first + timedelta(days=(weekday - first.weekday()) % 7)
    if re.fullmatch(r"\d{4}[-/.]\d\d?[-/.]\d\d?", said):
        return date(*map(int, re.split("[-/.]", said)))
    if len(readings := _day_and_month(said, earliest)) == 1:
        return readings[0]
    if nth := re.fullmatch(_NTH, said):
        return _coming(earliest, int(nth[1]))
    return _day_of_month(said, earliest)


def _day_of_month(said: str, earliest: date) -> date | None:
    day, name = rf"(?:{_NTH}|(\d\d?))", "([a-z]+)"
    found = re.fullmatch(rf"(?:{name} {day}|{day} {name})(?: (\d{{4}}))?", said)
    if not found or (month := _index(found[1] or found[6], _MONTHS)) is None:
        return None
    number = int(found[2] or found[3] or found[4] or found[5])
    if found[7]:
        return date(int(found[7]), month + 1, number)
    return _coming(earliest, number, month + 1)


def _coming(earliest: date, day: int, month: int | None = None) -> date | None:
    # February 29 can be eight years away.
    ends = (_month_end(earliest, ahead) for ahead in range(8 * 12 + 1))
    fitting = (end for end in ends if 1 <= day <= end.day and month in (None, end.month))
    return next((end.replace(day=day) for end in fitting if end.replace(day=day) >= earliest), None)


def _month_end(day: date, months_ahead: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_ahead, 12)
    return date(year, month + 1, monthrange(year, month + 1)[1])


def _index(word: str, names: tuple[str, ...]) -> int | None:
    return next((i for i, name in enumerate(names) if word[2:] and name.startswith(word)), None)


def _day_and_month(said: str, earliest: date) -> list[date]:
    """The days that `3/4`, `25.12.` or `3/4/2027` can mean."""
    found = re.fullmatch(r"(\d\d?)[/.-](\d\d?)(?:[/.-](\d{4})?)?", said)
    readings = set()
    for day, month in permutations(map(int, found.group(1, 2))) if found else ():
        with suppress(ValueError):
            year = found and found[3]
            readings.add(date(int(year), month, day) if year else _coming(earliest, day, month))
    return sorted(filter(None, readings))
