"""Turning occurrences into quests, each at most once, and skipping single ones."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidInputError, InvalidStateError
from ghostpaw_core.messages import Message, join
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import atomic
from ghostpaw_core.storage.uids import derive_uid, uid_of
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quest, load_quests
from ghostpaw_questlog._entities.repeatables.repeatable import INHERITED_FIELDS
from ghostpaw_questlog._entities.repeatables.series import MAX_SPAWNS, Series, SeriesSelection
from ghostpaw_questlog._entities.rewards.reward_templates import copy_reward_templates
from ghostpaw_questlog._entities.shared.privacy import inherited_from
from ghostpaw_questlog._entities.shared.record_table import QUESTS, REPEATABLES
from ghostpaw_questlog._entities.shared.tags import inherit_tags, set_tags
from ghostpaw_questlog._entities.shared.times import When, check_time, now_ms, whole_day_range

_SPAWNED_QUESTS = "questlog_quests WHERE spawned_from_repeatable_id = ?"
_SKIP = "questlog_skips WHERE repeatable_id = ? AND occurrence_at = ?"


def spawn_due_repeatable_quests(
    db: sqlite3.Connection, now: datetime | None = None, *, scope: str | None = None
) -> Page[Quest]:
    """Make a quest of every due occurrence. Repeatables that catch up on all get 100 a call
    between them; the result's `total` also counts those that are left for the next call.
    """
    with atomic(db):
        selection = SeriesSelection(db, scope=scope, now=now)
        ids = spawn_due(selection.series)
        selection_afterwards = SeriesSelection(db, scope=scope, now=clock.from_ms(selection.now))
        still_due = sum(
            len(series.due) + series.count_backlog() for series in selection_afterwards.series
        )
        return Page(load_quests(db, ids, selection.now), len(ids) + still_due)


def spawn_occurrence(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    occurrence_at: When | None = None,
    *,
    now: datetime | None = None,
) -> Quest:
    """The quest of one occurrence, spawned now unless it exists. A date names that day's one.

    Without `occurrence_at`, the current one: in progress, else due, else open, else the next.

    Raises:
        NotFoundError: The repeatable or that quest doesn't exist, or is hidden.
        InvalidInputError: `occurrence_at` is no occurrence, or a day with several.
        InvalidStateError: It is skipped, the repeatable is archived or over, or today's is done.
    """
    with atomic(db):
        series = Series(db, REPEATABLES.fetch(db, repeatable_quest_id), now_ms(now))
        if occurrence_at is None:
            instant = _current_occurrence(series)
        else:
            instant = _find_occurrence(series, occurrence_at)
        quest_id = _find_quest_id(series, instant)
        if quest_id is None:
            _check_spawnable(series, instant)
            quest_id = _spawn_quest(series, instant)
            _give_up_earlier(series, instant)
        QUESTS.fetch(db, quest_id)
        return load_quest(db, quest_id, series.now)


def skip_occurrence(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    occurrence_at: When | None = None,
    *,
    now: datetime | None = None,
) -> datetime:
    """Leave out one occurrence (default: the due one, else the next), and return its time.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
        InvalidInputError: `occurrence_at` is no occurrence, or a day with several.
        InvalidStateError: It has its quest already, or none is left.
    """
    with atomic(db):
        series = Series(db, REPEATABLES.fetch(db, repeatable_quest_id), now_ms(now))
        if occurrence_at is None:
            instant = _due_or_next_occurrence(series)
        else:
            instant = _find_occurrence(series, occurrence_at)
        quest_id = _find_quest_id(series, instant)
        if quest_id is not None:
            raise InvalidStateError(
                f"That occurrence is already quest {quest_id}.",
                recovery="Abandon or hide that quest instead.",
            )
        if not _is_skipped(series, instant):
            _give_up_earlier(series, instant)
            skip = {"occurrence_at": series.to_stored(instant), "created_at": series.now}
            storage.insert(db, "questlog_skips", repeatable_id=series.id, **skip)
            REPEATABLES.touch(db, series.id, series.now)
        return clock.from_ms(instant)


def unskip_occurrence(
    db: sqlite3.Connection,
    repeatable_quest_id: int,
    occurrence_at: When,
    *,
    now: datetime | None = None,
) -> datetime:
    """Take a skip back, and return the occurrence's time.

    Raises:
        NotFoundError: The repeatable doesn't exist, or is hidden.
        InvalidInputError: `occurrence_at` is no occurrence, or a day with several.
    """
    with atomic(db):
        series = Series(db, REPEATABLES.fetch(db, repeatable_quest_id), now_ms(now))
        instant = _find_occurrence(series, occurrence_at)
        if _is_skipped(series, instant):
            for skip in series.taken_between(instant, instant):
                storage.execute(db, f"DELETE FROM {_SKIP}", (series.id, skip.stored_at))
            REPEATABLES.touch(db, series.id, series.now)
            settled = series.spawned_until
            if settled and instant <= settled and not series.schedule.count(instant + 1, settled):
                until = series.to_stored(instant) - 1
                storage.update(db, REPEATABLES.name, series.id, spawned_until=until)
        return clock.from_ms(instant)


def spawn_due(all_series: Iterable[Series]) -> list[int]:
    """Make a quest of each due occurrence, and return the quests' ids."""
    ids: list[int] = []
    allowance = MAX_SPAWNS
    for series in all_series:
        due = series.due
        if series.row["catch_up"] == "all":
            due = due[:allowance]
            allowance -= len(due)
        if not due:
            continue
        spawned_until = due[-1]
        if due == series.due and not series.count_backlog():
            spawned_until = series.horizon
        ids.extend(_spawn_quest(series, instant) for instant in due)
        # Without catching up, nothing is given up: past occurrences stay on the calendar.
        if series.row["catch_up"] != "none":
            _advance_spawned_until(series, spawned_until)
    return ids


