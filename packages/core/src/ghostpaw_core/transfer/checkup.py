"""What `doctor` finds out about a file, and how derived data is made again."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ghostpaw_core.errors import StorageError
from ghostpaw_core.storage import FullText, Schema, atomic, column, execute, rows
from ghostpaw_core.text import format_count

if TYPE_CHECKING:
    from ghostpaw_core.embeddings import Embedder
    from ghostpaw_core.embeddings.table import VectorTable
    from ghostpaw_core.transfer.import_job import Progress

OK = "ok"

_CHECK = "'integrity-check', 1"


@dataclass(frozen=True)
class Diagnosis:
    """`integrity` and `search_index` are "ok", or say what is wrong."""

    healthy: bool
    file: Path | None
    file_bytes: int | None
    format_version: int
    sqlite_version: str
    integrity: str
    search_index: str
    records: Mapping[str, int]
    model: Mapping[str, str | bool] | None
    missing_vectors: int | None
    erasure_pending: bool
    npm_copy: Path | None
    # Whether this SQLite can lose a write when another program checkpoints the file.
    wal_reset_race: bool = False


def damage(db: sqlite3.Connection, schema: Schema) -> list[str]:
    """What SQLite finds wrong with the file, and links of ours that lead nowhere."""
    try:
        found = [line for line in column(db, "PRAGMA integrity_check(5)") if line != OK]
        broken = rows(
            db,
            'SELECT "table", count(*) FROM pragma_foreign_key_check'
            ' WHERE "table" GLOB ? GROUP BY 1',
            (f"{schema.product}_*",),
        )
    except StorageError as error:
        return [error.message]
    return found + [f"{table} has {format_count(count, 'broken link')}." for table, count in broken]


def index_state(db: sqlite3.Connection, indexes: Sequence[FullText]) -> tuple[bool, str]:
    """Whether the indexes are sound as far as can be told, and that in words."""
    for index in indexes:
        try:
            with atomic(db):
                execute(db, f"INSERT INTO {index.name} ({index.name}, rank) VALUES ({_CHECK})")
        except StorageError as error:
            # FTS5's check counts as a write.
            if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY:
                return True, "not checked, as the file is read-only"
            return False, f"{index.name} doesn't match its records; rebuild it"
        if index.stale_terms(db):
            return False, f"{index.name} misses words of records edited elsewhere; rebuild it"
    return True, OK


def fill_vectors(
    db: sqlite3.Connection, table: "VectorTable", embedder: "Embedder", progress: "Progress"
) -> None:
    """Embed what has no vector yet. Other writers get their turn between chunks."""
    total, done = len(table.backlog(db, embedder)), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("Embedding", min(done, total), total)

    table.fill(db, embedder, advance)


def model_state(
    db: sqlite3.Connection, vectors: Sequence["VectorTable"], embedder: Callable[[], "Embedder"]
) -> tuple[Mapping[str, str | bool] | None, int | None]:
    """The embedder's status and the number of records that wait for it."""
    if not vectors:
        return None, None
    from ghostpaw_core.embeddings import status

    return status(), sum(len(table.backlog(db, embedder())) for table in vectors)
