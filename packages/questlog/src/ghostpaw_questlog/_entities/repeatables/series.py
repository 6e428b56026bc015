"""One repeatable at one moment: which of its occurrences are due, and which are to come."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_questlog._entities.repeatables.repeatable import OFFSETS, Occurrence, RepeatableQuest
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.repeatables.schedule import Schedule
from ghostpaw_questlog._entities.rewards.reward_templates import load_reward_templates
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.building import build_record, row_to_dict
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES
from ghostpaw_questlog._entities.shared.selection import Selection
from ghostpaw_questlog._entities.shared.tags import split_tag_names
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS, whole_day_range
from ghostpaw_questlog.markers import MarkerId

MAX_SPAWNS = 100

_TAKEN = """
    SELECT spawned_for_at, created_at FROM questlog_quests
    WHERE spawned_from_repeatable_id = :id AND spawned_for_at >= :first
    UNION ALL SELECT occurrence_at, created_at FROM questlog_skips
    WHERE repeatable_id = :id AND occurrence_at >= :first"""
# One that ended in the future was ended by a wrong clock, and nothing is counted from it.
_LAST_QUEST = f"""
    SELECT spawned_for_at, coalesce(resolved_at, deleted_at) AS ended_at FROM questlog_quests
    WHERE spawned_from_repeatable_id = ? AND coalesce(ended_at <= ? + {CLOCK_SKEW_MS}, TRUE)
    ORDER BY ended_at DESC NULLS FIRST, id DESC LIMIT 1"""
_EVER = -(2**62)


# A schedule keeps what it has worked out about its rule.
_shared_schedule = lru_cache(maxsize=1024)(Schedule)


_MARKERS: dict[str, MarkerId] = {
    "due": "attention.available.repeatable",
    "upcoming": "attention.available.future",
}


class OccurrenceTimes(NamedTuple):
    """The time columns of an occurrence's quest."""

    not_before_at: int | None
    due_at: int | None
    scheduled_start_at: int | None
    scheduled_end_at: int | None


