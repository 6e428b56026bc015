"""One repeatable at one moment: which of its occurrences are due, and which are to come."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from ghostpaw_core import clock, storage
from ghostpaw_questlog._quests.rewards import templates_of
from ghostpaw_questlog._records import days, reminders
from ghostpaw_questlog._records.derived import CLOCK_SKEW_MS
from ghostpaw_questlog._records.fields import whole_days
from ghostpaw_questlog._records.loading import as_dict, build
from ghostpaw_questlog._records.results import Occurrence, RepeatableQuest
from ghostpaw_questlog._records.selection import Selection
from ghostpaw_questlog._records.tables import REPEATABLES
from ghostpaw_questlog._records.tag_links import split_names
from ghostpaw_questlog._recurrence import Schedule, parse_rule
from ghostpaw_questlog.markers import MarkerId

MAX_SPAWNS = 100
OFFSETS = (
    "not_before_offset_seconds",
    "due_offset_seconds",
    "scheduled_start_offset_seconds",
    "scheduled_end_offset_seconds",
)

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


class Times(NamedTuple):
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
        self.db, self.row, self.now = db, as_dict(row), now
        self.id: int = self.row["id"]
        self._own_zone = clock.zone(self.row["timezone"])
        self.zone = clock.zone() if self.row["all_day"] else self._own_zone
        self.anchor = self.from_stored(self.row["anchor_at"])
        self.running = self.row["archived_at"] is None and self.row["deleted_at"] is None
        self.offsets = [self.row[name] for name in OFFSETS]
        # A quest that begins before its occurrence has to exist by then.
        self.horizon = self.shifted(now, -min(0, *(offset or 0 for offset in self.offsets)))

    @cached_property
    def schedule(self) -> Schedule:
        rule = parse_rule(self.row["rrule"])
        if rule.until and rule.until.tzinfo and self.zone is not self._own_zone:
            until = min(rule.until, clock.from_ms(clock.MS_RANGE[1])).astimezone(self._own_zone)
            rule = replace(rule, until=until.replace(tzinfo=None))
        return _shared_schedule(rule, self.anchor, self.zone)

    def from_stored(self, at: int) -> int:
        return days.rezoned(at, self._own_zone, self.zone)

    def to_stored(self, at: int) -> int:
        return days.rezoned(at, self.zone, self._own_zone)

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
        if not self.running:
            return []
        if self.row["after_completion"]:
            return [at for at in self._after_completion() if at <= self.horizon]
        if self.row["catch_up"] == "all":
            return list(islice(self._free(self._floor, self.horizon), MAX_SPAWNS))
        past = self._untaken(self.schedule.backwards(self._floor, self.now))
        latest = [at for at in islice(past, 1) if not self._lapsed(at)]
        return latest + list(islice(self._free(self.now + 1, self.horizon), MAX_SPAWNS - 1))

    def between(self, first: int, last: int | None = None) -> Iterator[int]:
        """The occurrences in a range that have no quest yet and haven't been given up."""
        if not self.running:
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

    def upcoming(self, count: int) -> list[int]:
        """The next times. After completion, they assume that each is finished on its day."""
        if not self.row["after_completion"]:
            today = whole_days(self.now, zone=self.zone)[0]
            return list(islice(self.between(today if self.row["all_day"] else self.now), count))
        times = self._after_completion() if self.running else []
        if total := self.schedule.rule.count:
            count = min(count, total - len(self.taken))
        while 0 < len(times) < count and (at := self.schedule.following(max(times[-1], self.now))):
            times.append(at)
        return times

    def on(self, day: date) -> list[int]:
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

    def times(self, at: int) -> Times:
        not_before, due, start, end = (
            None if offset is None else self.shifted(at, offset) for offset in self.offsets
        )
        if due is None and start is None and (not_before or at) <= at:
            due = at
        if self.row["all_day"]:
            due = None if due is None else whole_days(due, zone=self.zone)[1]
            if start is not None:
                start, end = whole_days(start, end, self.zone)
        # A time that a clock change skips can overtake a later one.
        return Times(_not_after(not_before, due), due, _not_after(start, end), end)

    def shifted(self, at: int, seconds: int) -> int:
        if not seconds:
            return at
        return clock.to_ms(clock.from_ms(at).astimezone(self.zone) + timedelta(seconds=seconds))

    def occurrence(self, at: int) -> Occurrence:
        times = self.times(at)
        due = bool(self.due) and self.due[0] <= at <= self.horizon
        state = "due" if due else "upcoming" if at > self.now else "past"
        return build(
            Occurrence,
            self.row,
            **times._asdict(),
            id=None,
            repeatable_quest_id=self.id,
            occurrence_at=at,
            state=state,
            marker_id=_MARKERS.get(state),
            tags=split_names(self.row["tag_names"]),
            all_day=bool(self.row["all_day"]),
            effective_due_at=times.due_at,
            overdue=due and times.due_at is not None and times.due_at < self.now,
            missed_occurrences=self.missed_before(at),
            backlog=self.backlog() if [at] == self.due[-1:] else 0,
            reminders=reminders.from_column(self.row["reminders"]),
        )

    def record(self) -> RepeatableQuest:
        upcoming = self.upcoming(3)
        return build(
            RepeatableQuest,
            self.row,
            state="active" if self.row["archived_at"] is None else "archived",
            marker_id=_MARKERS["due"] if self.due else _MARKERS["upcoming"] if upcoming else None,
            next_occurrences=tuple(map(clock.from_ms, upcoming)),
            skips_short_months=(
                not self.row["after_completion"] and self.schedule.skips_short_months()
            ),
            after_completion=bool(self.row["after_completion"]),
            all_day=bool(self.row["all_day"]),
            tags=split_names(self.row["tag_names"]),
            rewards=templates_of(self.db, self.id),
            anchor_at=self.anchor,
            reminders=reminders.from_column(self.row["reminders"]),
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
        times = self.times(at)
        end = times.scheduled_end_at or whole_days(at, zone=self.zone)[1]
        return max(end, times.due_at or end) < self.now

    def _after_completion(self) -> list[int]:
        """The one next occurrence, unless a quest is still unresolved or the rule has ended."""
        last = storage.row(self.db, _LAST_QUEST, (self.id, self.now))
        count = self.schedule.rule.count
        if (last and last["ended_at"] is None) or (count and len(self.taken) >= count):
            return []
        if last and last["spawned_for_at"] >= self.row["anchor_at"]:
            at = self.schedule.following(last["ended_at"])
        else:
            at = next(self.schedule.between(self.anchor), None)
        while at is not None and at in self.taken:
            is_sound = self.taken[at] <= self.now + CLOCK_SKEW_MS
            at = self.schedule.following(max(at, self.taken[at]) if is_sound else at)
        return [] if at is None else [at]


class Timetable(Selection):
    """A selection that also reaches the occurrences which have no quest yet."""

    @cached_property
    def series(self) -> list[Series]:
        """The running repeatables that pass the filters, as they were when first asked for."""
        sql = f"""SELECT * FROM questlog_repeatables q WHERE {self.where(REPEATABLES)}
            AND archived_at IS NULL AND deleted_at IS NULL ORDER BY id"""
        return [Series(self.db, row, self.now) for row in storage.rows(self.db, sql, self.params)]


_MARKERS: dict[str, MarkerId] = {
    "due": "attention.available.repeatable",
    "upcoming": "attention.available.future",
}


def load_repeatables(db: sqlite3.Connection, ids: Iterable[int], now: int) -> list[RepeatableQuest]:
    return [Series(db, REPEATABLES.fetch(db, one, hidden=True), now).record() for one in ids]


def _not_after(earlier: int | None, later: int | None) -> int | None:
    return earlier if earlier is None or later is None else min(earlier, later)
