"""Rhythms as people say them, such as "every other week", to an RRULE and back."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ghostpaw_core import clock
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.repeatables.rrule import WEEKDAYS, Rule, parse_rule
from ghostpaw_questlog._entities.shared import spoken_times
from ghostpaw_questlog._entities.shared.calendar_words import (
    MONTH_NAMES,
    NTH,
    NUMBERS,
    TIME_IN_PHRASE,
    UNITS,
    WEEKDAY_NAMES,
    check_hour_is_clear,
    find_name_index,
    normalize_phrase,
    parse_time_of_day,
    remove_match,
)

MONTH_END = "FREQ=MONTHLY;BYMONTHDAY=-1"

_FREQUENCIES = {
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}
_SHORTHANDS = {
    **{frequency.lower(): unit for unit, frequency in _FREQUENCIES.items()},
    **dict.fromkeys(("weekday", "weekdays", "workday", "workdays"), "mon tue wed thu fri"),
    **dict.fromkeys(("weekend", "weekends"), "sat sun"),
    **dict.fromkeys(("quarter", "quarterly"), "3 months"),
    **dict.fromkeys(("fortnight", "fortnightly"), "2 weeks"),
    **dict.fromkeys(("eom", "month-end"), "last day"),
    "annually": "year",
}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "last": -1}
_FILLERS = ("every", "each", "on", "the", "and", "&", "of", "in")
# " for 5 times".
_COUNT = r" (?:for )?(\d{1,6}) times?$"
# " until 2027-06-30" or " until june 30 2027". The year is needed, so that a rhythm in a file
# means the same on whatever day it is read.
_UNTIL = r" until (\d{4}-\d\d-\d\d|\w+ \w+ \d{4})$"
_OF_THE_MONTH = r" of (?:the |every |each )?month\b"
# "mon-fri" or "monday to friday".
_WEEKDAY_RANGE = r"\b([a-z]{3,})(?:-| to )([a-z]{3,})\b"
# "2weeks", but not "2nd".
_NUMBER_WITH_UNIT = r"\b(\d+)(?!st|nd|rd|th)([a-z]+)"
# "2nd last" or "second-to-last".
_NTH_LAST = r"\b(\w+)[ -](?:to[ -])?last\b"
# "last weekday" or "first working day".
_WORKING_DAY = r"\b(first|1st|last) (?:week|work|working |business )day\b"
_SHORTEST_MONTH = 28
_MONDAY_TO_FRIDAY = tuple((day, 0) for day in range(5))
_ORDINAL_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}

# The parts of an RRULE that pick its days, such as {"BYDAY": ["MO", "TH"]}.
_DayParts = dict[str, Sequence[object]]


def parse_rhythm(text: str, option: str) -> str:
    """The RRULE for `day`, `other week`, `mon,thu`, `2nd wednesday` or `15th`. An RRULE stays."""
    if "=" in text:
        return text
    phrase = normalize_phrase(text)
    try:
        rule = _build_rrule(phrase)
    except (ValueError, InvalidInputError):
        raise InvalidInputError(
            f"{option} {clip(text, 60)!r} is not a rhythm that can be read.",
            recovery="Try day, weekday, other week, 3 months, mon,thu, 15th, 2nd wednesday, eom, "
            "week until 2027-06-30 or an RRULE.",
        ) from None
    check_hour_is_clear(phrase)
    return rule


def format_rhythm(text: str) -> str:
    """An RRULE as `parse_rhythm` takes it, or as it is where words would say something else."""
    rule = parse_rule(text)
    phrase = _describe_rule(rule)
    with suppress(InvalidInputError):
        reread_rule = parse_rule(parse_rhythm(phrase, ""))
        if replace(reread_rule, text=rule.text) == rule:
            return phrase
    return rule.text


def _build_rrule(phrase: str) -> str:
    """Raises `ValueError` for a phrase that is no rhythm."""
    phrase, closing_parts = _take_time_and_end(phrase)
    phrase, is_monthly = re.subn(_OF_THE_MONTH, "", phrase)
    phrase = re.sub(_WEEKDAY_RANGE, _expand_weekday_range, phrase)
    phrase = re.sub(_NUMBER_WITH_UNIT, r"\1 \2", phrase)
    phrase = re.sub(_NTH_LAST, _to_negative_ordinal, phrase)
    phrase, working_day = _take_working_day(phrase)
    words = _split_words(phrase)

    interval = 1
    unit: str | None = "month"
    if not is_monthly:
        interval = _take_interval(words)
        unit = _take_unit(words)
    if unit == "hour" and any(part.startswith("BYHOUR") for part in closing_parts):
        # It would fire once a day.
        raise ValueError(phrase)
    day_parts = _parse_days(words)
    if working_day:
        if day_parts or unit not in (None, "month"):
            raise ValueError(phrase)
        unit = "month"
        day_parts = {"BYDAY": WEEKDAYS[:5], "BYSETPOS": [working_day]}

    parts = [f"FREQ={_choose_frequency(unit, day_parts)}"]
    if interval != 1:
        parts.append(f"INTERVAL={interval}")
    for name, values in day_parts.items():
        parts.append(f"{name}={','.join(map(str, values))}")
    return ";".join(parts + closing_parts)


def _take_time_and_end(phrase: str) -> tuple[str, list[str]]:
    """Take out `at 9:00`, `until <date>` and `5 times`. Returns the rest, and their RRULE parts."""
    parts = []
    match = re.search(_UNTIL, phrase)
    if match:
        last_day = spoken_times.parse_when(match[1], "", clock.now())
        parts.append(f"UNTIL={last_day:%Y%m%d}")
        phrase = phrase[: match.start()]
    match = re.search(_COUNT, phrase)
    if match:
        parts.append(f"COUNT={match[1]}")
        phrase = phrase[: match.start()]
    match = re.search(TIME_IN_PHRASE, phrase)
    if match:
        time_of_day = parse_time_of_day(match[1])
        parts.insert(0, f"BYHOUR={time_of_day.hour};BYMINUTE={time_of_day.minute}")
        phrase = remove_match(match)
    return phrase, parts


def _expand_weekday_range(match: re.Match[str]) -> str:
    """Turn `mon-wed` into `monday tuesday wednesday`."""
    first = find_name_index(match[1], WEEKDAY_NAMES)
    last = find_name_index(match[2], WEEKDAY_NAMES)
    if first is None or last is None:
        return match[0]
    day_count = (last - first) % 7 + 1
    return " ".join(WEEKDAY_NAMES[(first + step) % 7] for step in range(day_count))


def _to_negative_ordinal(match: re.Match[str]) -> str:
    """Turn `2nd last` into `-2th`. As two words, it would be read as `2nd and last`."""
    position = _parse_ordinal(match[1])
    if 2 <= position <= 5:
        return f"-{position}th"
    return match[0]


def _take_working_day(phrase: str) -> tuple[str, int | None]:
    """Take out `last weekday` or `first working day`. Returns the rest, and -1 or 1."""
    match = re.search(_WORKING_DAY, phrase)
    if not match:
        return phrase, None
    return phrase.replace(match[0], ""), _parse_ordinal(match[1])


def _split_words(phrase: str) -> list[str]:
    """The words that carry meaning, with shorthands such as `quarterly` written out."""
    words = []
    for word in phrase.split():
        words.extend(_SHORTHANDS.get(word, word).split())
    return [word for word in words if word not in _FILLERS]


def _take_interval(words: list[str]) -> int:
    """Take the count off the front of `2 weeks`, `other day` or `3rd month`. Without one, 1."""
    if not words:
        return 1
    first = words[0]
    second = ""
    if len(words) > 1:
        second = words[1]
    if first == "other":
        interval = 2
    elif first in NUMBERS:
        interval = NUMBERS[first]
    elif first.isdecimal() and find_name_index(second, MONTH_NAMES) is None:
        interval = int(first)
    elif second in UNITS and _parse_ordinal(first) > 1:
        interval = _parse_ordinal(first)
    else:
        return 1
    del words[0]
    return interval


def _take_unit(words: list[str]) -> str | None:
    """Take a unit such as `weeks` off the front."""
    if words and words[0] in UNITS:
        return UNITS[words.pop(0)]
    return None


def _parse_days(words: list[str]) -> _DayParts:
    """`mon thu`, `2nd 4th wed`, `1st 15th`, `last day`, `30th or last day` or `march 5`."""
    months = []
    day_words = []
    for word in words:
        month_index = find_name_index(word, MONTH_NAMES)
        if month_index is None:
            day_words.append(word)
        else:
            months.append(month_index + 1)

    parts: _DayParts
    if day_words[1:] == ["or", "last", "day"] and _parse_ordinal(day_words[0]) > _SHORTEST_MONTH:
        candidates = range(_SHORTEST_MONTH, _parse_ordinal(day_words[0]) + 1)
        parts = {"BYMONTH": months, "BYMONTHDAY": candidates, "BYSETPOS": [-1]}
    else:
        weekdays, month_days = _parse_weekdays_or_month_days(day_words, has_month=bool(months))
        parts = {"BYDAY": weekdays, "BYMONTH": months, "BYMONTHDAY": month_days}
    return {name: values for name, values in parts.items() if values}


def _parse_weekdays_or_month_days(
    words: list[str], *, has_month: bool
) -> tuple[list[str], list[int]]:
    """The values of BYDAY and of BYMONTHDAY. Only one of the two may have any."""
    if len(words) > 1 and words[-1] == "day":
        words = words[:-1]
    plain_weekdays: list[str] = []
    numbered_weekdays: list[str] = []
    # These belong to the weekday that follows them. If none does, they are days of the month.
    numbers: list[int] = []
    for word in words:
        weekday = find_name_index(word.removesuffix("s"), WEEKDAY_NAMES)
        if weekday is None:
            numbers.append(_parse_day_number(word, has_month=has_month))
        elif numbers:
            numbered_weekdays.extend(f"{number}{WEEKDAYS[weekday]}" for number in numbers)
            numbers = []
        else:
            plain_weekdays.append(WEEKDAYS[weekday])
    weekdays = plain_weekdays + numbered_weekdays
    if (weekdays and numbers) or (plain_weekdays and numbered_weekdays):
        raise ValueError(words)
    return weekdays, numbers


def _parse_day_number(word: str, *, has_month: bool) -> int:
    """Read `5th` or `last`. A bare `5` is a day only beside a month."""
    number = _parse_ordinal(word)
    if has_month and word.isdecimal():
        number = int(word)
    if not number:
        raise ValueError(word)
    return number


def _choose_frequency(unit: str | None, day_parts: _DayParts) -> str:
    """The FREQ that the days imply, which the unit must agree with. Without days, the unit's."""
    has_plain_weekdays = "BYDAY" in day_parts and day_parts["BYDAY"][0] in WEEKDAYS
    implied_unit = unit
    if has_plain_weekdays and "BYSETPOS" not in day_parts:
        implied_unit = "week"
    elif "BYMONTH" in day_parts:
        implied_unit = "year"
    elif day_parts:
        implied_unit = "month"
    if unit not in (None, implied_unit) or implied_unit not in _FREQUENCIES:
        raise ValueError(unit)
    return _FREQUENCIES[implied_unit]


