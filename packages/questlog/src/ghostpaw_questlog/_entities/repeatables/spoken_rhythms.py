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
    CLOCK,
    DAYS,
    MONTHS,
    NTH,
    NUMBERS,
    UNITS,
    find_name_index,
    normalize_phrase,
    parse_time_of_day,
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
_COUNT = r" (?:for )?(\d{1,6}) times?$"
# The year is needed, so that a rhythm in a file means the same on whatever day it is read.
_UNTIL = r" until (\d{4}-\d\d-\d\d|\w+ \w+ \d{4})$"

_Parts = dict[str, Sequence[object]]


def parse_rhythm(text: str, option: str) -> str:
    """The RRULE for `day`, `other week`, `mon,thu`, `2nd wednesday` or `15th`. An RRULE stays."""
    if "=" in text:
        return text
    try:
        return _rule(normalize_phrase(text))
    except (ValueError, InvalidInputError):
        raise InvalidInputError(
            f"{option} {clip(text, 60)!r} is not a rhythm that can be read.",
            recovery="Try day, weekday, other week, 3 months, mon,thu, 15th, 2nd wednesday, eom, "
            "week until 2027-06-30 or an RRULE.",
        ) from None


def format_rhythm(text: str) -> str:
    """An RRULE as `parse_rhythm` takes it, or as it is where words would say something else."""
    rule = parse_rule(text)
    said = _words(rule)
    with suppress(InvalidInputError):
        if replace(parse_rule(parse_rhythm(said, "")), text=rule.text) == rule:
            return said
    return rule.text


def _rule(said: str) -> str:
    endings: list[str] = []
    if found := re.search(_UNTIL, said):
        last = spoken_times.parse_when(found[1], "", clock.now())
        said, endings = said[: found.start()], [f"UNTIL={last:%Y%m%d}"]
    if found := re.search(_COUNT, said):
        said, endings = said[: found.start()], [*endings, f"COUNT={found[1]}"]
    if found := re.search(CLOCK, said):
        at = parse_time_of_day(found[1])
        said = f"{said[: found.start()]} {said[found.end() :]}"
        endings.insert(0, f"BYHOUR={at.hour};BYMINUTE={at.minute}")
    said, is_monthly = re.subn(r" of (?:the |every |each )?month\b", "", said)
    said = re.sub(r"\b([a-z]{3,})(?:-| to )([a-z]{3,})\b", _days_between, said)
    said = re.sub(r"\b(\d+)(?!st|nd|rd|th)([a-z]+)", r"\1 \2", said)
    said = re.sub(r"\b(\w+)[ -](?:to[ -])?last\b", _counted_from_the_end, said)
    said, position = _take_working_day(said)
    words = [w for word in said.split() for w in _SHORTHANDS.get(word, word).split()]
    words = [word for word in words if word not in _FILLERS]
    interval, unit = (1, "month") if is_monthly else _take_step(words)
    days = _days(words)
    if position and unit in (None, "month") and not days:
        unit, days = "month", {"BYDAY": WEEKDAYS[:5], "BYSETPOS": [position]}
    elif position:
        raise ValueError(said)
    frequency = _frequency(unit, days)
    parts = [f"{name}={','.join(map(str, values))}" for name, values in days.items()]
    return ";".join(
        [f"FREQ={frequency}", *[f"INTERVAL={interval}"] * (interval != 1), *parts, *endings]
    )


def _counted_from_the_end(found: re.Match[str]) -> str:
    """`2nd last friday` is one Friday, where `2nd and last friday` are two."""
    place = _ordinal(found[1]) or 0
    return f"-{place}th" if 1 < place < 6 else found[0]


def _take_working_day(said: str) -> tuple[str, int | None]:
    """Take out `last weekday` or `first working day`, which are of the month."""
    found = re.search(r"\b(first|1st|last) (?:week|work|working |business )day\b", said)
    return (said.replace(found[0], ""), _ordinal(found[1])) if found else (said, None)


def _days_between(found: re.Match[str]) -> str:
    first, last = (find_name_index(word, DAYS) for word in found.groups())
    if first is None or last is None:
        return found[0]
    return " ".join(DAYS[(first + later) % 7] for later in range((last - first) % 7 + 1))


