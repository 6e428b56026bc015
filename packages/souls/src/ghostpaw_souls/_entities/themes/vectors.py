"""Observations and principles as vectors, and the cosines that count as near for each embedder."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings import Embedder, Embedding, get_embedder
from ghostpaw_core.embeddings.builtin import hash_words, unit_vectors
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import unpack_vectors
from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.text.words import words
from ghostpaw_souls._entities.souls.essence import word_stems
from ghostpaw_souls._entities.themes.clustering import (
    Positions,
    TextVectors,
    Thresholds,
    cluster_texts,
)
from ghostpaw_souls._entities.themes.pending_shards import PendingShard
from ghostpaw_souls._schema import SHARD_VECTORS

# A model finds any two scraps alike ("ok", "asdf"), so spelling decides among texts this short.
_WORDS_IN_A_THOUGHT = 4
# What the vectors of these words share is what any lone word's has, and is no meaning.
_EMPTY_WORDS = "thing make take give work person time place way use good new"
_WORDS_READ_ALONE = 24
_WEIGHT_OF_LONE_WORDS = 0.5


class Calibration(NamedTuple):
    """The least cosine at which two texts have the `same_subject`, or make the `same_statement`.

    A change of identity is about a theme if it reaches `change_to_theme` with the theme's centre.
    """

    clustering: Thresholds
    change_to_theme: float
    same_subject: float
    same_statement: float


_MODEL = Calibration(
    Thresholds(0.035, pair=0.44, member=0.3, same=0.4),
    change_to_theme=0.34,
    same_subject=0.45,
    same_statement=0.55,
)
_BUILTIN = Calibration(
    Thresholds(0.03, pair=0.25, member=0.22, same=0.5),
    change_to_theme=0.2,
    same_subject=0.25,
    same_statement=0.4,
)


@dataclass(unsafe_hash=True)
class SubjectEmbedder:
    """Reads a text whole, as its content words, and word by word, so subject outweighs phrasing."""

    name: str
    dimensions: int
    semantic: bool
    model: Embedder = field(compare=False)

    @property
    def multilingual(self) -> bool:
        return self.model.multilingual

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        if not self.semantic:
            return self.model.embed(texts)
        contents = [content_words(text) for text in texts]
        both = _rows(self.model, [*texts, *map(" ".join, contents)])
        phrased = unit_vectors(both[: len(texts)] + both[len(texts) :])
        meanings = unit_vectors(phrased + _WEIGHT_OF_LONE_WORDS * self._word_by_word(contents))
        return list(map(self._blend, texts, contents, meanings))

    @property
    def calibration(self) -> Calibration:
        return _MODEL if self.semantic else _BUILTIN

    def _word_by_word(self, contents: list[list[str]]) -> Floats:
        read = [content[:_WORDS_READ_ALONE] for content in contents]
        row_of = {word: at for at, word in enumerate(sorted(set().union(*read)))}
        alone, sums = _rows(self.model, list(row_of)), np.zeros((len(read), self.dimensions), "f")
        for total, content in zip(sums, read, strict=True):
            total += alone[[row_of[word] for word in content]].sum(axis=0)
        common = _common_to_words(self)
        return unit_vectors(sums - np.outer(sums @ common, common))

    def _blend(self, text: str, content: list[str], vector: Floats) -> Embedding:
        share = max(len(words(text)), len(content)) / _WORDS_IN_A_THOUGHT
        if share < 1:
            spelling = hash_words(content, self.dimensions)
            vector = unit_vectors(share**0.5 * vector + (1 - share) ** 0.5 * spelling)
        return Embedding(vector, np.empty((0, self.dimensions), np.float32))


def get_subject_embedder() -> SubjectEmbedder:
    """The embedder that shards' stored vectors come from. It never downloads."""
    model = get_embedder()
    return SubjectEmbedder(f"{model.name}+gist2", model.dimensions, model.semantic, model)


@lru_cache(maxsize=64)
def text_vectors(embedder: SubjectEmbedder, texts: tuple[str, ...]) -> Floats:
    """A row for each text. Principles and essences seldom change, so these are remembered."""
    return _rows(embedder, texts)


def shard_vectors(db: sqlite3.Connection, embedder: SubjectEmbedder, ids: Sequence[int]) -> Floats:
    """A row for each shard, embedding any that has no vector yet. A just erased one is zeros."""
    stored, erased = SHARD_VECTORS.load(db, embedder, ids), bytes(embedder.dimensions)
    packed = [stored[each].vector if each in stored else erased for each in ids]
    return unpack_vectors(packed, embedder.dimensions)


def centroid(vectors: Floats) -> Floats:
    return unit_vectors(vectors.sum(axis=0))


def cluster_shards(
    db: sqlite3.Connection, embedder: SubjectEmbedder, shards: Sequence[PendingShard]
) -> list[list[int]]:
    """Shards' ids by theme. A text counts once, or its repeats would pass for a whole theme."""
    ids_of = defaultdict[str, Positions](list)
    for shard in shards:
        ids_of[shard.content].append(shard.id)
    repeats = list(ids_of.values())
    meanings = shard_vectors(db, embedder, [same[0] for same in repeats])
    # Where spelling is all that can be compared, a word in common is not to be discounted.
    stems = [_latin_stems(text) if embedder.semantic else frozenset() for text in ids_of]
    groups = cluster_texts(TextVectors(meanings, _wordings(stems)), embedder.calibration.clustering)
    return [sorted(each for at in group for each in repeats[at]) for group in groups]


def _rows(embedder: Embedder, texts: Sequence[str]) -> Floats:
    vectors = [embedding.vector for embedding in embedder.embed(texts)]
    return np.array(vectors, np.float32).reshape(len(texts), embedder.dimensions)


@lru_cache(maxsize=4)
def _common_to_words(embedder: SubjectEmbedder) -> Floats:
    return unit_vectors(_rows(embedder.model, _EMPTY_WORDS.split()).sum(axis=0))


@lru_cache(maxsize=4_096)
def _latin_stems(text: str) -> frozenset[str]:
    return frozenset(filter(str.isascii, word_stems(text)))


def _wordings(stems: list[frozenset[str]]) -> Floats:
    """Rows whose dot product is the share of stems that two texts have in common."""
    uses = Counter(stem for each in stems for stem in each)
    column_of = {stem: at for at, stem in enumerate(sorted(s for s in uses if uses[s] > 1))}
    rows = np.zeros((len(stems), len(column_of)), np.float32)
    for row, own in zip(rows, stems, strict=True):
        row[[column_of[stem] for stem in own if stem in column_of]] = max(1, len(own)) ** -0.5
    return rows
