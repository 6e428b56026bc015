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
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.building import build_record, row_to_dict
from ghostpaw_questlog._entities.shared.record_table import REPEATABLES, archive_state
from ghostpaw_questlog._entities.shared.selection import Selection
from ghostpaw_questlog._entities.shared.tags import split_tag_names
from ghostpaw_questlog._entities.shared.times import CLOCK_SKEW_MS, whole_day_range
from ghostpaw_questlog.markers import MarkerId

MAX_SPAWNS = 100

# The occurrences that have a quest or are skipped, and since when.
_TAKEN = """
    SELECT spawned_for_at, created_at, id FROM questlog_quests
    WHERE spawned_from_repeatable_id = :id AND spawned_for_at BETWEEN :first AND :last
    UNION ALL SELECT occurrence_at, created_at, NULL FROM questlog_skips
    WHERE repeatable_id = :id AND occurrence_at BETWEEN :first AND :last"""
# The unresolved quest if there is one, else the one that ended last. One that ended in the future
# was ended by a wrong clock, and is left out.
_LAST_QUEST = f"""
    SELECT spawned_for_at, coalesce(resolved_at, deleted_at) AS ended_at FROM questlog_quests
    WHERE spawned_from_repeatable_id = ? AND coalesce(ended_at <= ? + {CLOCK_SKEW_MS}, TRUE)
    ORDER BY ended_at DESC NULLS FIRST, id DESC LIMIT 1"""
_BEGINNING_OF_TIME = -(2**62)
_END_OF_TIME = 2**62
_NEXT_OCCURRENCES_SHOWN = 3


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


class Taken(NamedTuple):
    """A quest, or without `quest_id` a skip, and the occurrence that it stands for.

    `stored_at` is the time that it was made for, which a change of the rule leaves as it is.
    """

    occurrence_at: int
    stored_at: int
    taken_at: int
    quest_id: int | None