class Series:
    """An occurrence is *taken* once it has a quest or is skipped. Instants are epoch ms.

    An all-day repeatable runs in the reader's `zone`. The file has its times in its own.
    """

    def __init__(self, db: sqlite3.Connection, row: sqlite3.Row | Mapping[str, Any], now: int):
        self.db, self.row, self.now = db, row_to_dict(row), now
        self.id: int = self.row["id"]
        self._own_zone = clock.zone(self.row["timezone"])
        self.zone = clock.zone() if self.row["all_day"] else self._own_zone
        self.anchor = self.from_stored(self.row["anchor_at"])
        self.is_running = self.row["archived_at"] is None and self.row["deleted_at"] is None
        self.offsets = [self.row[name] for name in OFFSETS]
        # A quest that begins before its occurrence has to exist by then.
        self.horizon = self.add_offset(now, -min(0, *(offset or 0 for offset in self.offsets)))

    @cached_property
    def schedule(self) -> Schedule:
        rule = parse_rule(self.row["rrule"])
        if rule.until and rule.until.tzinfo and self.zone is not self._own_zone:
            until = min(rule.until, clock.from_ms(clock.MS_RANGE[1])).astimezone(self._own_zone)
            rule = replace(rule, until=until.replace(tzinfo=None))
        return _shared_schedule(rule, self.anchor, self.zone)

    def from_stored(self, at: int) -> int:
        return days.move_to_zone(at, self._own_zone, self.zone)

    def to_stored(self, at: int) -> int:
        return days.move_to_zone(at, self.zone, self._own_zone)

    @cached_property
    def spawned_until(self) -> int | None:
        """Up to when occurrences were spawned or given up, unless by a clock that ran ahead."""
        if self.row["spawned_until"] is None:
            return None
        until = self.from_stored(self.row["spawned_until"])
        if until > self.horizon:
            taken = self.taken_from(_EVER)
            if max([self.row["updated_at"], *taken.values()]) > self.now + CLOCK_SKEW_MS:
                return max((at for at in taken if at <= self.now), default=None)
        return until

    @cached_property
    def due(self) -> list[int]:
        """The occurrences that a spawn would make quests of now, oldest first."""
        if not self.is_running:
            return []
        if self.row["after_completion"]:
            return [at for at in self._after_completion() if at <= self.horizon]
        if self.row["catch_up"] == "all":
            return list(islice(self._free(self._floor, self.horizon), MAX_SPAWNS))
        past = self._untaken(self.schedule.latest_first(self._floor, self.now))
        latest = [at for at in islice(past, 1) if not self._lapsed(at)]
        return latest + list(islice(self._free(self.now + 1, self.horizon), MAX_SPAWNS - 1))

    def open_between(self, first: int, last: int | None = None) -> Iterator[int]:
        """The occurrences in a range that have no quest yet and haven't been given up."""
        if not self.is_running:
            return
        if self.row["after_completion"]:
            known = self._after_completion()
        elif self.row["catch_up"] == "latest" and first <= self.now:
            known = [at for at in self.due if at <= self.now]
        else:
            yield from self._free(first, last)
            return
        yield from (at for at in known if first <= at and (last is None or at <= last))
        if not self.row["after_completion"]:
            yield from self._free(self.now + 1, last)

    def next_occurrences(self, count: int) -> list[int]:
        """The next times. After completion, they assume that each is finished on its day."""
        if not self.row["after_completion"]:
            today = whole_day_range(self.now, zone=self.zone)[0]
            return list(
                islice(self.open_between(today if self.row["all_day"] else self.now), count)
            )
        times = self._after_completion() if self.is_running else []
        if total := self.schedule.rule.count:
            count = min(count, total - len(self.taken))
        while 0 < len(times) < count and (
            at := self.schedule.next_after_finish(max(times[-1], self.now))
        ):
            times.append(at)
        return times

    def occurrences_on(self, day: date) -> list[int]:
        """Every time that the rule fires on one of its own days, taken or not."""
        first, last = clock.start_of(day, self.zone), clock.end_of(day, self.zone)
        return list(self.schedule.between(clock.to_ms(first), clock.to_ms(last)))

    def missed_before(self, at: int) -> int:
        """How many occurrences are given up when the one at `at` gets its quest."""
        skips_ahead = self.row["catch_up"] == "latest" and not self.row["after_completion"]
        if not skips_ahead or at > self.now or at not in self.due:
            return 0
        return self.count_free(self._floor, at - 1)

    def backlog(self) -> int:
        """How many due occurrences one spawn would leave over."""
        is_cut = len(self.due) >= MAX_SPAWNS - 1
        return self.count_free(self.due[-1] + 1, self.horizon) if is_cut else 0

    def quest_times(self, at: int) -> OccurrenceTimes:
        not_before, due, start, end = (
            None if offset is None else self.add_offset(at, offset) for offset in self.offsets
        )
        if due is None and start is None and (not_before or at) <= at:
            due = at
        if self.row["all_day"]:
            due = None if due is None else whole_day_range(due, zone=self.zone)[1]
            if start is not None:
                start, end = whole_day_range(start, end, self.zone)
        # A time that a clock change skips can overtake a later one.
        return OccurrenceTimes(_not_after(not_before, due), due, _not_after(start, end), end)

    def add_offset(self, at: int, seconds: int) -> int:
        if not seconds:
            return at
        return clock.to_ms(clock.from_ms(at).astimezone(self.zone) + timedelta(seconds=seconds))

    def occurrence(self, at: int) -> Occurrence:
        times = self.quest_times(at)
        due = bool(self.due) and self.due[0] <= at <= self.horizon
        state = "due" if due else "upcoming" if at > self.now else "past"
        return build_record(
            Occurrence,
            self.row,
            **times._asdict(),
            id=None,
            repeatable_quest_id=self.id,
            occurrence_at=at,
            state=state,
            marker_id=_MARKERS.get(state),
            tags=split_tag_names(self.row["tag_names"]),
            effective_due_at=times.due_at,
            overdue=due and times.due_at is not None and times.due_at < self.now,
            missed_occurrences=self.missed_before(at),
            backlog=self.backlog() if [at] == self.due[-1:] else 0,
        )

    def to_record(self) -> RepeatableQuest:
        upcoming = self.next_occurrences(3)
        return build_record(
            RepeatableQuest,
            self.row,
            state="active" if self.row["archived_at"] is None else "archived",
            marker_id=_MARKERS["due"] if self.due else _MARKERS["upcoming"] if upcoming else None,
            next_occurrences=tuple(map(clock.from_ms, upcoming)),
            skips_short_months=(
                not self.row["after_completion"] and self.schedule.skips_short_months()
            ),
            tags=split_tag_names(self.row["tag_names"]),
            rewards=load_reward_templates(self.db, self.id),
            anchor_at=self.anchor,
        )

    def taken_from(self, first: int) -> dict[int, int]:
        """When each taken occurrence was taken."""
        params = {"id": self.id, "first": first - days.WIDEST_SHIFT_MS}
        found = ((self.from_stored(at), when) for at, when in storage.rows(self.db, _TAKEN, params))
        return {at: when for at, when in found if at >= first}

    @cached_property
    def taken(self) -> dict[int, int]:
        return self.taken_from(_EVER if self.row["after_completion"] else self._floor)

    @cached_property
    def _floor(self) -> int:
        """The earliest occurrence that may still be open."""
        first, until = self.anchor // 1000 * 1000, self.spawned_until
        return first if until is None else max(first, until + 1)

    def _untaken(self, instants: Iterable[int]) -> Iterator[int]:
        return (at for at in instants if at not in self.taken)

    def _free(self, first: int, last: int | None) -> Iterator[int]:
        return self._untaken(self.schedule.between(max(first, self._floor), last))

    def count_free(self, first: int, last: int) -> int:
        taken = (at for at in self.taken if first <= at <= last)
        return self.schedule.count(first, last) - sum(self.schedule.count(at, at) for at in taken)

    def _lapsed(self, at: int) -> bool:
        """Whether an occurrence that is never caught up on is over."""
        if self.row["catch_up"] != "none":
            return False
        times = self.quest_times(at)
        end = times.scheduled_end_at or whole_day_range(at, zone=self.zone)[1]
        return max(end, times.due_at or end) < self.now

    def _after_completion(self) -> list[int]:
        """The one next occurrence, unless a quest is still unresolved or the rule has ended."""
        last = storage.row(self.db, _LAST_QUEST, (self.id, self.now))
        count = self.schedule.rule.count
        if (last and last["ended_at"] is None) or (count and len(self.taken) >= count):
            return []
        if last and last["spawned_for_at"] >= self.row["anchor_at"]:
            at = self.schedule.next_after_finish(last["ended_at"])
        else:
            at = next(self.schedule.between(self.anchor), None)
        while at is not None and at in self.taken:
            is_sound = self.taken[at] <= self.now + CLOCK_SKEW_MS
            at = self.schedule.next_after_finish(max(at, self.taken[at]) if is_sound else at)
        return [] if at is None else [at]


class SeriesSelection(Selection):
    """A selection that also reaches the occurrences which have no quest yet."""

    @cached_property
    def series(self) -> list[Series]:
        """The running repeatables that pass the filters, as they were when first asked for."""
        sql = f"""SELECT * FROM questlog_repeatables q WHERE {self.where(REPEATABLES)}
            AND archived_at IS NULL AND deleted_at IS NULL ORDER BY id"""
        return [Series(self.db, row, self.now) for row in storage.rows(self.db, sql, self.params)]


def _not_after(earlier: int | None, later: int | None) -> int | None:
    return earlier if earlier is None or later is None else min(earlier, later)
