"""The stored form of vectors: a byte a dimension for a text, and a bit a dimension for a token."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_core.embeddings.builtin import unit_vectors
from ghostpaw_core.embeddings.interface import Embedding, Floats

_INT8_MAX = 127


class PackedEmbedding(NamedTuple):
    """A text with its vectors, ready to be stored."""

    text: str
    vector: bytes
    tokens: bytes


def pack(text: str, embedding: Embedding, *, with_tokens: bool) -> PackedEmbedding:
    """Quantise an embedding. Its cosines change by less than 0.01."""
    peak = float(np.abs(embedding.vector).max()) or 1.0
    vector = np.rint(embedding.vector * (_INT8_MAX / peak)).astype(np.int8)
    tokens = b""
    if with_tokens:
        tokens = np.packbits(embedding.tokens > 0, axis=1).tobytes()
    return PackedEmbedding(text, vector.tobytes(), tokens)


def unpack_vectors(vectors: Sequence[bytes], dimensions: int) -> Floats:
    """Turn stored text vectors into a matrix with a unit row for each."""
    quantised = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, dimensions)
    return unit_vectors(quantised.astype(np.float32))


def best_token_matches(tokens: Floats, texts: Sequence[PackedEmbedding]) -> Floats:
    """Give the cosine of each token vector (rows) with its nearest token in each text (columns)."""
    token_count, dimensions = tokens.shape
    bytes_per_token = math.ceil(dimensions / 8)
    text_lengths = np.array([len(text.tokens) // bytes_per_token for text in texts])
    best = np.zeros((token_count, len(texts)), np.float32)
    if not token_count or not text_lengths.any():
        return best

    # One row of zeros and ones for each token of all the texts, one text after another.
    packed = np.frombuffer(b"".join(text.tokens for text in texts), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, bytes_per_token), axis=1, count=dimensions)
    # Each bit stands for the sign 2 * bit - 1. Unlike @, vecdot starts no thread pool.
    dots = 2 * np.vecdot(bits.astype(np.float32)[:, None], tokens) - tokens.sum(axis=1)

    has_tokens = text_lengths > 0
    text_starts = np.cumsum(text_lengths) - text_lengths
    best_dots = np.maximum.reduceat(dots, text_starts[has_tokens]).T
    # A vector of signs has length sqrt(dimensions), and sqrt(2 / pi) of the true cosines.
    best[:, has_tokens] = best_dots / np.sqrt(dimensions * 2 / np.pi)
    return best
