"""The places that a file syncs with, and what it remembers of each."""

import json
import os
import re
import sqlite3
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.storage import atomic, column, execute, rows, uncounted_changes
from ghostpaw_core.text import clip, format_count, one_line

AUTHOR_VARIABLE = "GHOSTPAW_AUTHOR"
_LONG_AGO_DAYS = 3
_OF_PLACE = "WHERE product = ? AND place = ?"
_TABLES = (
    """ghostpaw_places (
        product TEXT, name TEXT, settings TEXT NOT NULL, PRIMARY KEY (product, name)
    )""",
    # `hashes` has eight bytes for each line that needn't be read again.
    """ghostpaw_copies (
        product TEXT, place TEXT, copy TEXT, version TEXT, author TEXT, published_at INTEGER,
        problem TEXT, hashes BLOB NOT NULL, PRIMARY KEY (product, place, copy)
    )""",
)


@dataclass
class Settings:
    """`repository` is the folder whose remote `address` names, if it does."""

    product: str
    name: str
    via: str
    address: str
    author: str
    added_at: int
    repository: str | None = None
    scope: str | None = None
    names: list[str] = field(default_factory=list)
    uids: list[int] = field(default_factory=list)
    auto: bool = False
    # This copy's name there, and the file that it was given to.
    copy: str = ""
    home: str = ""
    # What it last published: the place's version of that, its digest, and the file's serial.
    version: str | None = None
    digests: list[str] = field(default_factory=list)
    serial: int | None = None
    held_back: list[tuple[str, int]] = field(default_factory=list)
    synced_at: int | None = None
    problem: str | None = None

    @property
    def holds(self) -> str:
        return "one project" if self.scope else "named records" if self.names else "everything"

    def save(self, db: sqlite3.Connection) -> None:
        values = (self.product, self.name, json.dumps(asdict(self)))
        with uncounted_changes(db), atomic(db):
            execute(db, "INSERT OR REPLACE INTO ghostpaw_places VALUES (?, ?, ?)", values)

    def take_new_name(self, home: str) -> None:
        import platform

        machine = re.sub("[^a-z0-9]+", "-", platform.node().partition(".")[0].lower()).strip("-")
        self.copy, self.home = f"{machine[:30] or 'copy'}-{os.urandom(4).hex()}", home
        self.version, self.digests, self.serial = None, [], None


class Memory(NamedTuple):
    """Of one copy's file at a place."""

    version: str | None = None
    author: str | None = None
    published_at: int | None = None
    problem: str | None = None


def install(db: sqlite3.Connection) -> None:
    for definition in _TABLES:
        execute(db, f"CREATE TABLE IF NOT EXISTS {definition}")


def places_of(db: sqlite3.Connection, product: str) -> list[Settings]:
    sql = "SELECT settings FROM ghostpaw_places WHERE product = ? ORDER BY name"
    return [Settings(**json.loads(each[0])) for each in rows(db, sql, (product,))]


def team_places(db: sqlite3.Connection, scopes: Collection[str]) -> list[str]:
    """The names of the places that were added for a project under one of these names."""
    stored = (json.loads(each) for each in column(db, "SELECT settings FROM ghostpaw_places"))
    return sorted({each["name"] for each in stored if each["scope"] in scopes})


def place_named(db: sqlite3.Connection, product: str, name: str) -> Settings:
    known = {each.name: each for each in places_of(db, product)}
    if name not in known:
        unknown = limits.unknown("place", name, known).message
        raise NotFoundError(unknown, recovery="`sync status` lists the places.")
    return known[name]


def memories(db: sqlite3.Connection, place: Settings) -> dict[str, Memory]:
    sql = f"SELECT copy, {', '.join(Memory._fields)} FROM ghostpaw_copies {_OF_PLACE} ORDER BY 1"
    return {each[0]: Memory(*each[1:]) for each in rows(db, sql, (place.product, place.name))}


def known_hashes(db: sqlite3.Connection, place: Settings) -> dict[str, set[bytes]]:
    found = rows(
        db, f"SELECT copy, hashes FROM ghostpaw_copies {_OF_PLACE}", (place.product, place.name)
    )
    return {copy: {blob[at : at + 8] for at in range(0, len(blob), 8)} for copy, blob in found}


def remember(
    db: sqlite3.Connection, place: Settings, copy: str, memory: Memory, hashes: set[bytes]
) -> None:
    values: tuple[Any, ...] = (place.product, place.name, copy, *memory, b"".join(hashes))
    with uncounted_changes(db), atomic(db):
        execute(
            db, "INSERT OR REPLACE INTO ghostpaw_copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values
        )


def forget(db: sqlite3.Connection, place: Settings, copy: str | None = None) -> None:
    """One copy; or without one, the place itself."""
    own = (place.product, place.name)
    with atomic(db):
        execute(
            db,
            f"DELETE FROM ghostpaw_copies {_OF_PLACE} AND copy = coalesce(?, copy)",
            (*own, copy),
        )
        if copy is None:
            execute(db, "DELETE FROM ghostpaw_places WHERE product = ? AND name = ?", own)


def default_author() -> str:
    import getpass
    import platform

    if given := os.environ.get(AUTHOR_VARIABLE, "").strip():
        return given
    machine = platform.node().partition(".")[0]
    try:
        return f"{getpass.getuser()}@{machine}"
    except (KeyError, OSError):  # A container's user may have no name.
        return machine


def describe_stale_places(db: sqlite3.Connection, product: str, now: datetime) -> str | None:
    """A line for the brief about places whose last sync is long ago, or skipped a copy."""
    said = []
    for place in places_of(db, product):
        days = (clock.to_ms(now) - (place.synced_at or place.added_at)) // clock.DAY_MS
        if days >= _LONG_AGO_DAYS:
            when = (
                f"last worked {format_count(days, 'day')} ago"
                if place.synced_at
                else "has never worked"
            )
            cause = f" ({clip(place.problem.rstrip('.'), 120)})" if place.problem else ""
            said.append(f"Sync with {place.name} {when}{cause}.")
        elif causes := [each.problem for each in memories(db, place).values() if each.problem]:
            skipped = format_count(len(causes), "copy", "copies")
            cause = clip(one_line(causes[0]).rstrip("."), 120)
            said.append(f"Sync with {place.name} skipped {skipped} ({cause}).")
    return " ".join([*said, "What others changed since is missing here."]) if said else None
