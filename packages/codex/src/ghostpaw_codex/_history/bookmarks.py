"""How far each of the clients' files has been read, and what it has yielded."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from ghostpaw_codex._history.drafts import DraftingState
from ghostpaw_core.clients import Bookmark, TranscriptFile
from ghostpaw_core.storage import execute, fetch_row, fetch_rows, in_json_list, json_list

# The size of a file that hasn't been read to its end.
UNFINISHED = -1


@dataclass
class FileProgress:
    key: int
    client: str
    is_prompt_log: bool
    size: int = UNFINISHED
    modified_ns: int = 0
    skipped_under: int | None = None
    is_unreadable: bool = False
    records: int = 0
    unknown_records: int = 0
    damaged_records: int = 0
    records_since_step: int = 0
    typed_steps: int = 0
    bookmark: Bookmark | None = None
    drafting: DraftingState = field(default_factory=DraftingState)


def find_changed_keys(
    db: sqlite3.Connection, files: Mapping[int, TranscriptFile], coverage_key: int
) -> set[int]:
    """Of the files, those that may have something new."""
    sql = f"""SELECT key, size, modified_ns FROM history_bookmarks
        WHERE key {in_json_list()} AND (skipped_under IS NULL OR skipped_under = ?)"""
    changed = set(files)
    for key, size, modified_ns in fetch_rows(db, sql, (json_list(files), coverage_key)):
        if files[key].size == size and files[key].modified_ns == modified_ns:
            changed.remove(key)
    return changed


def load_progress(db: sqlite3.Connection, key: int) -> FileProgress | None:
    row = fetch_row(db, "SELECT * FROM history_bookmarks WHERE key = ?", (key,))
    if row is None:
        return None
    columns = dict(row)
    bookmark, drafting = json.loads(columns.pop("position"))
    progress = FileProgress(**columns, drafting=DraftingState(**drafting))
    if bookmark:
        progress.bookmark = Bookmark(*bookmark)
    return progress


def save_progress(db: sqlite3.Connection, progress: FileProgress) -> None:
    columns = dict(vars(progress))
    columns["position"] = json.dumps([columns.pop("bookmark"), asdict(columns.pop("drafting"))])
    placeholders = ", ".join(f":{name}" for name in columns)
    sql = f"INSERT OR REPLACE INTO history_bookmarks ({', '.join(columns)}) VALUES ({placeholders})"
    execute(db, sql, columns)


def mark_all_as_skipped(db: sqlite3.Connection, coverage_key: int) -> None:
    """After turns have expired, have them read again if the user ever allows more."""
    sql = "UPDATE history_bookmarks SET skipped_under = ? WHERE skipped_under IS NULL"
    execute(db, sql, (coverage_key,))


def mark_skipped_for_rereading(db: sqlite3.Connection) -> None:
    """As `rewind_all`, for the files of which something was left out."""
    execute(db, "UPDATE history_bookmarks SET skipped_under = 0 WHERE skipped_under NOT NULL")


def rewind_all(db: sqlite3.Connection) -> None:
    """Have the next look read every file again. No coverage has the key 0."""
    execute(db, "UPDATE history_bookmarks SET skipped_under = 0")
