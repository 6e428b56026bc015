"""Sources: the addresses and files that the ether's entries come from."""

import os
import re
import sqlite3
from dataclasses import dataclass
from datetime import datetime

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import InvalidStateError, NotFoundError

DEFAULT_SOURCES = {
    "awesome-chatgpt-prompts": (
        "https://raw.githubusercontent.com/f/awesome-chatgpt-prompts/main/prompts.csv"
    ),
    "rosehill-system-prompts": (
        "https://raw.githubusercontent.com/danielrosehill/System-Prompt-Library/main/index/index.json"
    ),
}

# The `https://` of an address. It needs two characters, so that `C://` is a path.
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_SELECT_SOURCES = """SELECT *,
    (SELECT count(*) FROM ether_prompts WHERE source_id = c.id) AS entry_count
    FROM ether_catalogues AS c"""


class SourceError(InvalidStateError):
    """A source can't be fetched, or what it sent is not a catalogue."""

    recovery = "Its earlier entries were kept. Check its location, and refresh it again."


@dataclass(frozen=True, slots=True)
class Source:
    """`refreshed_at` is the last success; `last_error` is set while the last attempt failed."""

    id: str
    location: str
    entry_count: int
    etag: str | None
    refreshed_at: datetime | None
    last_error: str | None


def register(db: sqlite3.Connection, source_id: str, location: str | os.PathLike[str]) -> Source:
    """Add a source, or move one: an HTTP(S) address or a file, CSV or JSON. Nothing is fetched."""
    source_id = limits.text(source_id, "source_id", limits.TITLE)
    with storage.atomic(db):
        storage.execute(
            db,
            """INSERT INTO ether_catalogues (id, location) VALUES (?, ?) ON CONFLICT (id)
            DO UPDATE SET location = excluded.location, etag = NULL, last_error = NULL
            WHERE location != excluded.location""",
            (source_id, _check_location(location)),
        )
        return get_source(db, source_id)


def register_defaults(db: sqlite3.Connection) -> list[Source]:
    """Add the two public catalogues, unless their ids are taken. Nothing is fetched."""
    sql = "INSERT OR IGNORE INTO ether_catalogues (id, location) VALUES (?, ?)"
    with storage.atomic(db):
        storage.execute_many(db, sql, DEFAULT_SOURCES.items())
        return [get_source(db, source_id) for source_id in DEFAULT_SOURCES]


def list_sources(db: sqlite3.Connection) -> list[Source]:
    """Every registered source, by id."""
    return [
        _source_from_row(row) for row in storage.fetch_rows(db, f"{_SELECT_SOURCES} ORDER BY id")
    ]


def get_source(db: sqlite3.Connection, source_id: str) -> Source:
    """The source with this id.

    Raises:
        NotFoundError: No source has that id.
    """
    source_id = limits.text(source_id, "source_id", limits.TITLE)
    row = storage.fetch_row(db, f"{_SELECT_SOURCES} WHERE id = ?", (source_id,))
    if row is None:
        source_ids = ", ".join(source.id for source in list_sources(db)) or "none"
        raise NotFoundError(
            f"The ether has no source {source_id!r}.", recovery=f"Its sources: {source_ids}."
        )
    return _source_from_row(row)


def remove_source(db: sqlite3.Connection, source_id: str) -> Source:
    """Remove a source and its entries, and return it as it was. Manifested souls stay.

    Raises:
        NotFoundError: No source has that id.
    """
    with storage.atomic(db):
        source = get_source(db, source_id)
        storage.execute(db, "DELETE FROM ether_prompts WHERE source_id = ?", (source.id,))
        storage.execute(db, "DELETE FROM ether_catalogues WHERE id = ?", (source.id,))
    return source


def is_address(location: str) -> bool:
    return bool(_SCHEME.match(location))


def _check_location(location: str | os.PathLike[str]) -> str:
    """An HTTP(S) address as it is, or a file's path made absolute."""
    if isinstance(location, os.PathLike):
        location = os.fspath(location)
    location = limits.text(location, "location", limits.SENTENCE)
    scheme = _SCHEME.match(location)
    if scheme is None:
        # A refresh may run in any folder. Unlike `Path.expanduser`, this can't raise.
        return os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111
    if scheme[1].lower() not in ("http", "https"):
        raise limits.invalid_field("location", "must be an http or https address, or a file's path")
    return location


def _source_from_row(row: sqlite3.Row) -> Source:
    return Source(
        id=row["id"],
        location=row["location"],
        entry_count=row["entry_count"],
        etag=row["etag"],
        refreshed_at=clock.from_ms(row["refreshed_at"]),
        last_error=row["last_error"],
    )
