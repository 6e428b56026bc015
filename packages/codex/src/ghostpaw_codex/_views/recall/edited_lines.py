"""Finding an imported line by the words that its file has now, which no stored index knows."""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from functools import cached_property

import numpy as np

from ghostpaw_codex._entities.beliefs.id_arrays import Ids
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._schema.claim_context import drop_outer_context
from ghostpaw_core.embeddings import Embedder, Embedding
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, unpack_vectors
from ghostpaw_core.storage import extra_terms, fetch_rows, in_json_list, json_list
from ghostpaw_core.storage.fulltext import TOKENIZER

# They are embedded for each question. Any others are found by their words alone.
_MOST_EMBEDDED = 20


class EditedLines:
    """A line's present wording is one more text of its belief, as a cue is."""

    def __init__(
        self, db: sqlite3.Connection, embedder: Embedder, claims: Mapping[int, str]
    ) -> None:
        self._db = db
        self._embedder = embedder
        self._claims = claims

    def match(self, fts_queries: Iterable[str]) -> dict[str, Ids]:
        """By query, the ids of the beliefs whose present wording matches it."""
        if not self._claims:
            return dict.fromkeys(fts_queries, np.empty(0, np.int64))
        rows = [(key, claim, extra_terms(claim)) for key, claim in self._claims.items()]
        matches = {}
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute(
                f'CREATE VIRTUAL TABLE t USING fts5(claim, terms, tokenize="{TOKENIZER}")'
            )
            index.executemany("INSERT INTO t (rowid, claim, terms) VALUES (?, ?, ?)", rows)
            for query in fts_queries:
                found = index.execute("SELECT rowid FROM t WHERE t MATCH ?", (query,))
                matches[query] = np.array([belief_id for (belief_id,) in found], np.int64)
        return matches

    @cached_property
    def embeddings(self) -> dict[int, PackedEmbedding]:
        """By id, for the lines that their stored vectors no longer stand for."""
        if not self._claims:
            return {}
        sql = f"SELECT id, claim FROM codex_beliefs WHERE id {in_json_list()} ORDER BY id"
        ids = [
            belief_id
            for belief_id, stored_claim in fetch_rows(self._db, sql, (json_list(self._claims),))
            if drop_outer_context(stored_claim) != drop_outer_context(self._claims[belief_id])
        ][:_MOST_EMBEDDED]
        texts = [self._claims[belief_id] for belief_id in ids]
        return dict(zip(ids, VECTORS.embed(self._embedder, texts), strict=True))

    def raise_cosines(self, text: Embedding, index: VectorIndex, cosines: Floats) -> None:
        """Where a present wording is nearer to the text than the claim, put that in `cosines`."""
        if not self.embeddings:
            return
        packed_vectors = [embedding.vector for embedding in self.embeddings.values()]
        vectors = unpack_vectors(packed_vectors, self._embedder.dimensions)
        positions = index.positions(np.array(list(self.embeddings), np.int64))
        is_indexed = positions >= 0
        np.maximum.at(cosines, positions[is_indexed], np.vecdot(vectors[is_indexed], text.vector))
