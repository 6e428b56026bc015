"""Times and durations as people type them. What could mean two things is asked about."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.messages import FieldName, Message, for_programs
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.shared.calendar_words import (
    MONTH_NAMES,
    NUMBERS,
    TIME_IN_PHRASE,
    TIME_OF_DAY,
    UNITS,
    check_hour_is_clear,
    find_name_index,
    normalize_phrase,
    parse_time_of_day,
    remove_match,
)
from ghostpaw_questlog._entities.shared.spoken_days import (
    last_day_of_month,
    list_numeric_date_readings,
    parse_date_with_month_name,
    parse_day,
)
from ghostpaw_questlog._entities.shared.times import When, is_day

# What a person types to clear a value.
CLEAR_WORDS = ("none", "")
_DAY_SECONDS = 86_400
_SECONDS_BY_UNIT_LETTER = {"w": 7 * _DAY_SECONDS, "d": _DAY_SECONDS, "h": 3_600, "m": 60}
# "1.5h" or "30mins". The groups are the count and the unit.
_LENGTH_PART = r"(\d{1,6}(?:\.\d+)?)(weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|m)"

_COUNT_WORDS = NUMBERS | {"a": 1, "an": 1}
# "+3d", "in two weeks", "an hour ago" or "3 days from now".
_RELATIVE_TIME = (
    rf"(?:in )?(?P<count>[+-]?\d+|(?:{'|'.join(_COUNT_WORDS)})(?= )) ?(?P<unit>[a-z]+)"
    r"(?:(?P<ago> ago)| from (?:now|today))?"
)
_ISO_DATE = r"\d{4}-\d\d-\d\d|\d{8}"

_TO = "to|until|till|through|thru"
# "2" or "9:30", which may be before or after noon.
_TWELVE_HOUR_TIME = r"(?:[1-9]|1[0-2])(?::\d\d)?"
# "14:00-15:00" or "from 2 to 3pm" within a phrase. The groups are the two times.
_HOUR_RANGE = re.compile(
    rf"(?:^|\s)(?:at |from )?({TIME_OF_DAY}|\d\d?)(?: ?[-–—] ?| (?:{_TO}) )({TIME_OF_DAY})(?=\s|$)"
)
# "2027-01-05 14:00-05:00", whose end may be a time or a zone's offset.
_RANGE_OR_OFFSET = r"[\d-]{10} \d\d:\d\d-\d\d:\d\d"
# "from friday to monday" or "friday..monday". The groups are the two ends.
_RANGE = rf"(?:from )?(.+?)(?: (?:{_TO}|[-–—]) |\.\.)(.+)"
# "jan 4-6" or "mon-fri".
_SHORT_RANGE = r"([a-z]+ \d\d?|[a-z]+)[-–](\d\d?|[a-z]+)"
# "4-6 jan".
_DAYS_BEFORE_MONTH = r"^(\d\d?)[-–](\d\d?) ([a-z]{3,})\b"
# How "+3d", "in a week", "tomorrow", "next friday" and "eom" begin.
_COUNTS_FROM_NOW = r"[+]|in |to|next |eo"


def parse_when(text: str, option: str, now: datetime) -> When:
    """A day, or a moment if `text` has a time of day. `jan 5` is the coming January 5."""
    now = clock.to_local(now)
    phrase = normalize_phrase(text).removeprefix("on ")
    if _find_hour_range(phrase):
        raise InvalidInputError(
            _problem_message("not_one_time", option, text, "is not one time."),
            recovery=for_programs(
                "A slot is `--at 22:00 to 2:00`, and an offset `2027-01-05T14:00-05:00`."
            ),
        )
    when = _parse_storable_time(phrase, option, now)
    if when is not None:
        check_hour_is_clear(phrase)
        return when
    first_word = phrase.partition(" ")[0]
    readings = list_numeric_date_readings(first_word, now.date())
    if len(readings) > 1:
        raise ClarificationError(
            _problem_message(
                "ambiguous_date",
                option,
                phrase,
                "is ambiguous, as day and month come in either order. "
                "Write it as year-month-day, or name the month.",
            ),
            reason="ambiguous_date",
            missing=[option],
            options=[f"{day} ({day.day} {day:%B})" for day in readings],
        )
    if re.match(_ISO_DATE, phrase):
        return clock.parse(text, option)
    raise InvalidInputError(
        _problem_message("unreadable_time", option, text, "is not a time that can be read."),
        recovery="Try friday, tomorrow 9:00, +3d, +2h, +1mo, eom, jan 5 or 2027-01-05.",
    )


def parse_when_or_none(text: str, option: str, now: datetime) -> When | None:
    """As `parse_when`, but `none` or nothing is no time."""
    if text.lower() in CLEAR_WORDS:
        return None
    return parse_when(text, option, now)


def parse_slot(text: str, option: str, now: datetime) -> tuple[When, When | None]:
    """A start, and its end if `text` has one: `friday 14:00-15:00`, `2-3pm` or `jan 4 to jan 6`."""
    phrase = normalize_phrase(text).removesuffix(" all day")
    phrase = re.sub(r"\bbetween (.+) and ", r"\1 to ", phrase)
    phrase = re.sub(_DAYS_BEFORE_MONTH, _repeat_month_for_both_days, phrase)
    match = re.fullmatch(r"(.+) for (\d.*)", phrase)
    if match:
        start = parse_when(match[1], option, now)
        return start, _end_after_length(start, parse_length(match[2], option), option)
    match = _find_hour_range(phrase)
    if match:
        with suppress(ValueError):
            return _parse_slot_with_hours(phrase, match, option, now)

    match = re.fullmatch(_RANGE, phrase) or re.fullmatch(_SHORT_RANGE, phrase)
    if not match:
        return parse_when(re.sub("(?i) all day$", "", text), option, now), None
    start, end = _parse_both_ends(match[1], match[2], option, now)
    if clock.end_of(end) < clock.start_of(start):
        raise limits.invalid_field(option, f"{clip(text, 60)!r} ends before it starts")
    if isinstance(end, datetime):
        start = clock.start_of(start)
    return start, end


def names_no_day(text: str) -> bool:
    """Whether `text` is only a time of day, or a slot such as `14:00-15:00` or `2pm for 1h`."""
    phrase = re.sub(r" for \d.*", "", normalize_phrase(text))
    return bool(re.fullmatch(TIME_IN_PHRASE, phrase) or _HOUR_RANGE.fullmatch(phrase))


def parse_length(text: str, option: str) -> int:
    """The seconds in a length of time such as `45m`, `1.5h` or `1h30m`."""
    phrase = "".join(text.lower().split())
    if not re.fullmatch(f"(?:{_LENGTH_PART})+", phrase):
        raise limits.invalid_field(
            option, f"{clip(text, 60)!r} is not a length such as 45m or 1h30m"
        )
    parts = re.findall(_LENGTH_PART, phrase)
    return round(sum(float(count) * _SECONDS_BY_UNIT_LETTER[unit[0]] for count, unit in parts))


def parse_distance(text: str, option: str, usually: str = "after") -> int:
    """Seconds such as `3d before`, which are negative, or `1h after`."""
    phrase = normalize_phrase(text)
    side = usually
    if phrase.endswith("before"):
        side = "before"
    elif phrase.endswith("after"):
        side = "after"
    length = phrase.removesuffix(side).strip()
    if length == "0":
        return 0
    if side == "before":
        return -parse_length(length, option)
    return parse_length(length, option)


def format_length(seconds: int) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return f"{minutes}m"
    if minutes:
        return f"{hours}h{minutes}m"
    if hours % 24:
        return f"{hours}h"
    return f"{hours // 24}d"


def format_distance(seconds: int) -> str:
    if seconds > 0:
        return f"{format_length(seconds)} after"
    if seconds < 0:
        return f"{format_length(-seconds)} before"
    return "0"


def _problem_message(code: str, option: str, text: str, problem: str) -> Message:
    """The sentence "<option> '<text>' <problem>"."""
    template = "{field} {text!r} " + problem
    return Message(code, template, field=FieldName(option), text=clip(text, limits.QUOTED_CHARS))


def _find_hour_range(phrase: str) -> re.Match[str] | None:
    match = _HOUR_RANGE.search(phrase)
    if not match:
        return None
    word_before = phrase[: match.start()].rpartition(" ")[2]
    if match[1].isdecimal() and find_name_index(word_before, MONTH_NAMES) is not None:
        # The bare number in `jan 5 - 9:00` is the day, not an hour.
        return None
    return match


def _repeat_month_for_both_days(match: re.Match[str]) -> str:
    """Turn `4-6 jan` into `4 jan to 6 jan`."""
    first, last, month = match.groups()
    if find_name_index(month, MONTH_NAMES) is None:
        return match[0]
    return f"{first} {month} to {last} {month}"


def _end_after_length(start: When, seconds: int, option: str) -> When:
    if isinstance(start, datetime):
        return clock.now(start) + timedelta(seconds=seconds)
    if not seconds or seconds % _DAY_SECONDS:
        raise limits.invalid_field(option, "needs a time of day for a length that isn't whole days")
    return start + timedelta(days=seconds // _DAY_SECONDS - 1)


def _parse_slot_with_hours(
    phrase: str, hour_range: re.Match[str], option: str, now: datetime
) -> tuple[datetime, datetime]:
    """Read `friday 14:00-15:00`. Raises `ValueError` if the hours aren't surely a range."""
    start_time, end_time = _parse_hour_range(hour_range[1], hour_range[2])
    if re.fullmatch(_RANGE_OR_OFFSET, phrase) and end_time <= min(start_time, time(12)):
        raise ValueError("Either a night or an offset")
    day_phrase = remove_match(hour_range)
    start = clock.start_of(parse_when(f"{day_phrase} {start_time:%H:%M}", option, now))
    end_day = start.date()
    if end_time <= start_time:
        end_day += timedelta(days=1)
    return start, datetime.combine(end_day, end_time, start.tzinfo)


