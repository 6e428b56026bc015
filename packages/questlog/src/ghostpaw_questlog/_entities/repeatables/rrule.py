"""Read an RRULE strictly, so that a slip is refused instead of meaning something else."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time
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
# "MO", "2TU" or "-1FR".
_WEEKDAY = re.compile(rf"([+-]?[0-9]{{1,2}})?({'|'.join(WEEKDAYS)})")
# "20270110", "20270110T090000" or "20270110T090000Z".
_UNTIL = re.compile(r"[0-9]{8}(T[0-9]{6}Z?)?")
_MOST_WEEKS_IN_A_YEAR = 53
# The parts that pick the 29th, 30th or 31st, or else the last day of a shorter month.
_LATE_MONTH_DAYS = {
    29: "BYMONTHDAY=28,29;BYSETPOS=-1",
    30: "BYMONTHDAY=28,29,30;BYSETPOS=-1",
    31: "BYMONTHDAY=-1",
}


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

    @property
    def only_time(self) -> time | None:
        """The time of day, if the rule names exactly one hour and minute."""
        if self.freq == "HOURLY" or len(self.hours) != 1:
            return None
        if len(self.minutes) > 1 or len(self.seconds) > 1:
            return None
        return time(self.hours[0], max(self.minutes, default=0), max(self.seconds, default=0))


@lru_cache(maxsize=1024)
def parse_rule(text: str) -> Rule:
    """Parse an RRULE, in any letter case and with or without its `RRULE:` prefix."""
    parts = _split_parts(text)
    rule = Rule(
        text=";".join(f"{name}={value}" for name, value in parts.items()),
        freq=_check_frequency(parts.get("FREQ")),
        interval=_parse_positive_number(parts, "INTERVAL") or 1,
        count=_parse_positive_number(parts, "COUNT"),
        until=_parse_until(parts.get("UNTIL")),
        week_start=WEEKDAYS.index(_check_choice("WKST", parts.get("WKST", "MO"), WEEKDAYS)),
        months=_parse_numbers(parts, "BYMONTH"),
        weeks=_parse_numbers(parts, "BYWEEKNO"),
        year_days=_parse_numbers(parts, "BYYEARDAY"),
        month_days=_parse_numbers(parts, "BYMONTHDAY"),
        weekdays=tuple(sorted({_parse_weekday(item) for item in _split_items(parts, "BYDAY")})),
        hours=_parse_numbers(parts, "BYHOUR"),
        minutes=_parse_numbers(parts, "BYMINUTE"),
        seconds=_parse_numbers(parts, "BYSECOND"),
        positions=_parse_numbers(parts, "BYSETPOS"),
    )
    _check_combination(rule)
    return rule


def _rule_error(reason: str) -> InvalidInputError:
    return InvalidInputError(
        Message("bad_rrule", "{field}: {reason}.", field=FieldName("rrule"), reason=reason)
    )


def _check_choice(what: str, value: str, known: tuple[str, ...]) -> str:
    if value in known:
        return value
    hint = f"use one of {', '.join(known)}"
    # Imported here, as hooks load this module and are timed by their imports.
    from difflib import get_close_matches

    close_matches = get_close_matches(value, known, n=1)
    if close_matches:
        hint = f"did you mean {close_matches[0]}"
    raise _rule_error(f"unknown {what} {value[:40]!r} ({hint})")


def _split_parts(text: str) -> dict[str, str]:
    parts: dict[str, str] = {}
    compact = "".join(text.upper().split()).removeprefix("RRULE:")
    for part in compact.split(";"):
        if not part:
            continue
        name, equals, value = part.partition("=")
        if name.startswith("DTSTART"):
            raise _rule_error("leave DTSTART out, and give the first time as the anchor")
        if not (equals and value):
            raise _rule_error(f"{part[:40]!r} is not NAME=VALUE, as in FREQ=WEEKLY;BYDAY=MO")
        if _check_choice("part", name, _PARTS) in parts:
            raise _rule_error(f"{name} is given twice")
        parts[name] = value
    return parts


def _check_frequency(value: str | None) -> str:
    if value is None:
        raise _rule_error("FREQ is missing, as in FREQ=WEEKLY;BYDAY=MO")
    if value in ("MINUTELY", "SECONDLY"):
        raise _rule_error(f"FREQ={value} is too frequent; HOURLY is the shortest")
    return _check_choice("FREQ", value, FREQUENCIES)


def _parse_positive_number(parts: dict[str, str], name: str) -> int | None:
    if name not in parts:
        return None
    if not _NUMBER.fullmatch(parts[name]) or int(parts[name]) < 1:
        raise _rule_error(f"{name} must be a whole number from 1 to 999999999")
    return int(parts[name])


def _split_items(parts: dict[str, str], name: str) -> list[str]:
    if name not in parts:
        return []
    return parts[name].split(",")


def _parse_numbers(parts: dict[str, str], name: str) -> tuple[int, ...]:
    return tuple(sorted({_parse_number(item, name) for item in _split_items(parts, name)}))


def _parse_number(item: str, name: str) -> int:
    low, high = _RANGES[name]
    is_in_range = _NUMBER.fullmatch(item) and low <= int(item) <= high
    if low < 0 and (not is_in_range or int(item) == 0):
        raise _rule_error(f"{name} takes 1 to {high} or -1 to {low}, not {item[:40]!r}")
    if not is_in_range:
        raise _rule_error(f"{name} takes {low} to {high}, not {item[:40]!r}")
    return int(item)


def _parse_weekday(item: str) -> tuple[int, int]:
    match = _WEEKDAY.fullmatch(item)
    if not match or (match[1] and not 1 <= abs(int(match[1])) <= _MOST_WEEKS_IN_A_YEAR):
        raise _rule_error(f"BYDAY takes days such as MO, 2TU or -1FR, not {item[:40]!r}")
    return WEEKDAYS.index(match[2]), int(match[1] or 0)


def _parse_until(value: str | None) -> datetime | None:
    if value is None:
        return None
    compact = value.replace("-", "").replace(":", "")
    if not _UNTIL.fullmatch(compact):
        raise _rule_error(f"UNTIL takes 20270110 or 20270110T090000Z, not {value[:40]!r}")
    if "T" not in compact:
        compact += "T235959"
    try:
        return datetime.fromisoformat(compact)
    except ValueError as error:
        raise _rule_error(f"UNTIL={value} is no real time ({error})") from None


def _check_combination(rule: Rule) -> None:
    if rule.count and rule.until:
        raise _rule_error("give COUNT or UNTIL, not both")
    if rule.weeks and rule.freq != "YEARLY":
        raise _rule_error("BYWEEKNO needs FREQ=YEARLY")
    highest_ordinal = max((abs(ordinal) for _, ordinal in rule.weekdays), default=0)
    if highest_ordinal and (rule.freq not in ("MONTHLY", "YEARLY") or rule.weeks):
        raise _rule_error(
            "a numbered BYDAY such as -1FR needs FREQ=MONTHLY, or FREQ=YEARLY without BYWEEKNO"
        )
    if highest_ordinal > 5 and (rule.freq == "MONTHLY" or rule.months):
        raise _rule_error("no month has more than five of one weekday")
    if _count_times_a_day(rule) > MAX_TIMES_A_DAY:
        raise _rule_error(f"it may fire at most {MAX_TIMES_A_DAY} times a day")


def _count_times_a_day(rule: Rule) -> int:
    hours = 1
    if rule.hours:
        hours = len(rule.hours)
    elif rule.freq == "HOURLY":
        hours = math.ceil(24 / rule.interval)
    return hours * max(len(rule.minutes), 1) * max(len(rule.seconds), 1)


def clamp_to_month_end(rule: str, first: date) -> str:
    """A plain monthly or yearly rule as people mean it: a month too short has its last day."""
    if re.search("BY(?!HOUR|MINUTE)", rule):
        return rule
    frequency = rule.split(";")[0]
    if frequency == "FREQ=YEARLY" and (first.month, first.day) == (2, 29):
        return f"{rule};BYMONTH=2;BYMONTHDAY=-1"
    if frequency == "FREQ=MONTHLY" and first.day in _LATE_MONTH_DAYS:
        return f"{rule};{_LATE_MONTH_DAYS[first.day]}"
    return rule
