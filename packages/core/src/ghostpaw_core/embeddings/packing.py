"""The stored form of vectors: a byte a dimension for a text, and a bit a dimension for a token."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.builtin import unit_vectors
from ghostpaw_core.embeddings.interface import Embedding, Floats


class PackedEmbedding(NamedTuple):
    """A text with its vectors, ready to be stored."""

    text: str
    vector: bytes
    tokens: bytes


def pack(text: str, embedding: Embedding, *, with_tokens: bool) -> PackedEmbedding:
    """Quantise an embedding. Its cosines change by less than 0.01."""
    peak = float(np.abs(embedding.vector).max()) or 1.0
    vector = np.rint(embedding.vector * (127 / peak)).astype(np.int8)
    tokens = np.packbits(embedding.tokens > 0, axis=1).tobytes() if with_tokens else b""
    return PackedEmbedding(text, vector.tobytes(), tokens)


def unpack_vectors(vectors: Sequence[bytes], dimensions: int) -> Floats:
    """Turn stored text vectors into a matrix with a unit row for each."""
    quantised = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, dimensions)
    return unit_vectors(quantised.astype(np.float32))


def best_token_matches(tokens: Floats, texts: Sequence[PackedEmbedding]) -> Floats:
    """Give the cosine of each token vector (rows) with its nearest token in each text (columns)."""
    count, dimensions = tokens.shape
    width = -(-dimensions // 8)
    sizes = np.array([len(text.tokens) // width for text in texts])
    best = np.zeros((count, len(texts)), np.float32)
    if count and sizes.any():
        bits = np.frombuffer(b"".join(text.tokens for text in texts), np.uint8).reshape(-1, width)
        ones = np.unpackbits(bits, axis=1, count=dimensions).astype(np.float32)
        # A dot product with signs, from one with bits. Unlike @, vecdot wakes no thread pool.
        dots = 2 * np.vecdot(ones[:, None], tokens) - tokens.sum(axis=1)
        starts = (np.cumsum(sizes) - sizes)[sizes > 0]
        # Reducing a vector to its signs scales its cosines by the root of 2 / pi.
        best[:, sizes > 0] = np.maximum.reduceat(dots, starts).T / np.sqrt(dimensions * 2 / np.pi)
    return best
