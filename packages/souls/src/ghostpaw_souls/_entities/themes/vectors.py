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
from ghostpaw_souls._entities.themes.clustering import TextVectors, Thresholds, cluster_texts
from ghostpaw_souls._entities.themes.pending_shards import PendingShard
from ghostpaw_souls._schema import SHARD_VECTORS

# A model finds any two scraps alike ("ok", "asdf"), so spelling counts too below this many words.
_MIN_WORDS_FOR_MEANING = 4
# These words mean little, so their mean vector is what the model gives to any single word.
_GENERIC_WORDS = "thing make take give work person time place way use good new"
_MAX_SINGLE_WORDS = 24
_SINGLE_WORDS_WEIGHT = 0.5


class Calibration(NamedTuple):
    """The least cosine at which two texts have the `same_subject`, or make the `same_statement`.

    A change of identity is about a theme if it reaches `change_to_theme` with the theme's centre.
    """

    clustering: Thresholds
    change_to_theme: float
    same_subject: float
    same_statement: float


_MODEL_CALIBRATION = Calibration(
    Thresholds(0.035, pair=0.44, member=0.3, same=0.4),
    change_to_theme=0.34,
    same_subject=0.45,
    same_statement=0.55,
)
_BUILTIN_CALIBRATION = Calibration(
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
        word_lists = [content_words(text) for text in texts]
        content_texts = [" ".join(word_list) for word_list in word_lists]
        # One call embeds both the whole texts and their content words.
        vectors = _embed_as_matrix(self.model, [*texts, *content_texts])
        phrase_vectors = unit_vectors(vectors[: len(texts)] + vectors[len(texts) :])
        word_vectors = self._embed_word_by_word(word_lists)
        meanings = unit_vectors(phrase_vectors + _SINGLE_WORDS_WEIGHT * word_vectors)
        return list(map(self._blend_in_spelling, texts, word_lists, meanings))

    @property
    def calibration(self) -> Calibration:
        if self.semantic:
            return _MODEL_CALIBRATION
        return _BUILTIN_CALIBRATION

    def _embed_word_by_word(self, word_lists: list[list[str]]) -> Floats:
        """For each list, the sum of its words' own vectors, less what all single words share."""
        word_lists = [word_list[:_MAX_SINGLE_WORDS] for word_list in word_lists]
        vocabulary = sorted({word for word_list in word_lists for word in word_list})
        row_of = {word: row for row, word in enumerate(vocabulary)}
        word_vectors = _embed_as_matrix(self.model, vocabulary)
        sums = np.zeros((len(word_lists), self.dimensions), np.float32)
        for total, word_list in zip(sums, word_lists, strict=True):
            rows = [row_of[word] for word in word_list]
            total += word_vectors[rows].sum(axis=0)
        common = _generic_word_vector(self)
        return unit_vectors(sums - np.outer(sums @ common, common))

    def _blend_in_spelling(self, text: str, word_list: list[str], vector: Floats) -> Embedding:
        """The shorter a text is, the more of its vector comes from its spelling."""
        meaning_share = max(len(words(text)), len(word_list)) / _MIN_WORDS_FOR_MEANING
        if meaning_share < 1:
            spelling = hash_words(word_list, self.dimensions)
            vector = unit_vectors(
                meaning_share**0.5 * vector + (1 - meaning_share) ** 0.5 * spelling
            )
        return Embedding(vector, np.empty((0, self.dimensions), np.float32))


def get_subject_embedder() -> SubjectEmbedder:
    """The embedder that shards' stored vectors come from. It never downloads."""
    model = get_embedder()
    return SubjectEmbedder(f"{model.name}+gist2", model.dimensions, model.semantic, model)


@lru_cache(maxsize=64)
def text_vectors(embedder: SubjectEmbedder, texts: tuple[str, ...]) -> Floats:
    """A row for each text. Principles and essences seldom change, so these are remembered."""
    return _embed_as_matrix(embedder, texts)


def shard_vectors(db: sqlite3.Connection, embedder: SubjectEmbedder, ids: Sequence[int]) -> Floats:
    """A row for each shard, embedding any that has no vector yet. An erased shard gets zeros."""
    embeddings = SHARD_VECTORS.load(db, embedder, ids)
    packed = []
    for shard_id in ids:
        if shard_id in embeddings:
            packed.append(embeddings[shard_id].vector)
        else:
            packed.append(bytes(embedder.dimensions))
    return unpack_vectors(packed, embedder.dimensions)


def centroid(vectors: Floats) -> Floats:
    return unit_vectors(vectors.sum(axis=0))


def cluster_shards(
    db: sqlite3.Connection, embedder: SubjectEmbedder, shards: Sequence[PendingShard]
) -> list[list[int]]:
    """Shards' ids by theme. A text counts once, or its repeats would pass for a whole theme."""
    ids_by_text = defaultdict[str, list[int]](list)
    for shard in shards:
        ids_by_text[shard.content].append(shard.id)
    ids_by_row = list(ids_by_text.values())
    meanings = shard_vectors(db, embedder, [ids[0] for ids in ids_by_row])
    if embedder.semantic:
        stem_sets = [_ascii_stems(text) for text in ids_by_text]
    else:
        # The built-in embedder compares only spelling, so shared words must not be discounted.
        stem_sets = [frozenset() for _ in ids_by_text]
    texts = TextVectors(meanings, _wording_vectors(stem_sets))
    id_groups = []
    for rows in cluster_texts(texts, embedder.calibration.clustering):
        id_groups.append(sorted(shard_id for row in rows for shard_id in ids_by_row[row]))
    return id_groups


def _embed_as_matrix(embedder: Embedder, texts: Sequence[str]) -> Floats:
    vectors = [embedding.vector for embedding in embedder.embed(texts)]
    return np.array(vectors, np.float32).reshape(len(texts), embedder.dimensions)


@lru_cache(maxsize=4)
def _generic_word_vector(embedder: SubjectEmbedder) -> Floats:
    return unit_vectors(_embed_as_matrix(embedder.model, _GENERIC_WORDS.split()).sum(axis=0))


@lru_cache(maxsize=4_096)
def _ascii_stems(text: str) -> frozenset[str]:
    return frozenset(filter(str.isascii, word_stems(text)))


def _wording_vectors(stem_sets: list[frozenset[str]]) -> Floats:
    """Rows whose dot product is the share of stems that two texts have in common."""
    text_counts = Counter(stem for stems in stem_sets for stem in stems)
    # A stem that only one text has adds nothing to any dot product, so it gets no column.
    shared_stems = sorted(stem for stem, count in text_counts.items() if count > 1)
    column_of = {stem: column for column, stem in enumerate(shared_stems)}
    rows = np.zeros((len(stem_sets), len(column_of)), np.float32)
    for row, stems in zip(rows, stem_sets, strict=True):
        columns = [column_of[stem] for stem in stems if stem in column_of]
        row[columns] = max(1, len(stems)) ** -0.5
    return rows
