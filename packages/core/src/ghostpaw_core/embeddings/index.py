"""Stored vectors, kept in memory between calls and in step with the file.

Vector rows are only appended, each with a random stamp. The cache in memory is valid as long as the
file still has the first and the last row that it read, with the same stamps. That check fails for
another database, after a rollback, and after a deletion, which restamps the first row.
"""

import math
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ghostpaw_core.embeddings.interface import Embedder, Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, unpack_vectors
from ghostpaw_core.embeddings.vector_rows import VectorRows
from ghostpaw_core.storage import (
    execute,
    fetch_rows,
    fetch_value,
    file_of,
    snapshot,
    write_unless_busy,
)

# The backlog is the records that have no vector yet. One read embeds at most this many of them,
# a chunk at a time, and starts no further chunk after BACKLOG_SECONDS.
_MODEL_BACKLOG = 512
_BUILTIN_BACKLOG = 10_000
_CHUNK_CHARACTERS = 4_000
BACKLOG_SECONDS = 0.4

_MOST_CACHES = 8
_MOST_UNSAVED = 2 * _BUILTIN_BACKLOG
_ROWS_PER_FETCH = 2048

_K = TypeVar("_K")
_V = TypeVar("_V")


@dataclass(frozen=True, eq=False)
class VectorIndex:
    """Record ids, and a matrix with the unit vector of each.

    A record that was erased a moment ago may still be here, so look results up in its table.
    """

    ids: NDArray[np.int64]
    matrix: Floats

    def similarities(self, vector: Floats) -> Floats:
        """Give the cosine of `vector` with each row, on this thread alone."""
        cosines: Floats = np.vecdot(self.matrix, vector)
        return cosines

    def positions(self, ids: NDArray[np.int64]) -> NDArray[np.int64]:
        """Give the row of each id, or -1 if it has none."""
        if not self.ids.size:
            return np.full(len(ids), -1)
        order, sorted_ids = self._order_and_sorted_ids
        has_gaps = sorted_ids[-1] - sorted_ids[0] >= len(sorted_ids)
        # Until a record is erased, the ids are consecutive, and subtracting is quicker.
        places = np.searchsorted(sorted_ids, ids) if has_gaps else ids - sorted_ids[0]
        places = places.clip(0, len(sorted_ids) - 1)
        return np.where(sorted_ids[places] == ids, order[places], -1)

    def mask(self, ids: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Say of each row whether its id is among these."""
        # An id that has no row has the position -1, which sets the spare last element.
        is_listed = np.zeros(len(self.ids) + 1, bool)
        is_listed[self.positions(ids)] = True
        return is_listed[:-1]

    @cached_property
    def _order_and_sorted_ids(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        order = np.argsort(self.ids, kind="stable")
        return order, self.ids[order]


class _VectorCache:
    """One embedder's rows of one vector table, in arrays that have room to grow."""

    def __init__(self, table: VectorRows, embedder: Embedder) -> None:
        self._table = table
        self._embedder = embedder
        self._clear()

    def _clear(self) -> None:
        self._ids = np.empty(0, np.int64)
        self._matrix = np.empty((0, self._embedder.dimensions), np.float32)
        self._size = 0
        # The id and the stamp of the first and of the last row that was read.
        self._first_row: tuple[int, ...] = (0, 0)
        self._last_row: tuple[int, ...] = (0, 0)
        # Every record up to this id is known to have a vector.
        self.complete_through = 0
        self.index = VectorIndex(self._ids, self._matrix)

    def refresh(self, db: sqlite3.Connection) -> None:
        """Read the rows that were added since the last time, or all if the cache is invalid."""
        with snapshot(db):
            if not self._is_valid(db):
                self._clear()
            new_rows = f"FROM {self._table.name} WHERE embedder = ? AND id > ?"
            params = (self._embedder.name, self._last_row[0])
            self._make_room(fetch_value(db, f"SELECT count(*) {new_rows}", params))
            sql = f"SELECT id, stamp, record_id, vector {new_rows} ORDER BY id"
            cursor = execute(db, sql, params)
            while chunk := cursor.fetchmany(_ROWS_PER_FETCH):
                self._append(chunk)

    def _is_valid(self, db: sqlite3.Connection) -> bool:
        sql = f"SELECT id, stamp FROM {self._table.name} WHERE id IN (?, ?)"
        stored = fetch_rows(db, sql, (self._first_row[0], self._last_row[0]))
        return {tuple(row) for row in stored} == {self._first_row, self._last_row}

    def _make_room(self, new_count: int) -> None:
        needed = self._size + new_count
        if needed <= len(self._ids):
            return
        # Leave spare room, so that each new record doesn't copy the whole matrix.
        capacity = needed * 3 // 2 + 64
        self._ids = np.empty(capacity, np.int64)
        self._matrix = np.empty((capacity, self._embedder.dimensions), np.float32)
        self._ids[: self._size] = self.index.ids
        self._matrix[: self._size] = self.index.matrix

    def _append(self, chunk: list[sqlite3.Row]) -> None:
        start = self._size
        end = start + len(chunk)
        self._ids[start:end] = [row["record_id"] for row in chunk]
        vectors = [row["vector"] for row in chunk]
        self._matrix[start:end] = unpack_vectors(vectors, self._embedder.dimensions)
        if start == 0:
            self._first_row = (chunk[0]["id"], chunk[0]["stamp"])
        self._last_row = (chunk[-1]["id"], chunk[-1]["stamp"])
        self._size = end
        self.index = VectorIndex(self._ids[:end], self._matrix[:end])


_lock = threading.RLock()
_caches: dict[object, _VectorCache] = {}
# Vectors that a busy or read-only file wouldn't take, kept so that they are computed only once.
# The key is the table, the embedder's name and the text.
_unsaved: dict[tuple[VectorRows, str, str], PackedEmbedding] = {}


def current_index(table: VectorRows, db: sqlite3.Connection, embedder: Embedder) -> VectorIndex:
    """The table's vectors as they are now, with as much of the backlog as one read embeds."""
    with _lock:
        cache = _load_cache(table, db, embedder)
        limit = _MODEL_BACKLOG if embedder.semantic else _BUILTIN_BACKLOG
        backlog = table.backlog(db, embedder, after=cache.complete_through, limit=limit)
        if not backlog:
            cache.complete_through = int(cache.index.ids.max(initial=0))
            return cache.index
        vectors = embed_backlog(table, db, embedder, backlog, BACKLOG_SECONDS)
        cache.refresh(db)
        return _add_missing_vectors(cache.index, vectors)


def stored_index(table: VectorRows, db: sqlite3.Connection, embedder: Embedder) -> VectorIndex:
    """Only the vectors that are stored. It embeds nothing."""
    with _lock:
        return _load_cache(table, db, embedder).index


def _load_cache(table: VectorRows, db: sqlite3.Connection, embedder: Embedder) -> _VectorCache:
    # A wrong hit on this key does no harm, as the stamps decide whether a cache is valid.
    key: object = (table, embedder.name, file_of(db) or id(db))
    # Taking it out and putting it back makes it the most recently used.
    cache = _caches.pop(key, None) or _VectorCache(table, embedder)
    _caches[key] = cache
    _drop_oldest(_caches, keep=_MOST_CACHES)
    cache.refresh(db)
    return cache


def embed_backlog(
    table: VectorRows,
    db: sqlite3.Connection,
    embedder: Embedder,
    texts: Mapping[int, str],
    seconds: float = math.inf,
) -> dict[int, PackedEmbedding]:
    """Embed records' texts for a reader, and save the vectors if that needs no waiting.

    `texts` and the result are by record id. What isn't reached within `seconds` is left out.
    """
    if not texts:
        return {}
    with _lock:
        by_text = _embed_distinct_texts(table, embedder, texts.values(), seconds)
        by_id = {record_id: by_text[text] for record_id, text in texts.items() if text in by_text}
        if not write_unless_busy(db, lambda: table.save(db, embedder, by_id)):
            for text, packed in by_text.items():
                _unsaved[table, embedder.name, text] = packed
            _drop_oldest(_unsaved, keep=_MOST_UNSAVED)
    return by_id


def _embed_distinct_texts(
    table: VectorRows, embedder: Embedder, texts: Iterable[str], seconds: float
) -> dict[str, PackedEmbedding]:
    """Take each text's vector out of `_unsaved`, or else compute it while time remains."""
    by_text = {}
    new_texts = []
    for text in dict.fromkeys(texts):
        if packed := _unsaved.pop((table, embedder.name, text), None):
            by_text[text] = packed
        else:
            new_texts.append(text)
    deadline = monotonic() + seconds
    for chunk in _split_into_chunks(new_texts):
        by_text.update(zip(chunk, table.embed(embedder, chunk), strict=True))
        if monotonic() > deadline:
            break
    return by_text


def _split_into_chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk = []
            characters = 0
    if chunk:
        yield chunk


def _add_missing_vectors(index: VectorIndex, vectors: Mapping[int, PackedEmbedding]) -> VectorIndex:
    """An index that also has those of the vectors that couldn't be saved."""
    ids = np.fromiter(vectors, np.int64)
    missing_ids = ids[index.positions(ids) < 0]
    if not missing_ids.size:
        return index
    packed = [vectors[record_id].vector for record_id in missing_ids.tolist()]
    missing_matrix = unpack_vectors(packed, dimensions=index.matrix.shape[1])
    return VectorIndex(
        np.concatenate([index.ids, missing_ids]), np.concatenate([index.matrix, missing_matrix])
    )


def _drop_oldest(entries: dict[_K, _V], *, keep: int) -> None:
    for key in list(entries)[:-keep]:
        del entries[key]
