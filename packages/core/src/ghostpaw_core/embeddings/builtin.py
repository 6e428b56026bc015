"""The embedder that needs no download: hashed character n-grams of any script."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from ghostpaw_core.embeddings.interface import Embedding, Floats
from ghostpaw_core.embeddings.spelling import character_grams, content_words


class BuiltinEmbedder:
    """Places texts near each other when their words are spelled alike."""

    name = "builtin-1"
    dimensions = 384
    semantic = False
    multilingual = False

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed each text. There are no token vectors."""
        no_tokens = np.empty((0, self.dimensions), np.float32)
        vectors = [hash_words(content_words(text), self.dimensions) for text in texts]
        return [Embedding(vector, no_tokens) for vector in vectors]


def hash_words(words: Iterable[str], dimensions: int) -> Floats:
    """Sum the n-grams of the distinct words, each hashed to a position and a sign."""
    hashes = np.array([code for word in set(words) for code in _gram_hashes(word)], np.int64)
    # A hash's lowest bit gives the sign, and the other bits the position.
    signs = (hashes & 1) * 2 - 1
    positions = (hashes >> 1) % dimensions
    sums = np.bincount(positions, weights=signs, minlength=dimensions)
    return unit_vectors(sums.astype(np.float32))


def unit_vectors(vectors: Floats) -> Floats:
    """Scale a vector, or each row of a matrix, to length one. Zeros stay zeros."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-9))
    return scaled


@lru_cache(maxsize=20_000)
def _gram_hashes(word: str) -> tuple[int, ...]:
    return tuple(crc32(gram.encode()) for gram in character_grams(word))
