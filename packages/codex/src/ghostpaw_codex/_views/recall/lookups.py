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
from ghostpaw_core.storage import among, json_list, rows

_NEAREST_CUES = 60


def match_claims_and_cues(db: sqlite3.Connection, match: str, has_cues: bool) -> Ids:
    found = parse_ids(match_claims(db, match))
    return np.append(found, parse_ids(match_cues(db, match))) if has_cues else found


def raise_cosines_by_cues(
    db: sqlite3.Connection, embedder: Embedder, text: Embedding, beliefs: VectorIndex, own: Floats
) -> None:
    """Raise the beliefs' `own` cosines with the text to those of their cues."""
    index = CUE_VECTORS.index(db, embedder)
    cosines = index.similarities(text.vector)
    nearest = top_positions(cosines, np.ones(len(cosines), bool), _NEAREST_CUES)
    sql = f"SELECT id, belief_id FROM codex_cues WHERE id {among()}"
    found = rows(db, sql, (json_list(index.ids[nearest].tolist()),))
    cues, owners = np.array([tuple(each) for each in found], np.int64).reshape(-1, 2).T
    places = beliefs.positions(owners)
    np.maximum.at(own, places[places >= 0], cosines[index.positions(cues)][places >= 0])


def embed_in_background(embedder: Embedder, texts: list[str]) -> Callable[[], list[Embedding]]:
    """The model runs without Python's lock, so it can work while SQLite does."""
    made: list[Embedding] = []

    def embed() -> None:
        with suppress(Exception):  # `result` tries again, and raises it where it can be caught.
            made.extend(embedder.embed(texts))

    def result() -> list[Embedding]:
        worker.join()
        return made or embedder.embed(texts)

    worker = Thread(target=embed, name="ghostpaw-question")
    worker.start()
    return result
