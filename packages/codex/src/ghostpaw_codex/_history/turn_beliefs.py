"""A belief that is made from a turn: its source, its project, and the way back to the turn."""

import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.ties.new_ties import ProjectLookup
from ghostpaw_codex._history.file import History, find_history_file, open_history
from ghostpaw_codex._history.places import describe_folder, find_place_ids, load_places
from ghostpaw_codex._history.project_changes import register_project
from ghostpaw_codex._history.queries import find_turn
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import atomic, fetch_column

# The sources that each part of a turn can be. The first is the default.
SOURCES_BY_PART: dict[str, tuple[Source, ...]] = {
    "typed": ("explicit",),
    "reply": ("inferred", "distilled", "observed"),
}
_PROVENANCE = re.compile(r"turn ([0-9]{1,14}) of conversation (.+)")


def format_provenance(turn_id: int, conversation: str) -> str:
    return f"turn {turn_id} of conversation {conversation}"


def find_source_turn_id(db: sqlite3.Connection, provenance: str | None) -> int | None:
    """The turn that a provenance names, if the reader's project still has it."""
    match = _PROVENANCE.fullmatch(provenance or "")
    if match is None or find_history_file(db) is None:
        return None
    try:
        with open_history(db) as history:
            turn = find_turn(history, int(match[1]), find_place_ids(history, None))
    except StorageError:
        # A belief can be read without its history.
        return None
    # In a belief from another machine, the number means a turn of that machine's history.
    if turn is None or turn.conversation != match[2]:
        return None
    return turn.id


def list_belief_ids_from(db: sqlite3.Connection, conversation: str) -> list[int]:
    """The reader's beliefs, also ended ones, whose provenance is a turn of the conversation."""
    sql = f"""SELECT id FROM codex_beliefs WHERE provenance LIKE 'turn %'
        AND substr(provenance, -length(:ending)) = :ending AND {scopes.visible_sql()} ORDER BY id"""
    ending = f" of conversation {conversation}"
    return fetch_column(db, sql, {"ending": ending, "scope": scopes.resolve_for_reading(db, None)})


def register_scope(history: History, scope: str, place_ids: Sequence[int]) -> str | None:
    """History may be all that knows the project. Its folder, if still there, names it best."""
    places = load_places(history.db)
    for place in (places[place_id] for place_id in place_ids):
        folder = Path(place.folder)
        if place.folder and folder.is_dir() and describe_folder(folder).key == place.key:
            return ProjectLookup(history.codex_db).stored_scope(place.folder)
    with atomic(history.codex_db):
        register_project(history.codex_db, scope)
    return scope


def register_turn_scope(history: History, turn_id: int, scope: str) -> str | None:
    sql = """SELECT place_id FROM history_turns t
        JOIN history_conversations c ON c.id = conversation_id WHERE t.id = ?"""
    return register_scope(history, scope, fetch_column(history.db, sql, (turn_id,)))