def keep_open_occurrences(old: Series, new: Series) -> None:
    """When a day gets fewer occurrences, what was done for a dropped one mustn't cover another.

    Such a skip is deleted. Beside such a quest, the open occurrence gets its own.
    """
    today, _ = whole_day_range(new.now, zone=new.zone)
    still_open = set()
    for taken in new.taken_between(today):
        old_instant = old.schedule.occurrence_for(taken.occurrence_at)
        is_ahead = old_instant > old.now and any(old.open_between(old_instant, old_instant))
        if not (is_ahead or old_instant in old.due):
            continue
        if taken.quest_id:
            still_open.add(taken.occurrence_at)
        else:
            storage.execute(new.db, f"DELETE FROM {_SKIP}", (new.id, taken.stored_at))
    for instant in sorted(still_open):
        _spawn_quest(new, instant)


def _spawn_quest(series: Series, instant: int) -> int:
    fields = {name: series.row[name] for name in INHERITED_FIELDS}
    fields["private"] = inherited_from(series.row["private"])
    quest_id = QUESTS.add(
        series.db,
        series.now,
        **fields,
        scope=series.row["scope"],
        **series.quest_times(instant)._asdict(),
        spawned_from_repeatable_id=series.id,
        spawned_for_at=series.to_stored(instant),
        missed_occurrences=series.count_missed_before(instant),
    )
    _replace_erased_uid(series.db, quest_id)
    set_tags(series.db, QUESTS, quest_id, inherit_tags(series.db, series.id), series.now)
    copy_reward_templates(series.db, series.id, quest_id, series.now)
    return quest_id


def _replace_erased_uid(db: sqlite3.Connection, quest_id: int) -> None:
    """An erased occurrence that is resumed needs another uid, or no copy would take its quest."""
    first_uid = uid_of(db, "quest", quest_id)
    uid = first_uid
    while storage.fetch_value(db, "SELECT 1 FROM ghostpaw_erased WHERE uid = ?", (uid,)):
        uid = derive_uid("spawned again", uid)
    if uid != first_uid:
        sql = "UPDATE OR IGNORE ghostpaw_uids SET uid = ? WHERE uid = ?"
        storage.execute(db, sql, (uid, first_uid))


def _advance_spawned_until(series: Series, until: int) -> None:
    """Record that every occurrence up to `until` is spawned or given up."""
    if series.spawned_until is None or until > series.spawned_until:
        stored = series.to_stored(until)
        storage.update(series.db, REPEATABLES.name, series.id, spawned_until=stored)


def _give_up_earlier(series: Series, instant: int) -> None:
    """Taking the latest occurrence must not make the one before it due."""
    if series.row["catch_up"] == "latest" and instant <= series.now and instant in series.due:
        _advance_spawned_until(series, instant)


def _find_quest_id(series: Series, instant: int) -> int | None:
    """The quest that was made for this very time, else one that stands for it."""
    quests = [taken for taken in series.taken_between(instant, instant) if taken.quest_id]
    for quest in quests:
        if quest.stored_at == series.to_stored(instant):
            return quest.quest_id
    if quests:
        return quests[0].quest_id
    return None


def _is_skipped(series: Series, instant: int) -> bool:
    taken = series.taken_between(instant, instant)
    return bool(taken) and not any(one.quest_id for one in taken)


