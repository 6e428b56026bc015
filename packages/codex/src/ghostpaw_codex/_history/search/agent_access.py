"""History as the tools see it. What stays stored after `history off` is for the user alone."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import date, datetime

from ghostpaw_codex._history import recent_files
from ghostpaw_codex._history.coverage import Coverage, is_on_in
from ghostpaw_codex._history.file import HOW_TO_TURN_ON, History, find_history_file, open_history
from ghostpaw_codex._history.places import find_place_ids, load_places
from ghostpaw_codex._history.search.results import build_request
from ghostpaw_codex._history.update import open_updated
from ghostpaw_core import clock
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.storage import fetch_column

_SERVER_LOOK_SECONDS = 1
_OPEN_TURN_MS = 10 * 60_000


@contextmanager
def open_for_agent(
    db: sqlite3.Connection, scope: str | None, caller: Caller, now: datetime
) -> Iterator[tuple[History, list[int]]]:
    """History, and the places in `scope` that it is on for."""
    with _open_after_look(db, scope, caller, now) as history:
        yield history, _find_places_that_are_on(history, scope, now)


def count_turns_with_most_words(
    db: sqlite3.Connection,
    query: str,
    since: date | None,
    until: date | None,
    scope: str | None,
    now: datetime,
) -> int:
    """It reads no transcript and no vector. Raises `InvalidStateError` where history is off."""
    from ghostpaw_codex._history.search.ranking import find_turns_with_most_words

    with open_history(db) as history:
        place_ids = _find_places_that_are_on(history, scope, now)
        ids = find_turns_with_most_words(history, build_request(query, place_ids, since, until))
        # The prompt that the agent is answering has the words of its search, and nothing new.
        sql = "SELECT id FROM history_turns WHERE at BETWEEN ? AND ? AND reply = ''"
        now_ms = clock.to_ms(now)
        return len(ids.difference(fetch_column(history.db, sql, (now_ms - _OPEN_TURN_MS, now_ms))))


def _open_after_look(
    db: sqlite3.Connection, scope: str | None, caller: Caller, now: datetime
) -> AbstractContextManager[History]:
    if caller is not Caller.SERVER:
        return open_updated(db, scope=scope, now=now)
    path = find_history_file(db)
    if path and recent_files.are_unchanged(path):
        return open_history(db)
    return open_updated(db, scope=scope, seconds=_SERVER_LOOK_SECONDS, now=now)


def _find_places_that_are_on(history: History, scope: str | None, now: datetime) -> list[int]:
    place_ids = find_place_ids(history, scope)
    coverage = Coverage(history, now)
    if not is_on_in(history, coverage, scope, place_ids):
        raise InvalidStateError("History is off here.", recovery=HOW_TO_TURN_ON)
    return [
        place_id
        for place_id, place in load_places(history.db).items()
        if coverage.includes(place) and (place_ids is None or place_id in place_ids)
    ]