def _parse_hour_range(first: str, last: str) -> tuple[time, time]:
    """`2-3pm` begins in the afternoon and `11-1pm` in the morning; `9:00-5:00` ends at 17:00."""
    end = parse_time_of_day(last)
    if last.endswith(("am", "pm")) and re.fullmatch(_TWELVE_HOUR_TIME, first):
        morning_start = parse_time_of_day(f"{first}am")
        afternoon_start = parse_time_of_day(f"{first}pm")
        if morning_start < end <= afternoon_start:
            return morning_start, end
        return afternoon_start, end
    start = parse_time_of_day(first)
    if end < start and re.fullmatch(_TWELVE_HOUR_TIME, last):
        afternoon_end = parse_time_of_day(f"{last}pm")
        if afternoon_end > start:
            return start, afternoon_end
    return start, end


def _parse_both_ends(
    start_phrase: str, end_phrase: str, option: str, now: datetime
) -> tuple[When, When]:
    start = parse_when(start_phrase, option, now)
    # After a time of day, a bare number may as well be an hour, so it is refused.
    if end_phrase.isdecimal() and is_day(start):
        end_phrase += "th"
    # `today to tomorrow` counts from now, and `friday to monday` from that Friday.
    if re.match(_COUNTS_FROM_NOW, end_phrase):
        end = parse_when(end_phrase, option, now)
    else:
        end = parse_when(end_phrase, option, clock.start_of(start))
    if re.search(r" \d{4}\b", end_phrase) and parse_date_with_month_name(start_phrase, date.min):
        # In `jan 4 to jan 6 2028`, the year is that of both.
        year_before_end = clock.end_of(end) - timedelta(days=364)
        start = parse_when(start_phrase, option, year_before_end)
    return start, end


