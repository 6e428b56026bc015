"""Dates outside the years that a file can hold. They are placeholders, and spoil no calendar."""

import re
from calendar import isleap
from itertools import filterfalse

from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._formats.ical.components import Component
from ghostpaw_questlog._formats.rule_conversion import split_rule

_FIRST_YEAR, _LAST_YEAR = 1901, 8998
# Stands for an unknown year of birth, where Apple writes 1604. It has a February 29.
_LONG_AGO = 1904
_DATES = ("DUE", "DTSTART", "DTEND", "RDATE", "EXDATE", "RECURRENCE-ID")
_STAMPS = ("CREATED", "LAST-MODIFIED", "COMPLETED")
_ENDLESS = re.compile(r";?UNTIL=9\d{3}-?\d\d-?\d\d[^;]*", re.IGNORECASE)
_YEAR = re.compile(r"\s*([0-9]{4})-?[0-9]{2}-?[0-9]{2}(?![0-9])")


def drop_far_dates(job: ImportJob, part: Component) -> bool:
    """Take such dates out of an entry. Says whether it is left with what it needs."""
    rules = part.find_all("RRULE")
    rules[:] = [rule._replace(raw=_ENDLESS.sub("", rule.raw)) for rule in rules]
    _move_anniversary(part)
    for name in (*_DATES, *_STAMPS):
        props = part.find_all(name)
        if not any(_is_far(item) for prop in props for item in prop.raw.split(",")):
            continue
        is_needed = name == "RECURRENCE-ID" or (
            name == "DTSTART" and (rules or part.name == "VEVENT")
        )
        if is_needed:
            job.cannot_map(part.line, "An entry outside the years 1901 to 8998, which is left out.")
            return False
        if name in _DATES:
            job.cannot_map(props[0].line, f"A {name} outside the years 1901 to 8998.")
        kept = (p._replace(raw=",".join(filterfalse(_is_far, p.raw.split(",")))) for p in props)
        props[:] = [prop for prop in kept if prop.raw]
    return True


def _move_anniversary(part: Component) -> None:
    start, rule = part.value("DTSTART") or "", split_rule(part.value("RRULE") or "")
    is_yearly = rule.get("FREQ") == "YEARLY" and rule.get("INTERVAL", "1") == "1"
    if is_yearly and "COUNT" not in rule and (year := _year(start) or _FIRST_YEAR) < _FIRST_YEAR:
        # An end on March 1 must stay the day after February 28.
        later = _LONG_AGO + (not isleap(year)) - year
        for props in map(part.find_all, ("DTSTART", "DTEND", "DUE")):
            props[:] = [
                prop._replace(raw=f"{own + later}{prop.raw.strip()[4:]}")
                if (own := _year(prop.raw))
                else prop
                for prop in props
            ]


def _year(text: str) -> int | None:
    return int(found[1]) if (found := _YEAR.match(text)) else None


def _is_far(text: str) -> bool:
    return (year := _year(text)) is not None and not _FIRST_YEAR <= year <= _LAST_YEAR
