"""Read an RRULE strictly, so that a slip is refused instead of meaning something else."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from difflib import get_close_matches
from functools import lru_cache

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.messages import FieldName, Message

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
FREQUENCIES = ("HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
MAX_TIMES_A_DAY = 288

# A range that starts below zero counts from the end as well, and so has no zero.
_RANGES = {
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_PARTS = ("FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", *_RANGES)
_NUMBER = re.compile(r"[+-]?[0-9]{1,9}")
_WEEKDAY = re.compile(rf"([+-]?[0-9]{{1,2}})?({'|'.join(WEEKDAYS)})")
_UNTIL = re.compile(r"[0-9]{8}(T[0-9]{6}Z?)?")


@dataclass(frozen=True, slots=True)
class Rule:
    """The parts of an RRULE. A weekday is (0 for Monday, its ordinal or 0 for every one).

    `until` is naive when it is meant on the rule's own wall clock.
    """

    text: str
    freq: str
    interval: int
    count: int | None
    until: datetime | None
    week_start: int
    months: tuple[int, ...]
    weeks: tuple[int, ...]
    year_days: tuple[int, ...]
    month_days: tuple[int, ...]
    weekdays: tuple[tuple[int, int], ...]
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    positions: tuple[int, ...]

    @property
    def names_days(self) -> bool:
        """Whether the rule picks its days itself, instead of taking them from the anchor."""
        return bool(self.year_days or self.month_days or self.weekdays)

    @property
    def names_times(self) -> bool:
        """Whether the rule has times of day of its own."""
        return self.freq == "HOURLY" or bool(self.hours or self.minutes or self.seconds)


@lru_cache(maxsize=1024)
def parse_rule(text: str) -> Rule:
    """Parse an RRULE, in any letter case and with or without its `RRULE:` prefix."""
    parts = _split(text)
    rule = Rule(
        text=";".join(f"{name}={value}" for name, value in parts.items()),
        freq=_frequency(parts.get("FREQ")),
        interval=_positive(parts, "INTERVAL") or 1,
        count=_positive(parts, "COUNT"),
        until=_until(parts["UNTIL"]) if "UNTIL" in parts else None,
        week_start=WEEKDAYS.index(_one_of("WKST", parts.get("WKST", "MO"), WEEKDAYS)),
        months=_numbers(parts, "BYMONTH"),
        weeks=_numbers(parts, "BYWEEKNO"),
        year_days=_numbers(parts, "BYYEARDAY"),
        month_days=_numbers(parts, "BYMONTHDAY"),
        weekdays=tuple(sorted({_weekday(item) for item in _items(parts, "BYDAY")})),
        hours=_numbers(parts, "BYHOUR"),
        minutes=_numbers(parts, "BYMINUTE"),
        seconds=_numbers(parts, "BYSECOND"),
        positions=_numbers(parts, "BYSETPOS"),
    )
    _check_combination(rule)
    return rule


def _refused(reason: str) -> InvalidInputError:
    return InvalidInputError(
        Message("bad_rrule", "{field}: {reason}.", field=FieldName("rrule"), reason=reason)
    )


def _one_of(what: str, value: str, known: tuple[str, ...]) -> str:
    if value in known:
        return value
    near = get_close_matches(value, known, n=1)
    hint = f"did you mean {near[0]}" if near else f"use one of {', '.join(known)}"
    raise _refused(f"unknown {what} {value[:40]!r} ({hint})")


def _split(text: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    for part in filter(None, "".join(text.upper().split()).removeprefix("RRULE:").split(";")):
        name, equals, value = part.partition("=")
        if name.startswith("DTSTART"):
            raise _refused("leave DTSTART out, and give the first time as the anchor")
        if not (equals and value):
            raise _refused(f"{part[:40]!r} is not NAME=VALUE, as in FREQ=WEEKLY;BYDAY=MO")
        if _one_of("part", name, _PARTS) in parts:
            raise _refused(f"{name} is given twice")
        parts[name] = value
    return parts


def _frequency(value: str | None) -> str:
    if value is None:
        raise _refused("FREQ is missing, as in FREQ=WEEKLY;BYDAY=MO")
    if value in ("MINUTELY", "SECONDLY"):
        raise _refused(f"FREQ={value} is too frequent; HOURLY is the shortest")
    return _one_of("FREQ", value, FREQUENCIES)


def _positive(parts: dict[str, str], name: str) -> int | None:
    if name not in parts:
        return None
    if not _NUMBER.fullmatch(parts[name]) or int(parts[name]) < 1:
        raise _refused(f"{name} must be a whole number from 1 to 999999999")
    return int(parts[name])


def _items(parts: dict[str, str], name: str) -> list[str]:
    return parts[name].split(",") if name in parts else []


def _numbers(parts: dict[str, str], name: str) -> tuple[int, ...]:
    low, high = _RANGES[name]
    items = _items(parts, name)
    for item in items:
        if not _NUMBER.fullmatch(item) or not low <= int(item) <= high or int(item) == 0 > low:
            allowed = f"1 to {high} or -1 to {low}" if low < 0 else f"{low} to {high}"
            raise _refused(f"{name} takes {allowed}, not {item[:40]!r}")
    return tuple(sorted(set(map(int, items))))


def _weekday(item: str) -> tuple[int, int]:
    match = _WEEKDAY.fullmatch(item)
    if not match or (match[1] and not 1 <= abs(int(match[1])) <= 53):
        raise _refused(f"BYDAY takes days such as MO, 2TU or -1FR, not {item[:40]!r}")
    return WEEKDAYS.index(match[2]), int(match[1] or 0)


def _until(value: str) -> datetime:
    compact = value.replace("-", "").replace(":", "")
    if not _UNTIL.fullmatch(compact):
        raise _refused(f"UNTIL takes 20270110 or 20270110T090000Z, not {value[:40]!r}")
    try:
        return datetime.fromisoformat(compact if "T" in compact else f"{compact}T235959")
    except ValueError as error:
        raise _refused(f"UNTIL={value} is no real time ({error})") from None


def _check_combination(rule: Rule) -> None:
    ordinal = max((abs(nth) for _, nth in rule.weekdays), default=0)
    hours = len(rule.hours) or (-(-24 // rule.interval) if rule.freq == "HOURLY" else 1)
    times = hours * (len(rule.minutes) or 1) * (len(rule.seconds) or 1)
    faults = {
        "give COUNT or UNTIL, not both": rule.count and rule.until,
        "BYWEEKNO needs FREQ=YEARLY": rule.weeks and rule.freq != "YEARLY",
        "a numbered BYDAY such as -1FR needs FREQ=MONTHLY, or FREQ=YEARLY without BYWEEKNO": (
            ordinal and (rule.freq not in ("MONTHLY", "YEARLY") or rule.weeks)
        ),
        "no month has more than five of one weekday": (
            ordinal > 5 and (rule.freq == "MONTHLY" or rule.months)
        ),
        f"it may fire at most {MAX_TIMES_A_DAY} times a day": times > MAX_TIMES_A_DAY,
    }
    for reason, broken in faults.items():
        if broken:
            raise _refused(reason)


def clamp_to_month_end(rule: str, first: date) -> str:
    """A plain monthly or yearly rule as people mean it: a month too short has its last day."""
    frequency = "" if "BY" in rule else rule.split(";")[0]
    if frequency == "FREQ=YEARLY" and (first.month, first.day) == (2, 29):
        return f"{rule};BYMONTH=2;BYMONTHDAY=-1"
    if frequency == "FREQ=MONTHLY" and first.day > 28:
        days = {29: "28,29;BYSETPOS=-1", 30: "28,29,30;BYSETPOS=-1", 31: "-1"}
        return f"{rule};BYMONTHDAY={days[first.day]}"
    return rule