class Series:
    """An occurrence is *taken* once it has a quest or is skipped. Instants are epoch ms.

    One that has neither is *open*, until it is given up in favour of a later one.
    An all-day repeatable runs in the reader's `zone`, but its times are stored in its own zone.
    """

    def __init__(self, db: sqlite3.Connection, row: sqlite3.Row | Mapping[str, Any], now: int):
        self.db = db
        self.row = row_to_dict(row)
        self.now = now
        self.id: int = self.row["id"]
        self._own_zone = clock.zone(self.row["timezone"])
        self.zone = self._own_zone
        if self.row["all_day"]:
            self.zone = clock.zone()
        self.anchor = self.from_stored(self.row["anchor_at"])
        self.is_running = self.row["archived_at"] is None and self.row["deleted_at"] is None
        self.offsets = [self.row[name] for name in OFFSETS]
        # A quest that begins before its occurrence has to exist by then. So occurrences are due
        # up to the horizon, which lies ahead of now by the longest such lead.
        earliest_offset = min(offset or 0 for offset in self.offsets)
        self.horizon = self.add_offset(now, max(0, -earliest_offset))

    @cached_property
    def schedule(self) -> Schedule:
        rule = parse_rule(self.row["rrule"])
        if rule.until and rule.until.tzinfo and self.zone is not self._own_zone:
            until = min(rule.until, clock.from_ms(clock.MS_RANGE[1])).astimezone(self._own_zone)
            rule = replace(rule, until=until.replace(tzinfo=None))
        return _shared_schedule(rule, self.anchor, self.zone)

    def from_stored(self, instant: int) -> int:
        return days.move_to_zone(instant, self._own_zone, self.zone)

    def to_stored(self, instant: int) -> int:
        return days.move_to_zone(instant, self.zone, self._own_zone)

    @cached_property
    def spawned_until(self) -> int | None:
        """Up to when occurrences were spawned or given up, unless by a clock that ran ahead."""
        if self.row["spawned_until"] is None:
            return None
        until = self.from_stored(self.row["spawned_until"])
        if until <= self.horizon:
            return until
        taken = self.taken_from(_BEGINNING_OF_TIME)
        last_write = max([self.row["updated_at"], *taken.values()])
        if last_write <= self.now + CLOCK_SKEW_MS:
            return until
        # A clock that ran ahead set it, so trust only the occurrences that have come.
        return max((instant for instant in taken if instant <= self.now), default=None)

    @cached_property
    def due(self) -> list[int]:
        """The occurrences that a spawn would make quests of now, oldest first."""
        if not self.is_running:
            return []
        if self.row["after_completion"]:
            return [instant for instant in self._next_after_completion() if instant <= self.horizon]
        if self.row["catch_up"] == "all":
            return list(
                islice(self._untaken_between(self._earliest_open, self.horizon), MAX_SPAWNS)
            )
        due = []
        past = self._without_taken(self.schedule.latest_first(self._earliest_open, self.now))
        latest = next(past, None)
        if latest is not None and not self._has_lapsed(latest):
            due.append(latest)
        ahead = self._untaken_between(self.now + 1, self.horizon)
        due.extend(islice(ahead, MAX_SPAWNS - 1))
        return due

    def open_between(self, first: int, last: int | None = None) -> Iterator[int]:
        """The occurrences in a range that have no quest yet and haven't been given up."""
        if not self.is_running:
            return
        if self.row["after_completion"]:
            yield from _within_range(self._next_after_completion(), first, last)
        elif self.row["catch_up"] == "latest" and first <= self.now:
            # Of the past ones, only the due one is still open.
            past = [instant for instant in self.due if instant <= self.now]
            yield from _within_range(past, first, last)
            yield from self._untaken_between(self.now + 1, last)
        else:
            yield from self._untaken_between(first, last)

    def next_occurrences(self, count: int) -> list[int]:
        """The next times. After completion, they assume that each is finished on its day."""
        if self.row["after_completion"]:
            return self._expected_after_completion(count)
        first = self.now
        if self.row["all_day"]:
            first, _ = whole_day_range(self.now, zone=self.zone)
        return list(islice(self.open_between(first), count))

    def _expected_after_completion(self, count: int) -> list[int]:
        if not self.is_running:
            return []
        instants = self._next_after_completion()
        if self.schedule.rule.count:
            count = min(count, self.schedule.rule.count - len(self.taken_occurrences))
        while instants and len(instants) < count:
            instant = self.schedule.next_after_finish(max(instants[-1], self.now))
            if not instant:
                break
            instants.append(instant)
        return instants

    def occurrences_on(self, day: date) -> list[int]:
        """Every time that the rule fires on one of its own days, taken or not."""
        first = clock.to_ms(clock.start_of(day, self.zone))
        last = clock.to_ms(clock.end_of(day, self.zone))
        return list(self.schedule.between(first, last))

    def count_missed_before(self, instant: int) -> int:
        """How many occurrences are given up when the one at `instant` gets its quest."""
        skips_ahead = self.row["catch_up"] == "latest" and not self.row["after_completion"]
        if not skips_ahead or instant > self.now or instant not in self.due:
            return 0
        return self.count_untaken(self._earliest_open, instant - 1)

    def count_backlog(self) -> int:
        """How many due occurrences one spawn would leave over."""
        if len(self.due) < MAX_SPAWNS - 1:
            return 0
        return self.count_untaken(self.due[-1] + 1, self.horizon)

    def quest_times(self, instant: int) -> OccurrenceTimes:
        """The times of an occurrence's quest. Without offsets, it is due at the occurrence."""
        not_before, due, start, end = (
            self._offset_time(instant, offset) for offset in self.offsets
        )
        is_deferred = not_before is not None and not_before > instant
        if due is None and start is None and not is_deferred:
            due = instant
        if self.row["all_day"]:
            if due is not None:
                _, due = whole_day_range(due, zone=self.zone)
            if start is not None:
                start, end = whole_day_range(start, end, self.zone)
        # A time that a clock change skips can overtake a later one.
        return OccurrenceTimes(
            _clamp_to_later(not_before, due), due, _clamp_to_later(start, end), end
        )

    def _offset_time(self, instant: int, seconds: int | None) -> int | None:
        if seconds is None:
            return None
        return self.add_offset(instant, seconds)

    def add_offset(self, instant: int, seconds: int) -> int:
        """Add seconds on the wall clock, so that a day later is the same time of day."""
        if not seconds:
            return instant
        return clock.to_ms(
            clock.from_ms(instant).astimezone(self.zone) + timedelta(seconds=seconds)
        )

    def occurrence(self, instant: int) -> Occurrence:
        times = self.quest_times(instant)
        is_due = bool(self.due) and self.due[0] <= instant <= self.horizon
        if is_due:
            state = "due"
        elif instant > self.now:
            state = "upcoming"
        else:
            state = "past"
        backlog = 0
        if self.due and instant == self.due[-1]:
            backlog = self.count_backlog()
        return build_record(
            Occurrence,
            self.row,
            **times._asdict(),
            id=None,
            repeatable_quest_id=self.id,
            occurrence_at=instant,
            state=state,
            marker_id=_MARKERS.get(state),
            tags=split_tag_names(self.row["tag_names"]),
            effective_due_at=times.due_at,
            overdue=is_due and times.due_at is not None and times.due_at < self.now,
            missed_occurrences=self.count_missed_before(instant),
            backlog=backlog,
        )

    def to_record(self) -> RepeatableQuest:
        # Imported here, as hooks load this module and are timed by their imports.
        from ghostpaw_questlog._entities.rewards.reward_templates import load_reward_templates

        upcoming = self.next_occurrences(_NEXT_OCCURRENCES_SHOWN)
        marker_id = None
        if self.due:
            marker_id = _MARKERS["due"]
        elif upcoming:
            marker_id = _MARKERS["upcoming"]
        return build_record(
            RepeatableQuest,
            self.row,
            state=archive_state(self.row),
            marker_id=marker_id,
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
        taken = self.taken_between(first)
        return {one.occurrence_at: one.taken_at for one in taken if one.occurrence_at >= first}

    def taken_between(
        self, first: int = _BEGINNING_OF_TIME, last: int = _END_OF_TIME
    ) -> list[Taken]:
        """The quests and skips that stand for a time in a range, or were made for one."""
        margin = days.WIDEST_SHIFT_MS + clock.DAY_MS
        params = {"id": self.id, "first": first - margin, "last": last + margin}
        taken = []
        for stored_at, taken_at, quest_id in storage.fetch_rows(self.db, _TAKEN, params):
            made_for = self.from_stored(stored_at)
            occurrence_at = self.schedule.occurrence_for(made_for)
            if first <= occurrence_at <= last or first <= made_for <= last:
                taken.append(Taken(occurrence_at, stored_at, taken_at, quest_id))
        return taken

    def skipped_occurrences(self) -> list[int]:
        """The occurrences that are skipped and have no quest, in order."""
        skips_sql = "SELECT min(occurrence_at) FROM questlog_skips WHERE repeatable_id = ?"
        first_skip = storage.fetch_value(self.db, skips_sql, (self.id,))
        if first_skip is None:
            return []
        taken = self.taken_between(self.from_stored(first_skip) - clock.DAY_MS)
        with_quest = {one.occurrence_at for one in taken if one.quest_id}
        return sorted({one.occurrence_at for one in taken} - with_quest)

    @cached_property
    def taken_occurrences(self) -> dict[int, int]:
        """The taken occurrences that still matter, and when each was taken."""
        if self.row["after_completion"]:
            return self.taken_from(_BEGINNING_OF_TIME)
        return self.taken_from(self._earliest_open)

    @cached_property
    def _earliest_open(self) -> int:
        """The earliest occurrence that may still be open."""
        first = self.anchor // 1000 * 1000
        if self.spawned_until is None:
            return first
        return max(first, self.spawned_until + 1)

    def _without_taken(self, instants: Iterable[int]) -> Iterator[int]:
        return (instant for instant in instants if instant not in self.taken_occurrences)

    def _untaken_between(self, first: int, last: int | None) -> Iterator[int]:
        return self._without_taken(self.schedule.between(max(first, self._earliest_open), last))

    def count_untaken(self, first: int, last: int) -> int:
        """How many occurrences in a range are not taken."""
        count = self.schedule.count(first, last)
        for instant in self.taken_occurrences:
            if first <= instant <= last:
                # It counts only if the present rule still fires then.
                count -= self.schedule.count(instant, instant)
        return count

    def _has_lapsed(self, instant: int) -> bool:
        """Whether an occurrence that is never caught up on is over."""
        if self.row["catch_up"] != "none":
            return False
        times = self.quest_times(instant)
        end = times.scheduled_end_at or whole_day_range(instant, zone=self.zone)[1]
        return max(end, times.due_at or end) < self.now

    def _next_after_completion(self) -> list[int]:
        """The one next occurrence, unless a quest is still unresolved or the rule has ended."""
        last_quest = storage.fetch_row(self.db, _LAST_QUEST, (self.id, self.now))
        if last_quest and last_quest["ended_at"] is None:
            return []
        count = self.schedule.rule.count
        if count and len(self.taken_occurrences) >= count:
            return []
        if last_quest and last_quest["spawned_for_at"] >= self.row["anchor_at"]:
            instant = self.schedule.next_after_finish(last_quest["ended_at"])
        else:
            instant = next(self.schedule.between(self.anchor), None)
        # A skip counts as a finish, at the time of skipping unless a wrong clock recorded that.
        while instant is not None and instant in self.taken_occurrences:
            finished = instant
            if self.taken_occurrences[instant] <= self.now + CLOCK_SKEW_MS:
                finished = max(instant, self.taken_occurrences[instant])
            instant = self.schedule.next_after_finish(finished)
        if instant is None:
            return []
        return [instant]


class SeriesSelection(Selection):
    """A selection that also reaches the occurrences which have no quest yet."""

    @cached_property
    def series(self) -> list[Series]:
        """The running repeatables that pass the filters, as they were when first asked for."""
        sql = f"""SELECT * FROM questlog_repeatables q WHERE {self.where(REPEATABLES)}
            AND archived_at IS NULL AND deleted_at IS NULL ORDER BY id"""
        return [
            Series(self.db, row, self.now) for row in storage.fetch_rows(self.db, sql, self.params)
        ]


def _clamp_to_later(earlier: int | None, later: int | None) -> int | None:
    if earlier is None or later is None:
        return earlier
    return min(earlier, later)


def _within_range(instants: list[int], first: int, last: int | None) -> list[int]:
    return [
        instant for instant in instants if first <= instant and (last is None or instant <= last)
    ]
