"""Dates outside the years that a file can hold. They are placeholders, so they fail no import."""

import re
from calendar import isleap

from ghostpaw_core.transfer import ImportJob
from ghostpaw_questlog._formats.ical.components import Component, Property
from ghostpaw_questlog._formats.rule_conversion import split_rule

_FIRST_YEAR = 1901
_LAST_YEAR = 8998
# These stand for an unknown year of birth, for which Apple writes 1604.
_EARLY_LEAP_YEAR = 1904
_EARLY_COMMON_YEAR = 1905
_DATES = ("DUE", "DTSTART", "DTEND", "RDATE", "EXDATE", "RECURRENCE-ID")
# These are dropped without a report.
_STAMPS = ("CREATED", "LAST-MODIFIED", "COMPLETED")
# Such as `;UNTIL=99991231`, which means no end.
_ENDLESS_UNTIL = re.compile(r";?UNTIL=9\d{3}-?\d\d-?\d\d[^;]*", re.IGNORECASE)
# The year of `20270405` or `2027-04-05`.
_YEAR = re.compile(r"\s*([0-9]{4})-?[0-9]{2}-?[0-9]{2}(?![0-9])")


def drop_far_dates(job: ImportJob, entry: Component) -> bool:
    """Take such dates out of an entry, in place. False if it can't be imported without them."""
    rules = entry.find_all("RRULE")
    rules[:] = [rule._replace(raw=_ENDLESS_UNTIL.sub("", rule.raw)) for rule in rules]
    _move_early_anniversary(entry)
    needed = {"RECURRENCE-ID"}
    if rules or entry.name == "VEVENT":
        needed.add("DTSTART")
    for name in (*_DATES, *_STAMPS):
        props = entry.find_all(name)
        if not any(_has_far_date(prop) for prop in props):
            continue
        if name in needed:
            job.cannot_map(
                entry.line, "An entry outside the years 1901 to 8998, which is left out."
            )
            return False
        if name in _DATES:
            job.cannot_map(props[0].line, f"A {name} outside the years 1901 to 8998.")
        cleaned = [_without_far_dates(prop) for prop in props]
        props[:] = [prop for prop in cleaned if prop.raw]
    return True


def _move_early_anniversary(entry: Component) -> None:
    """Let a yearly entry that begins before 1901 begin in a year that we can store."""
    rule = split_rule(entry.value("RRULE") or "")
    if rule.get("FREQ") != "YEARLY" or rule.get("INTERVAL", "1") != "1" or "COUNT" in rule:
        return
    year = _year_of(entry.value("DTSTART") or "")
    if not year or year >= _FIRST_YEAR:
        return
    # February must keep its length, or an entry at its end would change.
    new_year = _EARLY_LEAP_YEAR if isleap(year) else _EARLY_COMMON_YEAR
    for name in ("DTSTART", "DTEND", "DUE"):
        props = entry.find_all(name)
        props[:] = [_add_years(prop, new_year - year) for prop in props]


def _add_years(prop: Property, years: int) -> Property:
    year = _year_of(prop.raw)
    if not year:
        return prop
    after_year = prop.raw.strip()[4:]
    return prop._replace(raw=f"{year + years}{after_year}")


def _has_far_date(prop: Property) -> bool:
    return any(_is_far(text) for text in prop.raw.split(","))


def _without_far_dates(prop: Property) -> Property:
    kept = [text for text in prop.raw.split(",") if not _is_far(text)]
    return prop._replace(raw=",".join(kept))


def _is_far(text: str) -> bool:
    year = _year_of(text)
    return year is not None and not _FIRST_YEAR <= year <= _LAST_YEAR


def _year_of(text: str) -> int | None:
    match = _YEAR.match(text)
    if match is None:
        return None
    return int(match[1])
