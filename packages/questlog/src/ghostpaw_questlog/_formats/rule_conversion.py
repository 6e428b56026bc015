"""Helpers for bringing another program's recurrence into our terms."""

from datetime import date, timedelta, tzinfo

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import WEEKDAYS, parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule


def wall_seconds(first: int, second: int, zone: tzinfo) -> int:
    """How far the zone's clock moves between two instants, which is what an offset counts."""
    earlier, later = (clock.from_ms(at).astimezone(zone) for at in (first, second))
    return round((later - earlier) / timedelta(seconds=1))


def split_rule(rule: str) -> dict[str, str]:
    parts = "".join(rule.upper().split()).removeprefix("RRULE:").split(";")
    return {name: value for name, _, value in (part.partition("=") for part in parts if part)}


def join_rule(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def keep_earlier_end(rule: str, anchor: int, zone: tzinfo) -> str:
    """A rule may not have both COUNT and UNTIL, but some do. The one that comes first holds."""
    parts = split_rule(rule)
    if not {"COUNT", "UNTIL"} <= parts.keys():
        return rule
    counted, dated = (
        parse_rule(join_rule({name: one for name, one in parts.items() if name != other}))
        for other in ("UNTIL", "COUNT")
    )
    fires = Schedule(dated, anchor, zone).count(anchor, anchor + 100 * 365 * clock.DAY_MS)
    return (dated if fires < (counted.count or 0) else counted).text


def shift_rule_to_day_before(parts: dict[str, str], first: date) -> dict[str, str]:
    """The rule that fires on the eve of each of its days, where the common forms allow one."""
    rule, moved = parse_rule(join_rule(parts)), dict(parts)
    days = rule.month_days
    if rule.freq == "MONTHLY" and not rule.names_days:
        days = (first.day,)
    if rule.weekdays:
        moved["BYDAY"] = ",".join(WEEKDAYS[day - 1] for day, _ in rule.weekdays)
        moved["WKST"] = WEEKDAYS[rule.week_start - 1]
        if len(rule.weekdays) == 1 and 0 < abs(nth := rule.weekdays[0][1]) < 5:
            week = 7 * nth - 6 if nth > 0 else 7 * nth
            days = tuple(range(week, week + 7))
    if days:
        moved["BYMONTHDAY"] = ",".join(str(max(day - 1, -31) or -1) for day in days)
    return moved
