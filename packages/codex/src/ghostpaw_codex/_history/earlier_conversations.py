"""Conversations that are older than the checkout at their path, in no repository that history met.

They may be another client's, so they are a project of their own until the user takes them in.
"""

import sqlite3
from pathlib import Path

from ghostpaw_codex._history.bookmarks import mark_skipped_for_rereading
from ghostpaw_codex._history.drafts import TurnDraft
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.keys import conversation_key, make_key
from ghostpaw_codex._history.places import Place, describe_folder, load_places, make_earlier_mark
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import registry
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.projects.checkout import checkout_of, path_text
from ghostpaw_core.storage import (
    atomic,
    execute,
    fetch_column,
    fetch_value,
    in_json_list,
    json_list,
    update,
)


def note_earlier(db: sqlite3.Connection, client: str, draft: TurnDraft) -> None:
    """Note the draft's conversation if it is one of these, also where its text isn't stored."""
    location = draft.location
    if location.successor is None or not location.is_unclaimed:
        return
    keys = (
        make_key(location.root),
        conversation_key(client, draft.first_step.conversation),
        make_key(location.successor.fingerprint),
    )
    execute(db, "INSERT OR REPLACE INTO history_earlier VALUES (?, ?, ?)", keys)


def count_earlier(history: History, scope: str | None) -> int:
    """Those at the paths of the scope's checkout, or of any."""
    sql = """SELECT count(DISTINCT conversation_key) FROM history_earlier
        WHERE conversation_key NOT IN (SELECT key FROM history_forgotten)"""
    match = scopes.match_scope(history.codex_db, scope)
    if match.scope == scopes.ALL:
        return int(fetch_value(history.db, sql))
    folders = [
        Path(folder) for folder in registry.marks_of(history.codex_db, match.scope, "folder")
    ]
    if match.folder:
        folders = [match.folder]
    path_keys = [key for folder in folders for key in _list_path_keys(history.db, folder)]
    sql += f" AND path_key {in_json_list()}"
    return int(fetch_value(history.db, sql, (json_list(path_keys),)))


def find_checkout_folder(codex_db: sqlite3.Connection, scope: str | None) -> Path:
    folder = scopes.match_scope(codex_db, scope).folder
    if folder is None:
        raise InvalidInputError(
            "Earlier conversations are taken in by one checkout at a time.",
            recovery="Give its folder, as in `--scope .`.",
        )
    return folder


def take_in_earlier(db: sqlite3.Connection, folder: Path) -> None:
    """Count the checkout as having always been at its paths. The next look reads the rest."""
    present = describe_folder(folder)
    with atomic(db):
        for path_key in _list_path_keys(db, folder):
            sql = "INSERT OR IGNORE INTO history_met_repositories VALUES (?, ?, ?, 0, 0)"
            execute(db, sql, (path_key, make_key(present.fingerprint), make_key(present.key)))
            execute(db, "DELETE FROM history_earlier WHERE path_key = ?", (path_key,))
            _hand_over_stored(db, make_earlier_mark(path_key), present)
            mark_skipped_for_rereading(db)


def forget_moved_place(db: sqlite3.Connection, place: Place) -> None:
    """`projects move` has given such conversations a project, so they no longer wait for one."""
    path_key = make_key(place.folder)
    if place.mark == make_earlier_mark(path_key):
        execute(db, "DELETE FROM history_earlier WHERE path_key = ?", (path_key,))


def _hand_over_stored(db: sqlite3.Connection, mark: str, present: Place) -> None:
    """Under `--all` they have been read, into a place with that mark."""
    columns = {name: getattr(present, name) for name in ("folder", "kind", "mark", "fingerprint")}
    for place_id, place in load_places(db).items():
        if place.mark == mark:
            update(db, "history_places", place_id, switch=None, **columns)


def _list_path_keys(db: sqlite3.Connection, folder: Path) -> list[int]:
    """Those of the checkout's paths that have such conversations."""
    checkout = checkout_of(folder)
    if checkout is None:
        return []
    sql = f"""SELECT DISTINCT path_key FROM history_earlier
        WHERE fingerprint_key = ? OR path_key {in_json_list()}"""
    path_keys = json_list(make_key(path_text(top)) for top in checkout.worktrees)
    return fetch_column(db, sql, (make_key(describe_folder(folder).fingerprint), path_keys))