def _parse_storable_time(phrase: str, option: str, now: datetime) -> When | None:
    with suppress(ValueError, OverflowError):
        when = _parse_relative_time(phrase, now) or _parse_day_and_time(phrase, now)
        if when is not None:
            # Refuses a time that a file can't hold.
            clock.to_ms(clock.start_of(when), option)
        return when
    return None


def _parse_relative_time(phrase: str, now: datetime) -> When | None:
    """Read `now`, `+3d` or `two weeks ago`. Minutes and hours give a moment, the rest a day."""
    if phrase == "now":
        return now
    match = re.fullmatch(_RELATIVE_TIME, phrase)
    if not match or match["unit"] not in UNITS:
        return None
    count = _COUNT_WORDS.get(match["count"]) or int(match["count"])
    if match["ago"]:
        count = -abs(count)
    unit = UNITS[match["unit"]]
    if unit in ("minute", "hour"):
        return clock.now(now) + timedelta(**{f"{unit}s": count})
    today = now.date()
    if unit in ("day", "week"):
        return today + timedelta(**{f"{unit}s": count})
    months = count
    if unit == "year":
        months = count * 12
    month_end = last_day_of_month(today, months)
    return month_end.replace(day=min(today.day, month_end.day))


def _parse_day_and_time(phrase: str, now: datetime) -> When | None:
    """Read `friday`, `9:00` or `friday 9:00`."""
    today = now.date()
    match = re.search(TIME_IN_PHRASE, phrase)
    if not match:
        return parse_day(phrase, today, today)
    time_of_day = parse_time_of_day(match[1])
    earliest = today
    if time_of_day < now.time():
        earliest += timedelta(days=1)
    day_phrase = remove_match(match).strip().removeprefix("on ")
    if not day_phrase:
        return datetime.combine(earliest, time_of_day, now.tzinfo)
    day = _parse_relative_time(day_phrase, now) or parse_day(day_phrase, today, earliest)
    if day is None or isinstance(day, datetime):
        return None
    return datetime.combine(day, time_of_day, now.tzinfo)
