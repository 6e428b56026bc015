"""Times and durations as people type them. What could mean two things is asked about."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import permutations

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.messages import FieldName, Message, for_programs
from ghostpaw_core.text import clip
from ghostpaw_questlog._entities.shared.calendar_words import (
    CLOCK,
    DAYS,
    MONTHS,
    NTH,
    NUMBERS,
    TIME_OF_DAY,
    UNITS,
    find_name_index,
    normalize_phrase,
    parse_time_of_day,
)
from ghostpaw_questlog._entities.shared.times import When

_TO = "to|until|till|through|thru"
_UNTIL = rf" ?[-–—] ?| (?:{_TO}) "
_HALF_A_DAY = r"(?:[1-9]|1[0-2])(?::\d\d)?"
_HOURS = re.compile(
    rf"(?:^|\s)(?:at |from )?({TIME_OF_DAY}|\d\d?)(?:{_UNTIL})({TIME_OF_DAY})(?=\s|$)"
)


def parse_when(text: str, option: str, now: datetime) -> When:
    """A day, or a moment if `text` has a time of day. `jan 5` is the coming January 5."""
    now, said = clock.local(now), normalize_phrase(text).removeprefix("on ")
    if (hours := _HOURS.search(said)) and not _is_day_then_hour(said, hours):
        raise InvalidInputError(
            _problem_with("not_one_time", option, text, "is not one time."),
            recovery=for_programs(
                "A slot is `--at 22:00 to 2:00`, and an offset `2027-01-05T14:00-05:00`."
            ),
        )
    with suppress(ValueError, OverflowError):
        if (found := _relative(said, now) or _day_and_time(said, now)) is not None:
            clock.to_ms(clock.start_of(found), option)
            return found
    if len(readings := _day_and_month(said.partition(" ")[0], now.date())) > 1:
        raise ClarificationError(
            _problem_with(
                "ambiguous_date",
                option,
                said,
                "is ambiguous, as day and month come in either order. "
                "Write it as year-month-day, or name the month.",
            ),
            reason="ambiguous_date",
            missing=[option],
            options=[f"{day} ({day.day} {day:%B})" for day in readings],
        )
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}", said):
        return clock.parse(text, option)
    raise InvalidInputError(
        _problem_with("unreadable_time", option, text, "is not a time that can be read."),
        recovery="Try friday, tomorrow 9:00, +3d, +2h, +1mo, eom, jan 5 or 2027-01-05.",
    )


def parse_slot(text: str, option: str, now: datetime) -> tuple[When, When | None]:
    """A start, and its end if `text` has one: `friday 14:00-15:00`, `2-3pm` or `jan 4 to jan 6`."""
    said = re.sub(
        r"\bbetween (.+) and ", r"\1 to ", normalize_phrase(text).removesuffix(" all day")
    )
    said = re.sub(r"^(\d\d?)[-–](\d\d?) ([a-z]{3,})\b", _days_of_a_month, said)
    if lasting := re.fullmatch(r"(.+) for (\d.*)", said):
        return _lasting(
            parse_when(lasting[1], option, now), parse_length(lasting[2], option), option
        )
    if (found := _HOURS.search(said)) and not _is_day_then_hour(said, found):
        with suppress(ValueError):
            first, last = _hours(*found.groups())
            if re.fullmatch(r"[\d-]{10} \d\d:\d\d-\d\d:\d\d", said) and last <= min(
                first, time(12)
            ):
                raise ValueError("Either a night or an offset")
            day = f"{said[: found.start()]} {said[found.end() :]}"
            start = clock.start_of(parse_when(f"{day} {first:%H:%M}", option, now))
            return start, datetime.combine(start + timedelta(last <= first), last, start.tzinfo)
    parts = re.fullmatch(rf"(?:from )?(.+?)(?: (?:{_TO}|[-–—]) |\.\.)(.+)", said)
    parts = parts or re.fullmatch(r"([a-z]+ \d\d?|[a-z]+)[-–](\d\d?|[a-z]+)", said)
    if not parts:
        return parse_when(re.sub("(?i) all day$", "", text), option, now), None
    begin = parse_when(parts[1], option, now)
    closing = f"{parts[2]}th" if parts[2].isdecimal() else parts[2]
    # `friday to monday` counts from that Friday, and `today to tomorrow` from now.
    is_named = re.match(r"[+]|in |to|next |eo", closing)
    end = parse_when(closing, option, now if is_named else clock.start_of(begin))
    if re.search(r" \d{4}\b", closing) and _day_of_month(parts[1], date.min):
        # In `jan 4 to jan 6 2028`, the year is that of both.
        begin = parse_when(parts[1], option, clock.end_of(end) - timedelta(days=364))
    if clock.end_of(end) < clock.start_of(begin):
        raise limits.invalid(option, f"{clip(text, 60)!r} ends before it starts")
    return clock.start_of(begin) if isinstance(end, datetime) else begin, end


def parse_length(text: str, option: str) -> int:
    """A length of time such as `45m`, `1.5h` or `1h30m`."""
    units = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60}
    part = r"(\d{1,6}(?:\.\d+)?)(weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|m)"
    said = "".join(text.lower().split())
    if not re.fullmatch(f"(?:{part})+", said):
        raise limits.invalid(option, f"{clip(text, 60)!r} is not a length such as 45m or 1h30m")
    return round(sum(float(count) * units[unit[0]] for count, unit in re.findall(part, said)))


def parse_distance(text: str, option: str, usually: str = "after") -> int:
    """Seconds such as `3d before`, which are negative, or `1h after`."""
    said = normalize_phrase(text)
    side = next((word for word in ("before", "after") if said.endswith(word)), usually)
    length = said.removesuffix(side).strip()
    return 0 if length == "0" else parse_length(length, option) * (-1 if side == "before" else 1)


def format_length(seconds: int) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours and not (minutes or hours % 24):
        return f"{hours // 24}d"
    return f"{hours}h" * bool(hours) + f"{minutes}m" * bool(minutes or not hours)


def format_distance(seconds: int) -> str:
    return (
        f"{format_length(abs(seconds))} {'after' if seconds > 0 else 'before'}" if seconds else "0"
    )


def _problem_with(code: str, option: str, text: str, problem: str) -> Message:
    """The sentence "<option> '<text>' <problem>"."""
    template = "{field} {text!r} " + problem
    return Message(code, template, field=FieldName(option), text=clip(text, limits.QUOTED_CHARS))


def _is_day_then_hour(said: str, found: re.Match[str]) -> bool:
    """Whether the bare number in `jan 5 - 9:00` is the day."""
    before = said[: found.start()].rpartition(" ")[2]
    return found[1].isdecimal() and find_name_index(before, MONTHS) is not None


def _days_of_a_month(found: re.Match[str]) -> str:
    """`4-6 jan`."""
    first, last, month = found.groups()
    return (
        found[0] if find_name_index(month, MONTHS) is None else f"{first} {month} to {last} {month}"
    )


def _lasting(start: When, length: int, option: str) -> tuple[When, When]:
    if isinstance(start, datetime):
        return start, clock.now(start) + timedelta(seconds=length)
    if not length or length % 86_400:
        raise limits.invalid(option, "needs a time of day for a length that isn't whole days")
    return start, start + timedelta(seconds=length - 1)


def _hours(first: str, last: str) -> tuple[time, time]:
    """`2-3pm` begins in the afternoon and `11-1pm` in the morning; `9:00-5:00` ends at 17:00."""
    if last.endswith("m") and re.fullmatch(_HALF_A_DAY, first):
        end, starts = (
            parse_time_of_day(last),
            [parse_time_of_day(first + half) for half in ("am", "pm")],
        )
        return max((start for start in starts if start < end), default=starts[1]), end
    start, end = parse_time_of_day(first), parse_time_of_day(last)
    if end < start and re.fullmatch(_HALF_A_DAY, last) and parse_time_of_day(f"{last}pm") > start:
        return start, parse_time_of_day(f"{last}pm")
    return start, end


def _relative(said: str, now: datetime) -> When | None:
    if said == "now":
        return now
    counts = NUMBERS | {"a": 1, "an": 1}
    number = rf"[+-]?\d+|(?:{'|'.join(counts)})(?= )"
    found = re.fullmatch(rf"(?:in )?({number}) ?([a-z]+)(?:( ago)| from (?:now|today))?", said)
    if not found or found[2] not in UNITS:
        return None
    count, unit, today = counts.get(found[1]) or int(found[1]), UNITS[found[2]], now.date()
    count = -abs(count) if found[3] else count
    if unit in ("minute", "hour"):
        return clock.now(now) + timedelta(**{f"{unit}s": count})
    if unit in ("day", "week"):
        return today + timedelta(**{f"{unit}s": count})
    last = _month_end(today, count * (12 if unit == "year" else 1))
    return last.replace(day=min(today.day, last.day))


def _day_and_time(said: str, now: datetime) -> When | None:
    today = now.date()
    found = re.search(CLOCK, said)
    if not found:
        return _day(said, today, today)
    moment = parse_time_of_day(found[1])
    rest = f"{said[: found.start()]} {said[found.end() :]}".strip()
    earliest = today + timedelta(days=moment < now.time())
    day = _relative(rest, now) or _day(rest, today, earliest) if rest else earliest
    if day is None or isinstance(day, datetime):
        return None
    return datetime.combine(day, moment, now.tzinfo)


def _day(said: str, today: date, earliest: date) -> date | None:
    next_monday = today + timedelta(days=7 - today.weekday())
    named = {
        "yesterday": today - timedelta(days=1),
        "today": today,
        "tomorrow": today + timedelta(days=1),
        "day after tomorrow": today + timedelta(days=2),
        "eod": today,
        "eow": next_monday - timedelta(days=1),
        "eom": _month_end(today, 0),
        "eoy": date(today.year, 12, 31),
        "next week": next_monday,
        "next month": _month_end(today, 0) + timedelta(days=1),
    }
    said = re.sub(r"^the |(?<=\d(?:st|nd|rd|th)) of(?= )", "", said)
    said = re.sub(r"^end of (?:the )?([dwmy])(?:ay|eek|onth|ear)$", r"eo\1", said)
    if said in named:
        return named[said]
    said = re.sub(r"^(?:([a-z]+) next week|next week (?:on )?([a-z]+))$", r"next \1\2", said)
    if (weekday := find_name_index(re.sub("^(next|this|last) ", "", said), DAYS)) is not None:
        from_when = {"next": next_monday, "last": today - timedelta(days=7)}
        first = from_when.get(said.partition(" ")[0], earliest)
        return first + timedelta(days=(weekday - first.weekday()) % 7)
    name, _, rest = said.partition(" ")
    if rest and (weekday := find_name_index(name, DAYS)) is not None:
        # `friday jan 8` must be a Friday.
        day = _day(rest, today, earliest) if re.search(r"\d", rest) else None
        return day if day and day.weekday() == weekday else None
    if re.fullmatch(r"\d{4}[-/.]\d\d?[-/.]\d\d?", said):
        return date(*map(int, re.split("[-/.]", said)))
    if len(readings := _day_and_month(said, earliest)) == 1:
        return readings[0]
    if nth := re.fullmatch(NTH, said):
        return _coming(earliest, int(nth[1]))
    return _day_of_month(said, earliest)


def _day_of_month(said: str, earliest: date) -> date | None:
    day, name = rf"(?:{NTH}|(\d\d?))", r"([a-z]+)\.?"
    found = re.fullmatch(rf"(?:{name} {day}|{day} {name})(?: (\d{{4}}))?", said)
    if not found or (month := find_name_index(found[1] or found[6], MONTHS)) is None:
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


def _day_and_month(said: str, earliest: date) -> list[date]:
    """The days that `3/4`, `25.12.` or `3/4/2027` can mean."""
    found = re.fullmatch(r"(\d\d?)[/.-](\d\d?)(?:[/.-](\d{4})?)?", said)
    readings = set()
    for day, month in permutations(map(int, found.group(1, 2))) if found else ():
        with suppress(ValueError):
            year = found and found[3]
            readings.add(date(int(year), month, day) if year else _coming(earliest, day, month))
    return sorted(filter(None, readings))