def _parse_ordinal(word: str) -> int:
    """2 for `2nd` or `second`, -1 for `last`, -2 for `-2th`, and 0 for any other word."""
    if re.fullmatch(f"-?{NTH}", word):
        return int(word[:-2])
    return _ORDINALS.get(word, 0)


def _describe_rule(rule: Rule) -> str:
    """The rule in words, which may leave out some of what it says."""
    phrase = _describe_interval_and_days(rule)
    if rule.months:
        months = " and ".join(MONTH_NAMES[month - 1].title() for month in rule.months)
        if rule.names_days:
            phrase += f" of {months}"
        else:
            phrase += f" in {months}"
    if rule.hours and rule.minutes:
        phrase += f" at {rule.hours[0]}:{rule.minutes[0]:02}"
    if rule.until:
        phrase += f" until {rule.until.date()}"
    if rule.count:
        phrase += f", {rule.count} times"
    return phrase


def _describe_interval_and_days(rule: Rule) -> str:
    unit = next(unit for unit, frequency in _FREQUENCIES.items() if frequency == rule.freq)
    interval = f"every {unit}"
    if rule.interval != 1:
        interval = f"every {rule.interval} {unit}s"
    if rule.weekdays == _MONDAY_TO_FRIDAY:
        if interval == "every week":
            return "every weekday"
        if rule.positions:
            return f"{interval} on the {_format_ordinal(rule.positions[0])} weekday"
    days = _list_day_names(rule)
    if not days:
        return interval
    if len(days) <= 2:
        return f"{interval} on {' and '.join(days)}"
    return f"{interval} on {', '.join(days)}"


def _list_day_names(rule: Rule) -> list[str]:
    """Such as `Monday` or `the 15th`. Days that count from the end come last."""
    if rule.positions and rule.month_days:
        return [f"the {_format_ordinal(rule.month_days[-1])} or last day"]
    names = []
    for day, ordinal in sorted(rule.weekdays, key=lambda weekday: weekday[1] < 0):
        if ordinal:
            names.append(f"the {_format_ordinal(ordinal)} {WEEKDAY_NAMES[day].title()}")
        else:
            names.append(WEEKDAY_NAMES[day].title())
    names.extend(f"the {_format_ordinal(day)}" for day in rule.month_days if day > 0)
    names.extend(f"the {_format_ordinal(day)} day" for day in rule.month_days if day < 0)
    return names


def _format_ordinal(number: int) -> str:
    if number == -1:
        return "last"
    if number < 0:
        return f"{_format_ordinal(-number)} last"
    if number in (11, 12, 13):
        return f"{number}th"
    return f"{number}{_ORDINAL_SUFFIXES.get(number % 10, 'th')}"
