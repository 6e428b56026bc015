"""The look-ups by words and by meaning that searches and prompts share."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

import numpy as np

from ghostpaw_codex._entities.beliefs.id_arrays import Ids, parse_ids, top_positions
from ghostpaw_codex._entities.beliefs.word_lookup import (
    match_claims,
    match_cues,
)
from ghostpaw_codex._schema import CUE_VECTORS
from ghostpaw_core.embeddings import Embedder, Embedding
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.storage import fetch_rows, fetch_value, in_json_list, json_list

_NEAREST_CUES = 60


def has_any_cues(db: sqlite3.Connection) -> bool:
    return bool(fetch_value(db, "SELECT 1 FROM codex_cues LIMIT 1"))


def match_claims_and_cues(db: sqlite3.Connection, fts_query: str, has_cues: bool) -> Ids:
    """The ids of the beliefs whose claim or cue matches. An id may come more than once."""
    ids = parse_ids(match_claims(db, fts_query))
    if has_cues:
        return np.append(ids, parse_ids(match_cues(db, fts_query)))
    return ids


def raise_cosines_by_cues(
    db: sqlite3.Connection,
    embedder: Embedder,
    text: Embedding,
    belief_index: VectorIndex,
    belief_cosines: Floats,
) -> None:
    """Where a belief's cue is nearer to the text than its claim, put that in `belief_cosines`."""
    cue_index = CUE_VECTORS.index(db, embedder)
    all_cosines = cue_index.similarities(text.vector)
    nearest = top_positions(all_cosines, np.ones(len(all_cosines), bool), _NEAREST_CUES)
    sql = f"SELECT id, belief_id FROM codex_cues WHERE id {in_json_list()}"
    cue_rows = fetch_rows(db, sql, (json_list(cue_index.ids[nearest].tolist()),))
    cue_ids = np.array([row["id"] for row in cue_rows], np.int64)
    belief_ids = np.array([row["belief_id"] for row in cue_rows], np.int64)
    cue_cosines = all_cosines[cue_index.positions(cue_ids)]
    positions = belief_index.positions(belief_ids)
    is_indexed = positions >= 0
    np.maximum.at(belief_cosines, positions[is_indexed], cue_cosines[is_indexed])


def embed_in_background(embedder: Embedder, texts: list[str]) -> Callable[[], list[Embedding]]:
    """Start embedding in a thread, and return the function that waits for the result.

    The model runs without Python's lock, so it can work while SQLite does.
    """
    embeddings: list[Embedding] = []

    def embed() -> None:
        # After a failure, `wait_for_result` tries again, and so raises in the caller's thread.
        with suppress(Exception):
            embeddings.extend(embedder.embed(texts))

    def wait_for_result() -> list[Embedding]:
        worker.join()
        return embeddings or embedder.embed(texts)

    worker = Thread(target=embed, name="ghostpaw-question")
    worker.start()
    return wait_for_result
