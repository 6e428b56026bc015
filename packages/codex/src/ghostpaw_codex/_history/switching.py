"""What only the user decides: turning history on and off, how long it keeps, and forgetting."""

import sqlite3
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ghostpaw_codex._history import erasure
from ghostpaw_codex._history.bookmarks import rewind_all
from ghostpaw_codex._history.coverage import Coverage
from ghostpaw_codex._history.earlier_conversations import find_checkout_folder, take_in_earlier
from ghostpaw_codex._history.erasure import ErasedHistory
from ghostpaw_codex._history.file import (
    DamagedHistoryError,
    History,
    find_history_file,
    hold_writer_lock,
    open_history,
)
from ghostpaw_codex._history.places import (
    Place,
    describe_folder,
    find_place_ids,
    places_parameter,
    visible_sql,
)
from ghostpaw_codex._history.placing import Location, Locator
from ghostpaw_codex._history.queries import find_conversation
from ghostpaw_codex._history.status import HistoryStatus, describe_history
from ghostpaw_codex._history.update import Progress, update_locked
from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ClarificationError, InvalidInputError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of, path_text
from ghostpaw_core.storage import atomic, erasure_pending, execute
from ghostpaw_core.storage.connection import log_files

_MOST_KEPT_DAYS = 36_500


def turn_history_on(
    db: sqlite3.Connection,
    *,
    scope: str | None = None,
    kept_days: int | None = None,
    earlier: bool = False,
    progress: Progress | None = None,
    now: datetime | None = None,
) -> HistoryStatus:
    """Read a project's conversations, or with the scope "all" everyone's, now and from now on.

    `kept_days` is as in `set_history_days`. Without it, that setting stays. `earlier` takes in the
    conversations that were held at the folder's path before its checkout was made.

    Raises:
        ClarificationError: Neither `scope` nor `GHOSTPAW_SCOPE` says of which project.
    """
    now = clock.now(now)
    _check_days(kept_days)
    match = scopes.match_scope(db, scope)
    is_for_all = match.scope == scopes.ALL
    if is_for_all and scope is None:
        raise ClarificationError(
            "Whose conversations may be read? Give `--scope .` for this project's, or `--all`.",
            missing=["scope"],
        )
    if not is_for_all:
        _check_has_folder(db, scope)
    taking_folder = find_checkout_folder(db, scope) if earlier else None
    with open_history(db, create=True) as history, hold_writer_lock(history.path):
        place_ids = None if is_for_all else _store_own_place(history, scope)
        with atomic(history.db):
            if kept_days:
                execute(history.db, "UPDATE history_settings SET kept_days = ?", (kept_days,))
            if is_for_all:
                execute(history.db, "UPDATE history_settings SET is_on_for_all = 1")
            _set_switch(history.db, place_ids, None if is_for_all else "on")
        update_locked(history, now, progress=progress)
        if taking_folder:
            take_in_earlier(history.db, taking_folder)
            update_locked(history, now, progress=progress)
        return describe_history(history, scope, now)


def turn_history_off(
    db: sqlite3.Connection, *, scope: str = "all", erase: bool = False, now: datetime | None = None
) -> ErasedHistory:
    """Stop reading, everywhere or in one project. Without `erase`, what is stored stays."""
    path = find_history_file(db)
    if path is None:
        return ErasedHistory(0, 0)
    is_for_all = scopes.match_scope(db, scope).scope == scopes.ALL
    with hold_writer_lock(path):
        try:
            with open_history(db) as history:
                return _switch_off(history, None if is_for_all else scope, erase, clock.now(now))
        except DamagedHistoryError:
            if not (is_for_all and erase):
                raise
        for file in (*log_files(path), path):
            file.unlink(missing_ok=True)
    return ErasedHistory(0, 0)


def set_history_days(
    db: sqlite3.Connection, days: int | None, *, now: datetime | None = None
) -> int:
    """Keep every project's turns for that many days, or with None for good.

    Returns how many turns were too old, and are erased.

    Raises:
        InvalidStateError: History has never been turned on.
    """
    _check_days(days)
    with open_history(db) as history, hold_writer_lock(history.path):
        execute(history.db, "UPDATE history_settings SET kept_days = ?", (days,))
        return erasure.erase_expired(history.db, Coverage(history, clock.now(now)))


def forget_conversation(
    db: sqlite3.Connection, conversation: str, *, now: datetime | None = None
) -> ErasedHistory:
    """Erase a conversation from the file's bytes, in all its projects. It is never read again.

    Raises:
        InvalidStateError: History has never been turned on.
        NotFoundError: There is no such conversation.
    """
    with open_history(db) as history, hold_writer_lock(history.path):
        update_locked(history, clock.now(now))
        client, session = find_conversation(history.db, conversation, place_ids=None)
        return erasure.erase_conversation(history.db, client, session)


def _check_days(days: int | None) -> None:
    if days is not None:
        limits.integer(days, "days", 1, _MOST_KEPT_DAYS)


def _check_has_folder(db: sqlite3.Connection, scope: str | None) -> None:
    """A scope that is only a name has no conversations, and reading none must not pass for done."""
    match = scopes.match_scope(db, scope)
    if match.folder or registry.marks_of(db, match.scope, "folder"):
        return
    if find_history_file(db):
        with open_history(db) as history:
            if find_place_ids(history, scope):
                return
    raise InvalidInputError(
        f"Conversations belong to the project of their folder, and {match.scope} has no folder.",
        recovery="Give a folder, as in `--scope .`.",
    )


def _store_own_place(history: History, scope: str | None) -> list[int]:
    """The project's places. It gets one to hold its switch, also before any conversation."""
    place_ids = find_place_ids(history, scope) or []
    match = scopes.match_scope(history.codex_db, scope)
    locator = Locator(history)
    if match.folder is None:
        if not place_ids:
            place_ids.append(locator.store(Location(Place("", "name", match.scope), "")))
        return place_ids
    place = describe_folder(match.folder)
    tops = {Path(place.folder)}
    if checkout := checkout_of(match.folder):
        tops = checkout.worktrees
    for top in map(path_text, tops):
        locator.locate_present(top)
        place_ids.append(locator.store(Location(place, top)))
    return place_ids


def _switch_off(history: History, scope: str | None, erase: bool, now: datetime) -> ErasedHistory:
    db = history.db
    erased = ErasedHistory(0, 0)
    place_ids = None
    if scope:
        _check_has_folder(history.codex_db, scope)
        place_ids = _store_own_place(history, scope)
    with atomic(db):
        if place_ids is None:
            execute(db, "UPDATE history_settings SET is_on_for_all = 0")
        # Only under `--all` must it be remembered that one project is off.
        _set_switch(db, place_ids, "off" if Coverage(history, now).is_on_for_all else None)
        if erase:
            erased = erasure.erase_places(db, place_ids)
            rewind_all(db)
        if erase and place_ids is None:
            execute(db, "DELETE FROM history_bookmarks")
            execute(db, "DELETE FROM history_transcribed")
            execute(db, "DELETE FROM history_earlier")
    return replace(erased, is_pending=erasure_pending(db))


def _set_switch(db: sqlite3.Connection, place_ids: list[int] | None, switch: str | None) -> None:
    sql = f"UPDATE history_places SET switch = :switch WHERE {visible_sql('id')}"
    execute(db, sql, {"switch": switch, **places_parameter(place_ids)})
