"""A table of vectors, derived from the text of another table's records."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.storage import among, atomic, execute_many, json_list, rows

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.index import VectorIndex
    from ghostpaw_core.embeddings.packing import Packed

CHUNK = 256


@dataclass(frozen=True, slots=True)
class VectorTable:
    """The vectors of `records.column`, one per record and embedder, in the table `name`.

    Put `ddl` in a migration, call `embed` before a write's transaction and `save` inside
    it, and read through `index`. Triggers drop a vector when its text is changed or deleted.
    """

    name: str
    records: str
    column: str
    with_tokens: bool = False

    @property
    def ddl(self) -> str:
        """The table and its triggers, for a migration."""
        name, records, column = self.name, self.records, self.column
        drop = f"BEGIN DELETE FROM {name} WHERE record_id = old.id; END"
        # A new stamp on the first row tells every process's index to start over.
        return f"""
            CREATE TABLE {name} (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                record_id INTEGER NOT NULL REFERENCES {records} (id),
                embedder TEXT NOT NULL,
                stamp INTEGER NOT NULL,
                vector BLOB NOT NULL,
                tokens BLOB NOT NULL,
                UNIQUE (record_id, embedder)
            );
            CREATE INDEX {name}_by_embedder ON {name} (embedder);
            CREATE TRIGGER {name}_record_deleted BEFORE DELETE ON {records} {drop};
            CREATE TRIGGER {name}_record_changed AFTER UPDATE OF {column} ON {records}
                WHEN old.{column} IS NOT new.{column} {drop};
            CREATE TRIGGER {name}_deleted AFTER DELETE ON {name} BEGIN
                UPDATE {name} SET stamp = random()
                WHERE id = (SELECT min(id) FROM {name} WHERE embedder = old.embedder);
            END;
        """

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> list[Packed]:
        """Embed texts in the form that `save` takes. This is slow: hold no lock meanwhile."""
        from ghostpaw_core.embeddings.packing import pack

        packed: list[Packed] = []
        for start in range(0, len(texts), CHUNK):
            chunk = texts[start : start + CHUNK]
            for text, embedding in zip(chunk, embedder.embed(chunk), strict=True):
                packed.append(pack(text, embedding, with_tokens=self.with_tokens))
        return packed

    def save(
        self, db: sqlite3.Connection, embedder: Embedder, vectors: Mapping[int, Packed]
    ) -> None:
        """Store vectors by record id, skipping records that were erased or reworded meanwhile."""
        execute_many(
            db,
            f"INSERT OR IGNORE INTO {self.name} (record_id, embedder, stamp, vector, tokens)"
            f" SELECT id, ?, random(), ?, ? FROM {self.records} WHERE id = ? AND {self.column} = ?",
            [(embedder.name, v.vector, v.tokens, key, v.text) for key, v in vectors.items()],
        )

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
            with atomic(db):
                self.save(db, embedder, vectors)
            done, after = done + len(texts), max(texts)
            if progress:
                progress(len(texts))
        return done

    def backlog(
        self, db: sqlite3.Connection, embedder: Embedder, *, after: int = 0, limit: int = -1
    ) -> dict[int, str]:
        """Give the texts that have no vector from this embedder, by rising record id."""
        sql = (
            f"SELECT id, {self.column} FROM {self.records} AS r WHERE id > ? AND NOT EXISTS"
            f" (SELECT 1 FROM {self.name} WHERE record_id = r.id AND embedder = ?)"
            " ORDER BY id LIMIT ?"
        )
        return {row[0]: row[1] for row in rows(db, sql, (after, embedder.name, limit))}

    def load(
        self, db: sqlite3.Connection, embedder: Embedder, ids: Iterable[int]
    ) -> dict[int, Packed]:
        """Give the vectors of a few records, embedding any that are still in the backlog."""
        from ghostpaw_core.embeddings.index import embed_backlog
        from ghostpaw_core.embeddings.packing import Packed

        found = rows(
            db,
            f"SELECT r.id, r.{self.column}, v.vector, v.tokens FROM {self.records} AS r"
            f" LEFT JOIN {self.name} AS v ON v.record_id = r.id AND v.embedder = ?"
            f" WHERE r.id {among()}",
            (embedder.name, json_list(ids)),
        )
        stored = {row[0]: Packed(*row[1:]) for row in found if row[2] is not None}
        missing = {row[0]: row[1] for row in found if row[2] is None}
        return stored | embed_backlog(self, db, embedder, missing)