def _take_step(words: list[str]) -> tuple[int, str | None]:
    """Take `2 weeks`, `other day`, `3rd month` or `year` off the front."""
    first, second = [*words, "", ""][:2]
    interval = {"other": 2, **NUMBERS}.get(first)
    if first.isdecimal() and find_name_index(second, MONTHS) is None:
        interval = int(first)
    elif second in UNITS and (_ordinal(first) or 0) > 1:
        interval = _ordinal(first)
    if interval is not None:
        del words[0]
    unit = UNITS[words.pop(0)] if words and words[0] in UNITS else None
    return 1 if interval is None else interval, unit


def _days(words: list[str]) -> _Parts:
    """`mon thu`, `2nd 4th wed`, `1st 15th`, `last day`, `30th or last day` or `march 5`."""
    months = [find_name_index(word, MONTHS) for word in words]
    parts: _Parts = {"BYMONTH": [month + 1 for month in months if month is not None]}
    words = [word for word, month in zip(words, months, strict=True) if month is None]
    if words[1:] == ["or", "last", "day"] and (latest := _ordinal(words[0]) or 0) > 28:
        words, parts = [], parts | {"BYMONTHDAY": range(28, latest + 1), "BYSETPOS": [-1]}
    weekdays: list[str] = []
    places: list[int] = []
    for word in words[:-1] if words[1:] and words[-1] == "day" else words:
        if (weekday := find_name_index(word.removesuffix("s"), DAYS)) is not None:
            weekdays += [f"{place or ''}{WEEKDAYS[weekday]}" for place in places or [0]]
            places = []
        elif place := int(word) if word.isdecimal() and parts["BYMONTH"] else _ordinal(word):
            places.append(place)
        else:
            raise ValueError(word)
    if weekdays and (places or len({day[0].isalpha() for day in weekdays}) > 1):
        raise ValueError(words)
    parts = {"BYDAY": weekdays, **parts} | ({"BYMONTHDAY": places} if places else {})
    return {name: values for name, values in parts.items() if values}


def _frequency(unit: str | None, days: _Parts) -> str:
    """That of the unit, which must suit the days; without a unit, the one that they imply."""
    is_weekly = "BYDAY" in days and str(days["BYDAY"][0]).isalpha() and "BYSETPOS" not in days
    implied = "week" if is_weekly else "year" if "BYMONTH" in days else "month" if days else unit
    if unit not in (None, implied) or implied not in _FREQUENCIES:
        raise ValueError(unit)
    return _FREQUENCIES[implied]


def _ordinal(word: str) -> int | None:
    """`-2th` stands for the second last."""
    return int(word[:-2]) if re.fullmatch(f"-?{NTH}", word) else _ORDINALS.get(word)


def _words(rule: Rule) -> str:
    unit = next(unit for unit, frequency in _FREQUENCIES.items() if frequency == rule.freq)
    said = f"every {unit}" if rule.interval == 1 else f"every {rule.interval} {unit}s"
    on_weekdays = rule.weekdays == tuple((day, 0) for day in range(5))
    if on_weekdays and said == "every week":
        said = "every weekday"
    elif on_weekdays and rule.positions:
        said += f" on the {_nth(rule.positions[0])} weekday"
    elif days := _named_days(rule):
        said += f" on {' and '.join(days) if len(days) < 3 else ', '.join(days)}"
    if rule.months:
        said += f" {'of' if rule.names_days else 'in'} "
        said += " and ".join(MONTHS[month - 1].title() for month in rule.months)
    if rule.hours and rule.minutes:
        said += f" at {rule.hours[0]}:{rule.minutes[0]:02}"
    if rule.until:
        said += f" until {rule.until.date()}"
    return f"{said}, {rule.count} times" if rule.count else said


def _named_days(rule: Rule) -> list[str]:
    if rule.positions and rule.month_days:
        return [f"the {_nth(rule.month_days[-1])} or last day"]
    return [
        *(
            f"the {_nth(nth)} " * bool(nth) + DAYS[day].title()
            for day, nth in sorted(rule.weekdays, key=lambda one: one[1] < 0)
        ),
        *(
            f"the {_nth(day)}" + " day" * (day < 0)
            for day in sorted(rule.month_days, key=lambda d: d < 0)
        ),
    ]


def _nth(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_nth(-number)} last"
    suffix = "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
