"""Turns' vectors, which follow the words. The built-in embedder would add nothing to those."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ghostpaw_codex._history.background import start_update_process
from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.schema import TURN_VECTORS
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.embeddings.model_files import configured_model
from ghostpaw_core.errors import ConflictError
from ghostpaw_core.storage import atomic, fetch_value, file_of
from ghostpaw_core.storage.locks import hold_lock

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.index import VectorIndex

# Fewer turns than this wait for a search to embed them, which spares a process and its model.
_LARGE_BACKLOG = 16
_TURNS_PER_SAVE = 64


def has_large_backlog(db: sqlite3.Connection, embedder: Embedder) -> bool:
    if not embedder.semantic:
        return False
    sql = f"""SELECT (SELECT count(*) FROM history_turns)
        - (SELECT count(*) FROM {TURN_VECTORS.name} WHERE embedder = ?)"""
    backlog: int = fetch_value(db, sql, (embedder.name,))
    return backlog >= _LARGE_BACKLOG


def start_first_vectors(codex_db: sqlite3.Connection, turns: int) -> None:
    """For `history on`, which shouldn't load the model to ask which vectors are missing."""
    if turns >= _LARGE_BACKLOG and configured_model():
        start_update_process(file_of(codex_db), vectors="all")


def start_missing_vectors(history: History) -> None:
    """For the search of a command or a page. A server sees to them by itself."""
    if has_large_backlog(history.db, get_embedder()) and not _are_being_made(history):
        start_update_process(file_of(history.codex_db), vectors="all")


def load_vector_index(
    db: sqlite3.Connection, embedder: Embedder, *, has_background: bool
) -> "VectorIndex | None":
    """This embeds missing turns for a moment, unless many are left to the background."""
    from ghostpaw_core.embeddings.index import stored_index

    if not embedder.semantic:
        return None
    if has_background:
        index = stored_index(TURN_VECTORS, db, embedder)
        backlog = fetch_value(db, "SELECT count(*) FROM history_turns") - len(index.ids)
        if not 0 < backlog < _LARGE_BACKLOG:
            return index
    return TURN_VECTORS.index(db, embedder)


def fill_vectors(history: History, is_wanted: Callable[[], bool]) -> None:
    """Embed the backlog while that `is_wanted`, unless another process is doing so."""
    if not is_wanted():
        return
    db = history.db
    with suppress(ConflictError), hold_lock(history.path, "vectors", wait_seconds=0):
        embedder = get_embedder()
        last_id = 0
        while embedder.semantic and is_wanted():
            texts = TURN_VECTORS.backlog(db, embedder, after=last_id, limit=_TURNS_PER_SAVE)
            if not texts:
                return
            vectors = TURN_VECTORS.embed(embedder, list(texts.values()))
            with atomic(db):
                TURN_VECTORS.save(db, embedder, dict(zip(texts, vectors, strict=True)))
            last_id = max(texts)


def _are_being_made(history: History) -> bool:
    try:
        with hold_lock(history.path, "vectors", wait_seconds=0):
            return False
    except ConflictError:
        return True
