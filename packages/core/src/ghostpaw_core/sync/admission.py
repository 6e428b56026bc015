"""Whether another copy at a place holds the same project."""

import sqlite3
from pathlib import Path

from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.projects import registry
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import StateFile, line_hash


def origin_hashes(db: sqlite3.Connection, place: StoredPlace) -> list[str]:
    """Hashes of the git origins of a folder's project, by which its copies recognise each other.

    A git place needs none, as the repository itself says whose it is.
    """
    if not place.scope or place.via != "folder":
        return []
    project = registry.find_project(db, place.scope)
    if project is None:
        return []
    hashes = []
    for origin in registry.marks_of(db, project["scope"], "origin"):
        # An origin that is a path differs from machine to machine.
        if not Path(origin).is_absolute():
            hashes.append(line_hash(origin.encode()).hex())
    return hashes


def check_same_project(db: sqlite3.Connection, place: StoredPlace, state: StateFile) -> None:
    """Refuse the file if both sides know their project's origins, and share none."""
    ours = origin_hashes(db, place)
    theirs = state.header.get("origins")
    if not ours or not theirs or not isinstance(theirs, list):
        return
    if not any(origin in theirs for origin in ours):
        raise InvalidInputError(
            "It holds a project with another origin. Give each project a folder of its own."
        )
