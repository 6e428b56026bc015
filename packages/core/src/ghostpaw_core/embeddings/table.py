"""A table of vectors, derived from the text of another table's records."""

from __future__ import annotations

import math
import sqlite3
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.embeddings.rows import CHUNK, VectorRows
from ghostpaw_core.storage import among, atomic, json_list, rows, uncounted_changes

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.index import VectorIndex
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
        done = after = 0
        while texts := self.backlog(db, embedder, after=after, limit=CHUNK):
            vectors = dict(zip(texts, self.embed(embedder, list(texts.values())), strict=True))
            with uncounted_changes(db), atomic(db):
                self.save(db, embedder, vectors)
            done, after = done + len(texts), max(texts)
            if progress:
                progress(len(texts))
        return done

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

        found = rows(
            db,
            f"SELECT r.id, r.{self.column}, v.vector, v.tokens FROM {self.records} AS r"
            f" LEFT JOIN {self.name} AS v ON v.record_id = r.id AND v.embedder = ?"
            f" WHERE r.id {among()}",
            (embedder.name, json_list(ids)),
        )
        stored = {row[0]: PackedEmbedding(*row[1:]) for row in found if row[2] is not None}
        missing = {row[0]: row[1] for row in found if row[2] is None}
        return stored | embed_backlog(self, db, embedder, missing, seconds)
