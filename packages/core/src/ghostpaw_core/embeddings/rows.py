"""The rows of a table of vectors: their definition, and making and saving them."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ghostpaw_core.embeddings.interface import Embedder
from ghostpaw_core.storage import execute_many, rows

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.packing import PackedEmbedding

CHUNK = 256


@dataclass(frozen=True, slots=True)
class VectorRows:
    """The vectors of `records.column`, one per record and embedder, in the table `name`."""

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

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> list[PackedEmbedding]:
        """Embed texts in the form that `save` takes. This is slow: hold no lock meanwhile."""
        from ghostpaw_core.embeddings.packing import pack

        packed: list[PackedEmbedding] = []
        for start in range(0, len(texts), CHUNK):
            chunk = texts[start : start + CHUNK]
            for text, embedding in zip(chunk, embedder.embed(chunk), strict=True):
                packed.append(pack(text, embedding, with_tokens=self.with_tokens))
        return packed

    def save(
        self, db: sqlite3.Connection, embedder: Embedder, vectors: Mapping[int, PackedEmbedding]
    ) -> None:
        """Store vectors by record id, skipping records that were erased or reworded meanwhile."""
        execute_many(
            db,
            f"INSERT OR IGNORE INTO {self.name} (record_id, embedder, stamp, vector, tokens)"
            f" SELECT id, ?, random(), ?, ? FROM {self.records} WHERE id = ? AND {self.column} = ?",
            [(embedder.name, v.vector, v.tokens, key, v.text) for key, v in vectors.items()],
        )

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
