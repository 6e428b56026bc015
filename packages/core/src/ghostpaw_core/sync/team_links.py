"""The links with a text as their key, such as tags, that each team's place has had.

A removed link is published with its key, so that the other copies remove it too. Only a place that
has had the link needs that, and any other would learn the text from it.
"""

import json
import sqlite3
from collections.abc import Iterable

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.storage import atomic, execute, fetch_column, uncounted_changes
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import line_hash


def note_links_at_place(
    db: sqlite3.Connection, place: StoredPlace, entries: Iterable[Entry]
) -> int:
    """Remember the links among entries that went there or came from there. Counts the new ones."""
    if not place.is_for_team:
        return 0
    known_hashes = _load_key_hashes(db, place)
    uids_by_hash = {
        _hash_key(entry): entry.values[entry.layout.key[0]]
        for entry in entries
        if _has_text_key(entry)
    }
    new_hashes = uids_by_hash.keys() - known_hashes
    if not new_hashes:
        return 0
    sql = """INSERT OR IGNORE INTO ghostpaw_team_links SELECT ?, ?, ?, ?
        WHERE ? NOT IN (SELECT uid FROM ghostpaw_erased)"""
    count = 0
    with uncounted_changes(db), atomic(db):
        for key_hash in new_hashes:
            uid = uids_by_hash[key_hash]
            count += execute(db, sql, (uid, *place.key, key_hash, uid)).rowcount
    return count


def without_unknown_removals(
    db: sqlite3.Connection, place: StoredPlace, entries: list[Entry]
) -> list[Entry]:
    """Leave out the removed links whose text the place has never had."""
    known_hashes = _load_key_hashes(db, place)
    return [
        entry
        for entry in entries
        if entry.exists or not _has_text_key(entry) or _hash_key(entry) in known_hashes
    ]


def _load_key_hashes(db: sqlite3.Connection, place: StoredPlace) -> set[bytes]:
    sql = "SELECT key_hash FROM ghostpaw_team_links WHERE product = ? AND place = ?"
    return set(fetch_column(db, sql, place.key))


def _has_text_key(entry: Entry) -> bool:
    layout = entry.layout
    return layout.is_link and not layout.text_columns.keys().isdisjoint(layout.key)


def _hash_key(entry: Entry) -> bytes:
    key = [entry.values[column] for column in entry.layout.key]
    return line_hash(json.dumps([entry.layout.kind, *key]).encode())
