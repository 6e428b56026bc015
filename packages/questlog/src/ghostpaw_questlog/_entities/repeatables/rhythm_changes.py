"""Keeping a rule and its anchor in step, as either can give the days and the time of day."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_questlog._entities.repeatables.anchors import first_matching_day
from ghostpaw_questlog._entities.repeatables.rrule import Rule, parse_rule
from ghostpaw_questlog._entities.repeatables.series import Series
from ghostpaw_questlog._entities.shared.times import When, check_time, day_of

_TIME_PARTS = ("BYHOUR=", "BYMINUTE=", "BYSECOND=")
# Enough to reach each day of a week.
_OCCURRENCES_COMPARED = 7


class RhythmChange:
    """What a caller's new anchor means for the rule, and a new rule for the anchor.

    `start` and `old_start` are anchors on the wall clock.
    """

    def __init__(self, old: Series, fields: Mapping[str, Any], zone_name: str | None) -> None:
        self.old = old
        self.fields = fields
        self.zone = clock.zone(zone_name)
        self.old_rule = parse_rule(old.row["rrule"])
        rule_text = fields.get("rrule", self.old_rule.text)
        self.rule = parse_rule(limits.text(rule_text, "rrule", limits.SENTENCE))
        self.has_new_times = _times_of(self.rule) != _times_of(self.old_rule)
        self.has_new_days = _days_of(self.rule) != _days_of(self.old_rule)
        old_anchor = clock.from_ms(old.row["anchor_at"]).astimezone(clock.zone(old.row["timezone"]))
        self.old_start = old_anchor.replace(tzinfo=None)
        self.start = self.old_start
        if "anchor_at" in fields:
            anchor = clock.start_of(check_time(fields["anchor_at"], "anchor_at"), self.zone)
            anchor = clock.from_ms(clock.to_ms(anchor, "anchor_at")).astimezone(self.zone)
            self.start = anchor.replace(tzinfo=None, microsecond=0)

    def implied_fields(self) -> dict[str, Any]:
        """The rule and the anchor to store in place of the given or kept ones, if any."""
        implied: dict[str, Any] = {}
        rule = self._implied_rule()
        if rule != self.rule:
            implied["rrule"] = rule.text
        anchor = self._implied_anchor()
        if anchor is not None:
            implied["anchor_at"] = anchor
        return implied

    def _implied_rule(self) -> Rule:
        becomes_all_day = self.fields.get("all_day") and not self.old.row["all_day"]
        if becomes_all_day and self.rule.only_time and not self.has_new_times:
            return _without_times(self.rule)
        if not self._asks_for_new_time() or _allows_time(self.rule, self.start.time()):
            return self.rule
        if self.has_new_times or not self.rule.only_time:
            raise _not_in_rule_error(f"at {self.start:%H:%M}")
        times = f"BYHOUR={self.start.hour};BYMINUTE={self.start.minute}"
        if self.rule.seconds:
            times += f";BYSECOND={self.start.second}"
        return parse_rule(f"{_without_times(self.rule).text};{times}")

    def _asks_for_new_time(self) -> bool:
        """Whether the anchor was given with a time of day that isn't only the old one again."""
        if not isinstance(self.fields.get("anchor_at"), datetime):
            return False
        if self.start.time() == self.old_rule.only_time:
            return False
        if self.start.time() != self.old_start.time():
            return True
        return self.start.time() != time.min and "rrule" not in self.fields

    def _implied_anchor(self) -> When | None:
        day = self._first_day()
        time_of_day = self.start.time()
        old_time = self.old_rule.only_time or self.old_start.time()
        if self.has_new_times and self.rule.names_times and time_of_day == old_time:
            # The old time of day would cut off an earlier one on the first day.
            time_of_day = min(time_of_day, self.rule.only_time or time.min)
        if self._drops_time_from_rule():
            if not self._has_timed_offsets():
                return day
            time_of_day = old_time
        if datetime.combine(day, time_of_day) == self.start:
            return None
        if self.old.row["all_day"] and not self._asks_for_new_time():
            return day
        return datetime.combine(day, time_of_day, self.zone)

    def _first_day(self) -> date:
        """The anchor's day. New days with an interval count from their next match."""
        day: date = self.start.date()
        is_day_kept = "anchor_at" not in self.fields or (
            day == self.old_start.date() and self.start != self.old_start
        )
        if not (self.has_new_days and is_day_kept) or self.old.row["after_completion"]:
            return day
        if self.rule.interval == 1 or not self.rule.names_days or self._goes_on_counting():
            return day
        if self.old.due:
            due_day = day_of(self.old.due[0], self.old.zone)
            if first_matching_day(self.rule, due_day, self.zone) == due_day:
                # What is owed stays due.
                return due_day
        today = day_of(self.old.now, self.zone)
        return first_matching_day(self.rule, max(day, today), self.zone)

    def _goes_on_counting(self) -> bool:
        """Whether a later anchor would drop a backlog, restart a COUNT, or swap the weeks of a
        day that stays.
        """
        if self.old.due and self.old.row["catch_up"] == "all":
            return True
        if self.rule.count and self.old_rule.count:
            return True
        if (self.rule.freq, self.rule.interval) != (self.old_rule.freq, self.old_rule.interval):
            return False
        coming = islice(self.old.schedule.between(self.old.now), _OCCURRENCES_COMPARED)
        days = {day_of(instant, self.old.zone) for instant in coming}
        return any(first_matching_day(self.rule, day, self.zone) == day for day in days)

    def _drops_time_from_rule(self) -> bool:
        """Whether the rule loses its time of day, and the anchor isn't meant to give one."""
        if "anchor_at" in self.fields or self.rule.names_times or not self.old_rule.only_time:
            return False
        return self.start.time() == time.min or not self.has_new_days

    def _has_timed_offsets(self) -> bool:
        _, *offsets = self.old.offsets
        return any((seconds or 0) * 1000 % clock.DAY_MS for seconds in offsets)


def check_new_day_has_effect(old: Series, new: Series) -> None:
    """Refuse a new first day that the rule doesn't have, and that therefore moves nothing."""
    day = day_of(new.anchor, new.zone)
    if day == day_of(old.anchor, old.zone) or new.occurrences_on(day):
        return
    if new.schedule.rule != old.schedule.rule or new.schedule.rule.count or not new.is_running:
        return
    if new.due == old.due and new.next_occurrences(3) == old.next_occurrences(3):
        raise _not_in_rule_error(f"on {day:%A}, {day}")


def _not_in_rule_error(when: str) -> InvalidInputError:
    return InvalidInputError(
        f"The rule doesn't fire {when}, so it can't start then.", recovery="Change the rule to fit."
    )


def _allows_time(rule: Rule, moment: time) -> bool:
    given = (moment.hour, moment.minute, moment.second)
    pairs = zip(given, _times_of(rule), strict=True)
    return all(not allowed or value in allowed for value, allowed in pairs)


def _times_of(rule: Rule) -> tuple[tuple[int, ...], ...]:
    return rule.hours, rule.minutes, rule.seconds


def _days_of(rule: Rule) -> Rule:
    """What is left of a rule without its times of day and its end."""
    return replace(rule, text="", count=None, until=None, hours=(), minutes=(), seconds=())


def _without_times(rule: Rule) -> Rule:
    parts = [part for part in rule.text.split(";") if not part.startswith(_TIME_PARTS)]
    return parse_rule(";".join(parts))
