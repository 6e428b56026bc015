"""The anchor with which a rule begins where people expect: at its next match."""

from dataclasses import replace
from datetime import date, tzinfo

from ghostpaw_core import clock
from ghostpaw_questlog._entities.repeatables.rrule import Rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.shared.times import When, day_of


def default_anchor(rule: Rule, now: int, zone: tzinfo) -> When:
    """The anchor with which a rule that has no start first fires at its next matching time."""
    today = day_of(now, zone)
    if rule.freq == "HOURLY":
        return today
    earliest = _start_of_day(today, zone)
    if rule.names_times:
        earliest = now
    first = _first_match(rule, today, earliest, zone)
    if first is None or first == _first_occurrence(rule, today, zone):
        return today
    first_day = day_of(first, zone)
    if first == _first_occurrence(rule, first_day, zone):
        return first_day
    return clock.from_ms(first)


def first_matching_day(rule: Rule, day: date, zone: tzinfo) -> date:
    """The day from which a rule's interval must count, for it to skip no match from `day` on."""
    if rule.interval == 1 or not rule.names_days:
        return day
    first = _first_match(rule, day, _start_of_day(day, zone), zone)
    if first is None:
        return day
    return day_of(first, zone)


def _first_match(rule: Rule, day: date, earliest: int, zone: tzinfo) -> int | None:
    """The first time from `earliest` on that the rule would have without its interval."""
    every_period = replace(rule, interval=1, count=None)
    return next(Schedule(every_period, _start_of_day(day, zone), zone).between(earliest), None)


def _first_occurrence(rule: Rule, day: date, zone: tzinfo) -> int | None:
    anchor = _start_of_day(day, zone)
    return next(Schedule(rule, anchor, zone).between(anchor), None)


def _start_of_day(day: date, zone: tzinfo) -> int:
    return clock.to_ms(clock.start_of(day, zone), "anchor_at")
