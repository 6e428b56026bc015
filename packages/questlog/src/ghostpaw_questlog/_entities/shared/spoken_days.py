"""Days as people type them. Every phrase here has been through `normalize_phrase`."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, timedelta

from ghostpaw_questlog._entities.shared.calendar_words import (
    MONTH_NAMES,
    NTH,
    WEEKDAY_NAMES,
    find_name_index,
)

# February 29 can be eight years away.
_MONTHS_TO_SEARCH = 8 * 12 + 1
# The "the" and the "of" in "the 5th of january".
_FILLER = r"^the |(?<=\d(?:st|nd|rd|th)) of(?= )"
# "end of the week". Group 1 is the unit's first letter.
_END_OF_PERIOD = r"^end of (?:the )?([dwmy])(?:ay|eek|onth|ear)$"
# "friday next week" or "next week on friday".
_DAY_OF_NEXT_WEEK = r"^(?:([a-z]+) next week|next week (?:on )?([a-z]+))$"
_YEAR_MONTH_DAY = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
# "3/4", "25.12." or "3/4/2027".
_NUMERIC_DATE = r"(\d\d?)[/.-](\d\d?)(?:[/.-](\d{4})?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>[a-z]+)\.?"
_OPTIONAL_YEAR = r"(?: (?P<year>\d{4}))?"


def parse_day(phrase: str, today: date, earliest: date) -> date | None:
    """The day that a phrase names. One that recurs, as `friday` does, is not before `earliest`."""
    phrase = re.sub(_FILLER, "", phrase)
    phrase = re.sub(_END_OF_PERIOD, r"eo\1", phrase)
    named_days = _days_by_name(today)
    if phrase in named_days:
        return named_days[phrase]

    phrase = re.sub(_DAY_OF_NEXT_WEEK, r"next \1\2", phrase)
    first_word, _, rest = phrase.partition(" ")
    weekday = find_name_index(re.sub("^(next|this|last) ", "", phrase), WEEKDAY_NAMES)
    if weekday is not None:
        if first_word == "next":
            earliest = named_days["next week"]
        elif first_word == "last":
            earliest = today - timedelta(days=7)
        return earliest + timedelta(days=(weekday - earliest.weekday()) % 7)

    weekday = find_name_index(first_word, WEEKDAY_NAMES)
    if not rest or weekday is None:
        return _parse_date(phrase, earliest)
    # `friday jan 8` must be a date, and a Friday.
    if not re.search(r"\d", rest):
        return None
    day = parse_day(rest, today, earliest)
    if day is None or day.weekday() != weekday:
        return None
    return day


def parse_date_with_month_name(phrase: str, earliest: date) -> date | None:
    """Read `jan 5`, `5th january` or `jan 5 2027`."""
    match = re.fullmatch(f"{_MONTH} {_DAY}{_OPTIONAL_YEAR}", phrase)
    if not match:
        match = re.fullmatch(f"{_DAY} {_MONTH}{_OPTIONAL_YEAR}", phrase)
    if not match:
        return None
    month_index = find_name_index(match["month"], MONTH_NAMES)
    if month_index is None:
        return None
    if match["year"]:
        return date(int(match["year"]), month_index + 1, int(match["day"]))
    return _find_next_date(earliest, int(match["day"]), month_index + 1)


def list_numeric_date_readings(phrase: str, earliest: date) -> list[date]:
    """The days that `3/4`, `25.12.` or `3/4/2027` can mean, with day and month in either order."""
    match = re.fullmatch(_NUMERIC_DATE, phrase)
    if not match:
        return []
    first, second, year = match.groups()
    readings = set()
    for day, month in ((first, second), (second, first)):
        with suppress(ValueError):
            reading: date | None
            if year:
                reading = date(int(year), int(month), int(day))
            else:
                reading = _find_next_date(earliest, int(day), int(month))
            if reading is not None:
                readings.add(reading)
    return sorted(readings)


def last_day_of_month(day: date, months_ahead: int = 0) -> date:
    year, month_index = divmod(day.year * 12 + day.month - 1 + months_ahead, 12)
    _, day_count = monthrange(year, month_index + 1)
    return date(year, month_index + 1, day_count)


def _days_by_name(today: date) -> dict[str, date]:
    next_monday = today + timedelta(days=7 - today.weekday())
    return {
        "yesterday": today - timedelta(days=1),
        "today": today,
        "tomorrow": today + timedelta(days=1),
        "day after tomorrow": today + timedelta(days=2),
        "eod": today,
        "eow": next_monday - timedelta(days=1),
        "eom": last_day_of_month(today),
        "eoy": date(today.year, 12, 31),
        "next week": next_monday,
        "next month": last_day_of_month(today) + timedelta(days=1),
    }


def _parse_date(phrase: str, earliest: date) -> date | None:
    """Read `2027-01-05`, `25.12.`, `5th` or `jan 5`."""
    if re.fullmatch(_YEAR_MONTH_DAY, phrase):
        year, month, day = re.split("[-/.]", phrase)
        return date(int(year), int(month), int(day))
    readings = list_numeric_date_readings(phrase, earliest)
    if len(readings) == 1:
        return readings[0]
    match = re.fullmatch(NTH, phrase)
    if match:
        return _find_next_date(earliest, int(match[1]))
    return parse_date_with_month_name(phrase, earliest)


def _find_next_date(earliest: date, day: int, month: int | None = None) -> date | None:
    """The first date from `earliest` on that has this day of the month, and this month if given."""
    for months_ahead in range(_MONTHS_TO_SEARCH):
        month_end = last_day_of_month(earliest, months_ahead)
        if 1 <= day <= month_end.day and month in (None, month_end.month):
            candidate = month_end.replace(day=day)
            if candidate >= earliest:
                return candidate
    return None
