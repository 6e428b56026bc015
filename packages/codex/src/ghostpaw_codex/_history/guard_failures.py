"""How often each guard's command failed, over the time before and since the guard was set."""

import math
import sqlite3
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.guards.guard import Guard, guards_of, list_visible_guards
from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.file import History, find_history_file, open_history
from ghostpaw_codex._history.guard_reports import LOOK_SECONDS, build_guard_report, list_run_times
from ghostpaw_codex._history.places import find_place_ids, places_parameter, visible_sql
from ghostpaw_codex._history.update import update_if_free
from ghostpaw_core import clock, notices
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.frozen import record
from ghostpaw_core.storage import fetch_value

_PERIODS_A_SIDE = 14
_WEEK_DAYS = 7


@record
class GuardPeriod:
    """`failures` is None where history is off or doesn't reach back."""

    start: datetime
    failures: int | None
    stops: int


@record
class GuardFailures:
    """The failures of the command lines that a guard matches, around `set_at`.

    `before` has 14 periods that end at `set_at`, and `since` up to 14 that start there. Each is
    `period_days` long: a day, or as many weeks as it takes to hold all failures and the present.
    History's commands start at `known_from`, which is None if it is off or has none. A count that
    it can't give is None, and not 0. While history `is_behind`, some failures may be missing.
    `stops` are this machine's, in any project.
    """

    guard: Guard
    set_at: datetime
    stops: tuple[datetime, ...]
    known_from: datetime | None
    is_behind: bool
    failed_before: int | None
    failed_since: int | None
    period_days: int
    before: tuple[GuardPeriod, ...]
    since: tuple[GuardPeriod, ...]


class _Failures(NamedTuple):
    known_from: datetime | None = None
    times: Sequence[datetime] = ()
    is_behind: bool = False


def list_guard_failures(
    db: sqlite3.Connection,
    *,
    belief_id: int | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[GuardFailures]:
    """For each guard that acts in the project, or each of one belief, its failures over time.

    They are from the conversations of the guard's project, or for a global guard from those of
    `scope`. Guards that wait to be accepted, and those of ended beliefs, are left out.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    guards = []
    if belief_id is None:
        guards = list_visible_guards(db, scopes.resolve_for_reading(db, scope))
    elif get_belief(db, belief_id, now).is_active:
        guards = guards_of(db, [belief_id])
    guards = [guard for guard in guards if guard.is_accepted]
    failures = _find_failures(db, guards, scope, now)
    return [_divide_failures(db, guard, failures.get(guard, _Failures()), now) for guard in guards]


def _find_failures(
    db: sqlite3.Connection, guards: Sequence[Guard], reading_scope: str | None, now: datetime
) -> dict[Guard, _Failures]:
    if not guards or find_history_file(db) is None:
        return {}
    failures = {}
    try:
        with open_history(db) as history:
            is_behind = not update_if_free(history, LOOK_SECONDS, now)
            coverage = Coverage(history, now)
            for guard in guards:
                scope = guard.scope or reading_scope
                place_ids = find_place_ids(history, scope)
                if is_on_in(history, coverage, scope, place_ids):
                    found = _load_failures(history, guard.pattern, place_ids)
                    failures[guard] = found._replace(is_behind=is_behind)
    except StorageError as error:
        notices.add("history_unreadable", f"The commands' failures aren't counted. {error}")
    return failures


def _load_failures(history: History, pattern: str, place_ids: list[int] | None) -> _Failures:
    # A turn from a log of prompts says nothing of its commands.
    sql = f"""SELECT min(at) FROM history_turns
        JOIN history_conversations c ON c.id = conversation_id
        WHERE NOT is_from_log AND {visible_sql()}"""
    first_ms: int | None = fetch_value(history.db, sql, places_parameter(place_ids))
    if first_ms is None:
        return _Failures()
    times_ms = list_run_times(history, pattern, place_ids, only_failed=True)
    known_from = clock.from_ms(min([first_ms, *times_ms]))
    return _Failures(known_from, [clock.from_ms(time_ms) for time_ms in times_ms])


def _divide_failures(
    db: sqlite3.Connection, guard: Guard, failures: _Failures, now: datetime
) -> GuardFailures:
    report = build_guard_report(db, guard, None)
    set_at = report.since
    assert set_at is not None
    # Another machine's clock may be ahead.
    last = max(now, set_at, *failures.times, *report.stops)
    first = min([set_at, *failures.times, *report.stops])
    length = _choose_period(max(set_at - first, last - set_at))
    periods = [
        _count_period(set_at + number * length, length, failures, report.stops)
        for number in range(-_PERIODS_A_SIDE, (last - set_at) // length + 1)
    ]
    before = periods[:_PERIODS_A_SIDE]
    since = periods[_PERIODS_A_SIDE:]
    return GuardFailures(
        guard=guard,
        set_at=set_at,
        stops=report.stops,
        known_from=failures.known_from,
        is_behind=failures.is_behind,
        failed_before=_sum_failures(before),
        failed_since=_sum_failures(since),
        period_days=length.days,
        before=tuple(before),
        since=tuple(since),
    )


def _choose_period(longer_side: timedelta) -> timedelta:
    days = longer_side.days // _PERIODS_A_SIDE + 1
    if days == 1:
        return timedelta(days=1)
    return timedelta(weeks=math.ceil(days / _WEEK_DAYS))


def _count_period(
    start: datetime, length: timedelta, failures: _Failures, stops: Sequence[datetime]
) -> GuardPeriod:
    end = start + length
    count = None
    if failures.known_from and failures.known_from < end:
        count = sum(start <= at < end for at in failures.times)
    return GuardPeriod(start, count, sum(start <= at < end for at in stops))


def _sum_failures(periods: Sequence[GuardPeriod]) -> int | None:
    known_counts = [period.failures for period in periods if period.failures is not None]
    if not known_counts:
        return None
    return sum(known_counts)
