"""Helpers for bringing another program's recurrence into our terms."""

from datetime import date, timedelta, tzinfo

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import WEEKDAYS, parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule

_CENTURY_MS = 100 * 365 * clock.DAY_MS


def whole_second(at: int) -> int:
    """`at` without its milliseconds, as rules and offsets count in seconds."""
    return at // 1000 * 1000


def wall_seconds(first: int, second: int, zone: tzinfo) -> int:
    """How far the zone's clock moves between two instants, which is what an offset counts."""
    start = clock.from_ms(first).astimezone(zone)
    end = clock.from_ms(second).astimezone(zone)
    return round((end - start) / timedelta(seconds=1))


def split_rule(rule: str) -> dict[str, str]:
    """`RRULE:FREQ=DAILY;COUNT=2` gives `{"FREQ": "DAILY", "COUNT": "2"}`."""
    text = "".join(rule.upper().split()).removeprefix("RRULE:")
    parts = {}
    for part in text.split(";"):
        if part:
            name, _, value = part.partition("=")
            parts[name] = value
    return parts


def join_rule(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def keep_earlier_end(rule: str, anchor: int, zone: tzinfo) -> str:
    """Of a rule's COUNT and UNTIL, keep the one that ends it first. Some programs write both."""
    parts = split_rule(rule)
    if "COUNT" not in parts or "UNTIL" not in parts:
        return rule
    rule_with_count = parse_rule(_join_rule_without(parts, "UNTIL"))
    rule_with_until = parse_rule(_join_rule_without(parts, "COUNT"))
    occurrences = Schedule(rule_with_until, anchor, zone).count(anchor, anchor + _CENTURY_MS)
    if occurrences < (rule_with_count.count or 0):
        return rule_with_until.text
    return rule_with_count.text


def shift_rule_to_day_before(parts: dict[str, str], first: date) -> dict[str, str]:
    """The rule that fires a day earlier. It is right only for the common forms, so check it."""
    rule = parse_rule(join_rule(parts))
    shifted = dict(parts)
    month_days = rule.month_days
    if rule.freq == "MONTHLY" and not rule.names_days:
        month_days = (first.day,)
    if rule.weekdays:
        shifted["BYDAY"] = ",".join(WEEKDAYS[weekday - 1] for weekday, _ in rule.weekdays)
        shifted["WKST"] = WEEKDAYS[rule.week_start - 1]
    if len(rule.weekdays) == 1:
        _, nth = rule.weekdays[0]
        if 1 <= abs(nth) <= 4:
            month_days = _month_days_of_nth_weekday(nth)
    if month_days:
        shifted["BYMONTHDAY"] = ",".join(str(_month_day_before(day)) for day in month_days)
    return shifted


def _join_rule_without(parts: dict[str, str], left_out: str) -> str:
    return join_rule({name: value for name, value in parts.items() if name != left_out})


def _month_days_of_nth_weekday(nth: int) -> tuple[int, ...]:
    """The second Monday is one of the days 8 to 14, and the last one of -7 to -1."""
    first_day = 7 * nth
    if nth > 0:
        first_day -= 6
    return tuple(range(first_day, first_day + 7))


def _month_day_before(day: int) -> int:
    """Negative days count from the month's end, so the day before 1 is -1."""
    if day == 1:
        return -1
    return max(day - 1, -31)
