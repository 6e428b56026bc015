"""What `doctor` finds out about a file, and how derived data is made again."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ghostpaw_core.errors import StorageError
from ghostpaw_core.merge.tables import TableSpec
from ghostpaw_core.storage import (
    FullText,
    Schema,
    atomic,
    execute,
    fetch_column,
    fetch_rows,
    fetch_value,
)
from ghostpaw_core.text import format_count

if TYPE_CHECKING:
    from ghostpaw_core.embeddings import Embedder
    from ghostpaw_core.embeddings.vector_table import VectorTable
    from ghostpaw_core.transfer.import_job import Progress

OK = "ok"
# A diagnosis names at most so many.
MAX_PROBLEMS = 5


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


def find_damage(db: sqlite3.Connection, schema: Schema) -> list[str]:
    """What SQLite finds wrong with the file, and the product's references that lead nowhere."""
    sql = 'SELECT "table", count(*) FROM pragma_foreign_key_check WHERE "table" GLOB ? GROUP BY 1'
    try:
        findings = fetch_column(db, f"PRAGMA integrity_check({MAX_PROBLEMS})")
        broken_links = fetch_rows(db, sql, (f"{schema.product}_*",))
    except StorageError as error:
        return [error.message]
    damage = [finding for finding in findings if finding != OK]
    for table, count in broken_links:
        damage.append(f"{table} has {format_count(count, 'broken link')}.")
    return damage


def check_indexes(db: sqlite3.Connection, indexes: Sequence[FullText]) -> tuple[bool, str]:
    """Whether the search indexes are sound as far as can be told, and that in words."""
    for index in indexes:
        # This is FTS5's command to compare an index with its table. It counts as a write.
        sql = f"INSERT INTO {index.name} ({index.name}, rank) VALUES ('integrity-check', 1)"
        try:
            with atomic(db):
                execute(db, sql)
        except StorageError as error:
            if sqlite_result_code(error) == sqlite3.SQLITE_READONLY:
                return True, "not checked, as the file is read-only"
            return False, f"{index.name} doesn't match its records; rebuild it"
        if index.stale_terms(db):
            return False, f"{index.name} misses words of records edited elsewhere; rebuild it"
    return True, OK


def check_model(
    db: sqlite3.Connection, vectors: Sequence["VectorTable"], embedder: Callable[[], "Embedder"]
) -> tuple[Mapping[str, str | bool], int]:
    """The embedder's status, and the number of records that wait for a vector."""
    from ghostpaw_core.embeddings import model_status

    return model_status(), sum(len(table.backlog(db, embedder())) for table in vectors)


def count_rows(db: sqlite3.Connection, tables: Sequence[TableSpec]) -> dict[str, int]:
    return {table.kind: fetch_value(db, f"SELECT count(*) FROM {table.name}") for table in tables}


def sqlite_result_code(error: StorageError) -> int:
    """SQLite's primary result code for the error, or 0 if it didn't come from SQLite."""
    extended_code: int = getattr(error.__cause__, "sqlite_errorcode", 0)
    return extended_code & 0xFF


def fill_vectors(
    db: sqlite3.Connection, table: "VectorTable", embedder: "Embedder", progress: "Progress"
) -> None:
    """Embed what has no vector yet. Other writers get their turn between chunks."""
    total = len(table.backlog(db, embedder))
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress("Embedding", min(done, total), total)

    table.fill(db, embedder, advance)
