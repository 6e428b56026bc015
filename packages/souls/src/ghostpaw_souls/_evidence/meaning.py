"""Observations and principles as vectors, and the cosines that count as near for each embedder."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings import Embedder, Embedding, get_embedder
from ghostpaw_core.embeddings.builtin import hash_words, unit
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import unpack_vectors
from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.words import words
from ghostpaw_souls._evidence.clustering import Bars, Group, cluster
from ghostpaw_souls._evidence.shards import Sighting
from ghostpaw_souls._schema import SHARD_VECTORS

# A model finds any two scraps alike ("ok", "asdf"), so spelling decides among texts this short.
_WORDS_IN_A_THOUGHT = 4


class Calibration(NamedTuple):
    """`related` texts are about the same thing, and `alike` ones say much the same about it."""

    themes: Bars
    related: float
    alike: float


_MODEL = Calibration(Bars(link=0.07, agreement=0.33), related=0.4, alike=0.55)
_BUILTIN = Calibration(Bars(link=0.03, agreement=0.22), related=0.25, alike=0.4)


class Clusters(NamedTuple):
    """Shards, a row of `vectors` for each, and groups of their positions."""

    shards: Sequence[Sighting]
    vectors: Floats
    groups: Sequence[Group]

    @property
    def members(self) -> list[list[Sighting]]:
        return [[self.shards[at] for at in group] for group in self.groups]


@dataclass(unsafe_hash=True)
class GistEmbedder:
    """Reads each text twice, whole and as its content words, so subject outweighs phrasing."""

    name: str
    dimensions: int
    semantic: bool
    model: Embedder = field(compare=False)

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        if not self.semantic:
            return self.model.embed(texts)
        contents = [content_words(text) for text in texts]
        both = self.model.embed([*texts, *map(" ".join, contents)])
        return [
            self._blend(text, content, whole.vector + bare.vector)
            for text, content, whole, bare in zip(
                texts, contents, both, both[len(texts) :], strict=False
            )
        ]

    def _blend(self, text: str, content: list[str], meaning: Floats) -> Embedding:
        vector = unit(meaning)
        share = max(len(words(text)), len(content)) / _WORDS_IN_A_THOUGHT
        if share < 1:
            spelling = hash_words(content, self.dimensions)
            vector = unit(share**0.5 * vector + (1 - share) ** 0.5 * spelling)
        return Embedding(vector, np.empty((0, self.dimensions), np.float32))

    @property
    def calibration(self) -> Calibration:
        return _MODEL if self.semantic else _BUILTIN


def gist_embedder() -> GistEmbedder:
    """The embedder that shards' stored vectors come from. It never downloads."""
    model = get_embedder()
    return GistEmbedder(f"{model.name}+gist", model.dimensions, model.semantic, model)


@lru_cache(maxsize=64)
def text_vectors(embedder: GistEmbedder, texts: tuple[str, ...]) -> Floats:
    """A row for each text. Principles and essences seldom change, so these are remembered."""
    vectors = [embedding.vector for embedding in embedder.embed(texts)]
    return np.array(vectors, np.float32).reshape(len(texts), embedder.dimensions)


def shard_vectors(db: sqlite3.Connection, embedder: GistEmbedder, ids: Sequence[int]) -> Floats:
    """A row for each shard, embedding any that has no vector yet. A just erased one is zeros."""
    stored, erased = SHARD_VECTORS.load(db, embedder, ids), bytes(embedder.dimensions)
    packed = [stored[each].vector if each in stored else erased for each in ids]
    return unpack_vectors(packed, embedder.dimensions)


def cluster_shards(
    db: sqlite3.Connection, embedder: GistEmbedder, shards: Sequence[Sighting]
) -> Clusters:
    """Group shards by meaning. A text counts once, or its repeats would pass for a whole theme."""
    vectors = shard_vectors(db, embedder, [shard.id for shard in shards])
    positions = defaultdict[str, Group](list)
    for at, shard in enumerate(shards):
        positions[shard.content].append(at)
    repeats = list(positions.values())
    distinct = cluster(vectors[[same[0] for same in repeats]], embedder.calibration.themes)
    groups = [[at for each in group for at in repeats[each]] for group in distinct]
    return Clusters(shards, vectors, groups)
