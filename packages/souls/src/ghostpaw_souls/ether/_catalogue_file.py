"""The ether's file and its tables."""

import os
import sqlite3
from pathlib import Path

from ghostpaw_core import storage

ENTRY_TEXT = storage.FullText("ether_prompts", ("name", "description", "prompt"))

_TABLES = """
CREATE TABLE ether_catalogues (
    id TEXT PRIMARY KEY,
    location TEXT NOT NULL,
    etag TEXT,
    refreshed_at INTEGER,
    last_error TEXT
);
CREATE TABLE ether_prompts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id TEXT NOT NULL REFERENCES ether_catalogues (id),
    name TEXT NOT NULL,
    category TEXT,
    description TEXT,
    prompt TEXT NOT NULL,
    terms TEXT NOT NULL DEFAULT ''
);
CREATE INDEX ether_prompts_by_source ON ether_prompts (source_id);
"""

SCHEMA = storage.Schema("ether", [_TABLES + ENTRY_TEXT.ddl], [ENTRY_TEXT])


def init_ether_tables(db: sqlite3.Connection) -> None:
    """Create or migrate the ether's tables on your own connection. It is safe to call again."""
    SCHEMA.install(db)


def connect(path: str | os.PathLike[str] | None = None) -> sqlite3.Connection:
    """Open `path`, else `ether.db` beside the default souls file, ready to use."""
    if path is None:
        path = path_beside()
    return storage.open_database(SCHEMA, path)


def path_beside(souls_db: sqlite3.Connection | None = None) -> Path:
    """Where the ether of a souls database is. One in memory uses the default file's."""
    souls_file = None
    if souls_db is not None:
        souls_file = storage.file_of(souls_db)
    if not souls_file:
        souls_file = storage.database_path("souls")
    # The default path may be set to `:memory:`, which is in no folder.
    if not souls_file.is_absolute():
        return Path.home() / ".ghostpaw" / "ether.db"
    return souls_file.parent / "ether.db"
