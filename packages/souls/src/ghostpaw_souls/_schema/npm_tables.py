"""The npm package's tables, which stay in an adopted file beside ours."""

import sqlite3
from collections import defaultdict
from typing import Any

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage.queries import columns_of, has_columns

TABLES = {"souls": ("id", "name", "essence"), "soul_traits": ("id", "soul_id", "principle")}
NpmRow = dict[str, Any]
# Stands in for a text that the npm package left empty and our tables require.
BLANK = "(blank)"
_ERASED = "(erased)"


def erase_npm_shards(db: sqlite3.Connection, shard_ids: list[int]) -> None:
    """Take shards that are about to be erased out of the npm package's tables too.

    Their rows are blanked and stay, as tables of that package's later versions may refer to them.
    """
    if not (has_columns(db, TABLES) and columns_of(db, "soul_shards")):
        return
    sql = f"SELECT id, content FROM souls_shards WHERE id {storage.in_json_list()}"
    our_shards = storage.fetch_rows(db, sql, (storage.json_list(shard_ids),))
    our_content_by_id = {shard["id"]: shard["content"] for shard in our_shards}
    # If that package went on writing, one of its ids may stand for another shard than ours.
    for row in read_npm_rows(db, "soul_shards"):
        if our_content_by_id.get(row["id"]) == (row["content"] or BLANK):
            storage.update(db, "soul_shards", row["id"], content=_ERASED, source=_ERASED)
            if columns_of(db, "shard_tags"):
                storage.execute(db, "DELETE FROM shard_tags WHERE shard_id = ?", (row["id"],))
    if columns_of(db, "shard_fts"):
        storage.execute(db, "INSERT INTO shard_fts (shard_fts) VALUES ('rebuild')")


def read_npm_rows(db: sqlite3.Connection, table: str) -> list[NpmRow]:
    """A table's rows, with values that we can store. A missing column reads as None."""
    columns = columns_of(db, table)
    if not columns:
        return []
    expressions = ", ".join(_text_as_bytes_sql(column) for column in columns)
    sql = f"SELECT {expressions} FROM {table}"
    if "id" in columns:
        sql += " ORDER BY id"
    now = clock.to_ms(clock.now())
    rows = []
    for values in storage.fetch_rows(db, sql):
        row: NpmRow = defaultdict(lambda: None)
        for column, value in zip(columns, values, strict=True):
            row[column] = _clean_value(column, value)
        _fill_missing_times(row, now)
        rows.append(row)
    return rows


def _text_as_bytes_sql(column: str) -> str:
    """Text that JavaScript wrote need not be valid UTF-8, so it is selected as bytes."""
    quoted = '"' + column.replace('"', '""') + '"'
    return f"iif(typeof({quoted}) = 'text', CAST({quoted} AS BLOB), {quoted})"


def _fill_missing_times(row: NpmRow, now: int) -> None:
    if row["created_at"] is None:
        row["created_at"] = row["updated_at"]
    if row["created_at"] is None:
        row["created_at"] = now
    if row["updated_at"] is None:
        row["updated_at"] = row["created_at"]


def _clean_value(column: str, value: object) -> object:
    if column.endswith("_at"):
        return _clean_time(value)
    if not isinstance(value, bytes):
        return value
    text = value.decode(errors="replace").replace("\0", "\ufffd")
    try:
        return limits.text(text, column, len(text))
    except InvalidInputError:
        return None


def _clean_time(value: object) -> int | None:
    if not isinstance(value, int | float):
        return None
    earliest, latest = clock.MS_RANGE
    return int(min(latest, max(earliest, value)))
