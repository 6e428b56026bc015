"""What each guard has done, and how often history saw its command run."""

import shlex
import sqlite3
from collections.abc import Sequence
from datetime import datetime

from ghostpaw_codex._entities.beliefs.lineage import lineage_ids_up_to
from ghostpaw_codex._entities.beliefs.queries import get_belief
from ghostpaw_codex._entities.guards.guard import Guard, guards_of, list_visible_guards
from ghostpaw_codex._entities.guards.patterns import matches_any
from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.file import History, find_history_file
from ghostpaw_codex._history.places import find_place_ids, places_parameter, visible_sql
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import clock, notices
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.frozen import record
from ghostpaw_core.storage import fetch_rows, fetch_value, in_json_list, json_list
from ghostpaw_core.text.shell import list_simple_commands

LOOK_SECONDS = 1


@record
class GuardReport:
    """A guard with its counts, which include those of its belief's earlier versions.

    `since` is when the user first made or accepted it. `stops` are the times at which it denied a
    command or asked about one, on this machine. `let_through` counts the commands that it saw and
    didn't stop. `ran_before` and `ran_since` count the calls that history saw run, which a denied
    one didn't. They are None where history is off.
    """

    guard: Guard
    since: datetime | None
    stops: tuple[datetime, ...]
    let_through: int
    ran_before: int | None
    ran_since: int | None


def list_guards(
    db: sqlite3.Connection,
    *,
    belief_id: int | None = None,
    scope: str | None = None,
    now: datetime | None = None,
) -> list[GuardReport]:
    """The guards of the project's active beliefs, or of one belief, each with its counts.

    Raises:
        NotFoundError: No belief has that id.
    """
    now = clock.now(now)
    if belief_id is None:
        guards = list_visible_guards(db, scopes.resolve_for_reading(db, scope))
    else:
        guards = guards_of(db, [get_belief(db, belief_id, now).id])
    run_times = _find_run_times(db, guards, scope, now)
    return [build_guard_report(db, guard, run_times.get(guard)) for guard in guards]


def build_guard_report(
    db: sqlite3.Connection, guard: Guard, run_times: list[int] | None
) -> GuardReport:
    of_guard = f"belief_id {in_json_list()} AND pattern = ?"
    params = (json_list(lineage_ids_up_to(db, guard.belief_id)), guard.pattern)
    sql = f"SELECT min(given_at) FROM codex_guard_consents WHERE {of_guard}"
    since_ms: int | None = fetch_value(db, sql, params)
    sql = f"SELECT action, happened_at FROM codex_guard_hits WHERE {of_guard} ORDER BY 2"
    hits = fetch_rows(db, sql, params)
    stops = tuple(clock.from_ms(time_ms) for action, time_ms in hits if action != "pass")

    ran_before = None
    ran_since = None
    if run_times is not None:
        ran_since = sum(since_ms is not None and time_ms >= since_ms for time_ms in run_times)
        ran_before = len(run_times) - ran_since
    return GuardReport(
        guard=guard,
        since=clock.from_ms(since_ms),
        stops=stops,
        let_through=len(hits) - len(stops),
        ran_before=ran_before,
        ran_since=ran_since,
    )


def _find_run_times(
    db: sqlite3.Connection, guards: Sequence[Guard], reading_scope: str | None, now: datetime
) -> dict[Guard, list[int]]:
    """When each guard's command ran in its project, or for a global one in the reader's.

    A guard is left out if history is off there.
    """
    if not guards or find_history_file(db) is None:
        return {}
    run_times = {}
    try:
        with open_updated(db, seconds=LOOK_SECONDS, now=now) as history:
            coverage = Coverage(history, now)
            for guard in guards:
                scope = guard.scope or reading_scope
                place_ids = find_place_ids(history, scope)
                if is_on_in(history, coverage, scope, place_ids):
                    run_times[guard] = list_run_times(history, guard.pattern, place_ids)
    except StorageError as error:
        notices.add("history_unreadable", f"The commands' runs aren't counted. {error}")
    return run_times


def list_run_times(
    history: History, pattern: str, place_ids: list[int] | None, *, only_failed: bool = False
) -> list[int]:
    sql = f"""SELECT run.at, command FROM history_commands run
        JOIN history_turns t ON t.id = run.turn_id
        JOIN history_conversations c ON c.id = t.conversation_id
        WHERE instr(command, :word) AND {visible_sql()}"""
    if only_failed:
        sql += " AND has_failed"
    params = {"word": max(shlex.split(pattern), key=len), **places_parameter(place_ids)}
    rows = fetch_rows(history.db, sql, params)
    return [at for at, line in rows if matches_any(pattern, list_simple_commands(line))]