def _check_spawnable(series: Series, instant: int) -> None:
    if not series.is_running:
        raise _nothing_left_error(series)
    if _is_skipped(series, instant):
        raise InvalidStateError(
            _state_message(series, "skipped", "skips {at}.", at=_time_in_message(instant)),
            recovery="Resume that occurrence first.",
        )


def _find_occurrence(series: Series, when: When) -> int:
    """The occurrence at a time, or the only one of a day."""
    matches = _occurrences_at(series, check_time(when, "occurrence_at"))
    if len(matches) == 1:
        return matches.pop()
    suggestions = sorted(matches)[:3]
    if not suggestions:
        suggestions = series.due[:1] + series.next_occurrences(2)
    if series.row["after_completion"]:
        # The times after the next are only expected: they depend on when that one is finished.
        suggestions = suggestions[:1]
    raise _no_single_occurrence_error(series, suggestions, is_ambiguous=bool(matches))


def _occurrences_at(series: Series, when: When) -> set[int]:
    """The occurrences in that second or on that day: the rule's, else those that were taken."""
    first = clock.to_ms(clock.start_of(when, series.zone), "occurrence_at") // 1000 * 1000
    last = clock.to_ms(clock.end_of(when, series.zone))
    if series.row["after_completion"]:
        matches = set(series.open_between(first, last))
    else:
        matches = set(series.schedule.between(first, last))
    if not matches:
        matches = {taken.occurrence_at for taken in series.taken_between(first, last)}
    is_moment = last - first < 1000
    if not matches and is_moment:
        # An all-day occurrence may be named by its time in the repeatable's own zone.
        local_instant = series.from_stored(first)
        if local_instant != first:
            matches = set(series.schedule.between(local_instant, local_instant))
    return matches


def _no_single_occurrence_error(
    series: Series, suggestions: list[int], *, is_ambiguous: bool
) -> InvalidInputError:
    problem = "is no occurrence"
    if is_ambiguous:
        problem = "fits several occurrences"
    hint = ""
    if suggestions:
        times = join(map(_time_in_message, dict.fromkeys(suggestions)), " or ")
        hint = join(["; try", times])
    name = REPEATABLES.name_in_message(series.id, lower=True)
    template = "{problem} of {record}{hint}"
    message = Message("no_single_occurrence", template, problem=problem, record=name, hint=hint)
    return limits.invalid_field("occurrence_at", message)


def _current_occurrence(series: Series) -> int:
    """The occurrence that a caller means who names none: in progress, due, open or the next."""
    sql = f"""SELECT spawned_for_at, state FROM {_SPAWNED_QUESTS}
        AND resolved_at IS NULL AND deleted_at IS NULL
        ORDER BY state = 'in_progress' DESC, abs(spawned_for_at - ?) LIMIT 1"""
    unresolved = storage.fetch_row(series.db, sql, (series.id, series.now))
    if unresolved and (unresolved["state"] == "in_progress" or not series.due):
        return series.from_stored(unresolved["spawned_for_at"])
    instant = _due_or_next_occurrence(series)
    today, tonight = whole_day_range(series.now, zone=series.zone)
    if instant <= tonight:
        return instant
    # Saying "done" twice must not finish tomorrow's as well.
    sql = f"SELECT max(id) FROM {_SPAWNED_QUESTS} AND resolved_at BETWEEN ? AND ?"
    quest_id = storage.fetch_value(series.db, sql, (series.id, today, tonight))
    if quest_id:
        raise InvalidStateError(
            _state_message(
                series, "done_today", "was already dealt with today, as quest {id}.", id=quest_id
            ),
            recovery=Message(
                "name_next",
                "To act on the next occurrence, name its time: {at}.",
                at=_time_in_message(instant),
            ),
        )
    return instant


def _due_or_next_occurrence(series: Series) -> int:
    instants = series.due or series.next_occurrences(1)
    if not instants:
        raise _nothing_left_error(series)
    return instants[0]


def _nothing_left_error(series: Series) -> InvalidStateError:
    if series.is_running:
        return InvalidStateError(_state_message(series, "ended", "has no next occurrence."))
    return InvalidStateError(
        _state_message(series, "archived", "is archived."), recovery="Resume it first."
    )


def _state_message(series: Series, code: str, predicate: str, **values: object) -> Message:
    """The sentence "Repeatable <id> <predicate>"."""
    name = REPEATABLES.name_in_message(series.id)
    return Message(code, "{record} " + predicate, record=name, **values)


def _time_in_message(instant: int) -> str:
    return clock.time_in_message(clock.from_ms(instant))
