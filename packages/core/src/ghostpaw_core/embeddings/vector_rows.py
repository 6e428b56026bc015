"""The SQL side of a table of vectors: its definition, its backlog, and saving to it."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from ghostpaw_core.storage import execute_many, fetch_rows

if TYPE_CHECKING:
    from ghostpaw_core.embeddings.interface import Embedder
    from ghostpaw_core.embeddings.packing import PackedEmbedding

TEXTS_PER_CHUNK = 256


class VectorRows:
    """The vectors of `records.column`, one per record and embedder, in the table `name`."""

    def __init__(
        self,
        name: str,
        records: str,
        column: str,
        *,
        with_tokens: bool = False,
        embedded_part: Callable[[str], str] = str,
    ) -> None:
        self.name = name
        self.records = records
        self.column = column
        self.with_tokens = with_tokens
        # The part of a text that its vector stands for. By default, all of it.
        self.embedded_part = embedded_part

    @property
    def ddl(self) -> str:
        """The table and its triggers, for a migration."""
        name = self.name
        records = self.records
        column = self.column
        drop = f"BEGIN DELETE FROM {name} WHERE record_id = old.id; END"
        # After a deletion, the first row's new stamp tells every process to reload its cache.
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
        for start in range(0, len(texts), TEXTS_PER_CHUNK):
            chunk = texts[start : start + TEXTS_PER_CHUNK]
            embeddings = embedder.embed([self.embedded_part(text) for text in chunk])
            for text, embedding in zip(chunk, embeddings, strict=True):
                packed.append(pack(text, embedding, with_tokens=self.with_tokens))
        return packed

    def save(
        self, db: sqlite3.Connection, embedder: Embedder, vectors: Mapping[int, PackedEmbedding]
    ) -> None:
        """Store vectors by record id, skipping records that were erased or reworded meanwhile."""
        sql = (
            f"INSERT OR IGNORE INTO {self.name} (record_id, embedder, stamp, vector, tokens)"
            f" SELECT id, ?, random(), ?, ? FROM {self.records} WHERE id = ? AND {self.column} = ?"
        )
        params = [
            (embedder.name, packed.vector, packed.tokens, record_id, packed.text)
            for record_id, packed in vectors.items()
        ]
        execute_many(db, sql, params)

    def backlog(
        self, db: sqlite3.Connection, embedder: Embedder, *, after: int = 0, limit: int = -1
    ) -> dict[int, str]:
        """Give the texts that have no vector from this embedder, by rising record id."""
        sql = (
            f"SELECT id, {self.column} FROM {self.records} AS r WHERE id > ? AND NOT EXISTS"
            f" (SELECT 1 FROM {self.name} WHERE record_id = r.id AND embedder = ?)"
            " ORDER BY id LIMIT ?"
        )
        records = fetch_rows(db, sql, (after, embedder.name, limit))
        return {record["id"]: record[self.column] for record in records}
