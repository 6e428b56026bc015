"""The npm package's tables, which stay in an adopted file beside ours."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from typing import Any

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.storage.queries import columns_of, has_columns

TABLES = {"souls": ("id", "name", "essence"), "soul_traits": ("id", "soul_id", "principle")}
NpmRow = dict[str, Any]
BLANK = "(blank)"
_ERASED = "(erased)"


def erase_npm_shards(db: sqlite3.Connection, shard_ids: list[int]) -> None:
    """Take shards that are about to be erased out of the npm package's tables too.

    Their rows are blanked and stay, as tables of that package's later versions may refer to them.
    """
    if not (has_columns(db, TABLES) and columns_of(db, "soul_shards")):
        return
    sql = f"SELECT id, content FROM souls_shards WHERE id {storage.among()}"
    ours = {row[0]: row[1] for row in storage.rows(db, sql, (storage.json_list(shard_ids),))}
    # If that package went on writing, one of its ids may stand for another shard than ours.
    for old in read_npm_rows(db, "soul_shards"):
        if old["id"] in ours and ours[old["id"]] == (old["content"] or BLANK):
            storage.update(db, "soul_shards", old["id"], content=_ERASED, source=_ERASED)
            if columns_of(db, "shard_tags"):
                storage.execute(db, "DELETE FROM shard_tags WHERE shard_id = ?", (old["id"],))
    if columns_of(db, "shard_fts"):
        storage.execute(db, "INSERT INTO shard_fts (shard_fts) VALUES ('rebuild')")


def read_npm_rows(db: sqlite3.Connection, table: str) -> list[NpmRow]:
    """A table's rows, with values that we can store. A missing column reads as None."""
    names = columns_of(db, table)
    if not names:
        return []
    # Text comes as bytes, as JavaScript's need not be valid UTF-8.
    quoted = ('"{}"'.format(name.replace('"', '""')) for name in names)
    values = ", ".join(f"iif(typeof({q}) = 'text', CAST({q} AS BLOB), {q})" for q in quoted)
    order = " ORDER BY id" if "id" in names else ""
    now = clock.to_ms(clock.now())
    found = []
    for stored in storage.rows(db, f"SELECT {values} FROM {table}{order}"):
        row: NpmRow = defaultdict(lambda: None, zip(names, map(_value, names, stored), strict=True))
        for name, default in (("created_at", "updated_at"), ("updated_at", "created_at")):
            row[name] = next(at for at in (row[name], row[default], now) if at is not None)
        found.append(row)
    return found


def _value(name: str, stored: object) -> object:
    if name.endswith("_at"):
        earliest, latest = clock.MS_RANGE
        return int(min(latest, max(earliest, stored))) if isinstance(stored, int | float) else None
    if not isinstance(stored, bytes):
        return stored
    text = stored.decode(errors="replace").replace("\0", "\ufffd")
    with suppress(InvalidInputError):
        return limits.text(text, name, len(text))
    return None
