"""RFC 5545 recurrence: `Rule` is what was written, and `Schedule` is when it fires."""

from ghostpaw_questlog._recurrence.rule import Rule, parse_rule
from ghostpaw_questlog._recurrence.schedule import Schedule

__all__ = ["Rule", "Schedule", "parse_rule"]
