"""Helpers for bringing another program's recurrence into our terms."""

from datetime import timedelta, tzinfo

from ghostpaw_core import clock
from ghostpaw_questlog._recurrence import Schedule, parse_rule


def wall_seconds(first: int, second: int, zone: tzinfo) -> int:
    """How far the zone's clock moves between two instants, which is what an offset counts."""
    earlier, later = (clock.from_ms(at).astimezone(zone) for at in (first, second))
    return round((later - earlier) / timedelta(seconds=1))


def rule_parts(rule: str) -> dict[str, str]:
    parts = "".join(rule.upper().split()).removeprefix("RRULE:").split(";")
    return {name: value for name, _, value in (part.partition("=") for part in parts if part)}


def rule_text(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def with_one_end(rule: str, anchor: int, zone: tzinfo) -> str:
    """A rule may not have both COUNT and UNTIL, but some do. The one that comes first holds."""
    parts = rule_parts(rule)
    if not {"COUNT", "UNTIL"} <= parts.keys():
        return rule
    counted, dated = (
        parse_rule(rule_text({name: one for name, one in parts.items() if name != other}))
        for other in ("UNTIL", "COUNT")
    )
    fires = Schedule(dated, anchor, zone).count(anchor, anchor + 100 * 365 * clock.DAY_MS)
    return (dated if fires < (counted.count or 0) else counted).text
