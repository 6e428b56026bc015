"""A table of vectors, derived from the text of another table's records."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ghostpaw_core.embeddings.vector_rows import TEXTS_PER_CHUNK, VectorRows
from ghostpaw_core.storage import atomic, fetch_rows, in_json_list, json_list, uncounted_changes

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.index import VectorIndex
    from ghostpaw_core.embeddings.interface import Embedder
    from ghostpaw_core.embeddings.packing import PackedEmbedding


class VectorTable(VectorRows):
    """The vectors of `records.column`, one per record and embedder, in the table `name`.

    Put `ddl` in a migration, call `embed` before a write's transaction and `save` inside
    it, and read through `index`. Triggers drop a vector when its text is changed or deleted.
    """

    def index(self, db: sqlite3.Connection, embedder: Embedder) -> VectorIndex:
        """Return the vectors in memory, up to date with the file, after filling a small backlog.

        This never waits for the write lock. What can't be saved is kept in memory for now.
        """
        from ghostpaw_core.embeddings.index import current_index

        return current_index(self, db, embedder)

    def fill(
        self,
        db: sqlite3.Connection,
        embedder: Embedder,
        progress: Callable[[int], object] | None = None,
    ) -> int:
        """Embed the whole backlog, locking only to save each chunk, and return its size.

        `progress` is given the size of each chunk that is done.
        """
        total = 0
        last_id = 0
        while texts := self.backlog(db, embedder, after=last_id, limit=TEXTS_PER_CHUNK):
            embeddings = self.embed(embedder, list(texts.values()))
            vectors = dict(zip(texts, embeddings, strict=True))
            with uncounted_changes(db), atomic(db):
                self.save(db, embedder, vectors)
            total += len(texts)
            last_id = max(texts)
            if progress:
                progress(len(texts))
        return total

    def load(
        self,
        db: sqlite3.Connection,
        embedder: Embedder,
        ids: Iterable[int],
        *,
        seconds: float = math.inf,
    ) -> dict[int, PackedEmbedding]:
        """Give the vectors of a few records, embedding those in the backlog for up to `seconds`."""
        from ghostpaw_core.embeddings.index import embed_backlog
        from ghostpaw_core.embeddings.packing import PackedEmbedding

        sql = (
            f"SELECT r.id, r.{self.column}, v.vector, v.tokens FROM {self.records} AS r"
            f" LEFT JOIN {self.name} AS v ON v.record_id = r.id AND v.embedder = ?"
            f" WHERE r.id {in_json_list()}"
        )
        stored = {}
        backlog = {}
        for record_id, text, vector, tokens in fetch_rows(db, sql, (embedder.name, json_list(ids))):
            if vector is None:
                backlog[record_id] = text
            else:
                stored[record_id] = PackedEmbedding(text, vector, tokens)
        return stored | embed_backlog(self, db, embedder, backlog, seconds)
