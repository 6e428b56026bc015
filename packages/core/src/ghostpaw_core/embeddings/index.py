"""Stored vectors, kept in memory between calls and in step with the file.

Vector rows are only appended, each with a random stamp. A copy in memory is good as long as the
file has the first and the last row that it read, with the same stamps. That fails for another
database, after a rollback, and after a deletion, which restamps the first row.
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
from ghostpaw_core.embeddings.rows import VectorRows
from ghostpaw_core.storage import execute, file_of, rows, scalar, snapshot, write_if_free

# How much of a backlog one call works off at most, and how long it may go on starting chunks.
BACKLOG_SECONDS = 0.4
_CHUNK_CHARACTERS = 4_000
MODEL_BACKLOG = 512
BUILTIN_BACKLOG = 10_000
MAX_COPIES = 8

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
        order, ordered = self._sorted
        # Until a record is erased, the ids have no gaps, and need no searching.
        has_gaps = ordered[-1] - ordered[0] >= len(order)
        places = (np.searchsorted(ordered, ids) if has_gaps else ids - ordered[0]).clip(
            0, len(order) - 1
        )
        return np.where(ordered[places] == ids, order[places], -1)

    def mask(self, ids: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Say of each row whether its id is among these."""
        found = np.zeros(len(self.ids) + 1, bool)
        found[self.positions(ids)] = True
        return found[:-1]

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        order = np.argsort(self.ids, kind="stable")
        return order, self.ids[order]


class _Copy:
    """One embedder's rows of one vector table."""

    def __init__(self, table: VectorRows, embedder: Embedder) -> None:
        self._table, self._embedder = table, embedder
        self._clear()

    def _clear(self) -> None:
        self._ids = np.empty(0, np.int64)
        self._matrix = np.empty((0, self._embedder.dimensions), np.float32)
        self._size = 0
        self._first: tuple[int, ...] = (0, 0)
        self._last = self._first
        self.complete_through = 0
        self.view = VectorIndex(self._ids, self._matrix)

    def follow(self, db: sqlite3.Connection) -> None:
        """Read the rows that were added since the last time, or all if the copy is no good."""
        name = self._table.name
        with snapshot(db):
            marks = f"SELECT id, stamp FROM {name} WHERE id IN (?, ?)"
            found = {tuple(row) for row in rows(db, marks, (self._first[0], self._last[0]))}
            if found != {self._first, self._last}:
                self._clear()
            new = f"FROM {name} WHERE embedder = ? AND id > ?"
            position = (self._embedder.name, self._last[0])
            self._reserve(scalar(db, f"SELECT count(*) {new}", position))
            cursor = execute(db, f"SELECT id, stamp, record_id, vector {new} ORDER BY id", position)
            while chunk := cursor.fetchmany(2048):
                self._append(chunk)

    def _reserve(self, more: int) -> None:
        if self._size + more > len(self._ids):
            held, capacity = self.view, (self._size + more) * 3 // 2 + 64
            self._ids = np.empty(capacity, np.int64)
            self._matrix = np.empty((capacity, self._embedder.dimensions), np.float32)
            self._ids[: self._size], self._matrix[: self._size] = held.ids, held.matrix

    def _append(self, chunk: list[sqlite3.Row]) -> None:
        span = slice(self._size, self._size + len(chunk))
        self._ids[span] = [row[2] for row in chunk]
        self._matrix[span] = unpack_vectors([row[3] for row in chunk], self._embedder.dimensions)
        self._first = self._first if self._size else chunk[0][:2]
        self._last, self._size = chunk[-1][:2], span.stop
        self.view = VectorIndex(self._ids[: self._size], self._matrix[: self._size])


_lock = threading.RLock()
_copies: dict[object, _Copy] = {}
# Vectors that a busy or read-only file wouldn't take, so that they are computed only once.
_unsaved: dict[tuple[VectorRows, str, str], PackedEmbedding] = {}


def current_index(table: VectorRows, db: sqlite3.Connection, embedder: Embedder) -> VectorIndex:
    """Bring this database's copy up to date, and add what could not be saved."""
    # The key only spares reloading; the stamps decide whether a copy is good.
    key: object = (table, embedder.name, file_of(db) or id(db))
    with _lock:
        copy = _copies.pop(key, None) or _Copy(table, embedder)
        _keep(_copies, {key: copy}, MAX_COPIES)
        copy.follow(db)
        limit = MODEL_BACKLOG if embedder.semantic else BUILTIN_BACKLOG
        backlog = table.backlog(db, embedder, after=copy.complete_through, limit=limit)
        if not backlog:
            copy.complete_through = int(copy.view.ids.max(initial=0))
            return copy.view
        vectors = embed_backlog(table, db, embedder, backlog, BACKLOG_SECONDS)
        copy.follow(db)
        return _with_unsaved(copy.view, vectors)


def embed_backlog(
    table: VectorRows,
    db: sqlite3.Connection,
    embedder: Embedder,
    texts: Mapping[int, str],
    seconds: float = math.inf,
) -> dict[int, PackedEmbedding]:
    """Embed records' texts for a reader, and save the vectors if that needs no waiting.

    What isn't reached within `seconds` is left out.
    """
    if not texts:
        return {}
    with _lock:
        known = {
            text: _unsaved.pop((table, embedder.name, text), None) for text in {*texts.values()}
        }
        found = {text: packed for text, packed in known.items() if packed}
        deadline = monotonic() + seconds
        for chunk in _chunks(text for text in dict.fromkeys(texts.values()) if text not in found):
            found.update(zip(chunk, table.embed(embedder, chunk), strict=True))
            if monotonic() > deadline:
                break
        vectors = {key: found[text] for key, text in texts.items() if text in found}
        if not write_if_free(db, lambda: table.save(db, embedder, vectors)):
            kept = {(table, embedder.name, text): packed for text, packed in found.items()}
            _keep(_unsaved, kept, 2 * BUILTIN_BACKLOG)
    return vectors


def _chunks(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        if (size := size + len(text)) >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _with_unsaved(index: VectorIndex, vectors: Mapping[int, PackedEmbedding]) -> VectorIndex:
    ids = np.fromiter(vectors, np.int64)
    absent = ids[index.positions(ids) < 0]
    if not absent.size:
        return index
    more = unpack_vectors([vectors[key].vector for key in absent.tolist()], index.matrix.shape[1])
    return VectorIndex(np.concatenate([index.ids, absent]), np.concatenate([index.matrix, more]))


def _keep(recent: dict[_K, _V], entries: Mapping[_K, _V], capacity: int) -> None:
    """Add entries to a cache, and drop its oldest."""
    recent.update(entries)
    for key in list(recent)[:-capacity]:
        del recent[key]
