"""Manifesting: founding a soul from an entry."""

import sqlite3
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.text import one_line
from ghostpaw_souls._changes.lifecycle import create_soul
from ghostpaw_souls._entities.souls.soul_record import Soul, find_active_soul, next_free_name
from ghostpaw_souls.ether._entries import Entry


def manifest(
    souls_db: sqlite3.Connection,
    entry: Entry,
    *,
    name: str | None = None,
    description: str | None = None,
    now: datetime | None = None,
) -> Soul:
    """Found a soul with the entry's prompt as its essence.

    If an active soul has that name and essence already, it is returned. If another soul has the
    entry's name, the new one is numbered, as in "Poet (2)".

    Raises:
        ConflictError: `name` is given, and a different active soul has it.
    """
    with storage.atomic(souls_db):
        if name is None:
            name = next_free_name(souls_db, entry.name, reuse_for_essence=entry.prompt)
        namesake = find_active_soul(souls_db, limits.text(name, "name", limits.TITLE))
        if namesake and namesake.essence == entry.prompt:
            return namesake
        if description is None:
            description = _description_for_soul(entry)
        return create_soul(
            souls_db,
            name=name,
            essence=entry.prompt,
            description=description,
            reason=f"manifested from {entry.source_id}",
            now=now,
        )


def _description_for_soul(entry: Entry) -> str:
    """The entry's description, unless it only repeats the start of the prompt."""
    description = entry.description or ""
    without_ellipsis = one_line(description).rstrip(".… ")
    if one_line(entry.prompt).startswith(without_ellipsis):
        return ""
    return description
