"""What every embedder offers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float32]"


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """One text as vectors of unit length, so that a dot product is a cosine.

    `vector` stands for the whole text, and is all zeros if the text has no words. `tokens` has a
    row for each word piece that a model read, and `words` names the word each row is part of.
    """

    vector: Floats
    tokens: Floats
    words: tuple[str, ...] = ()


class Embedder(Protocol):
    """Turns texts into vectors. Only vectors from embedders of the same `name` can be compared."""

    name: str
    dimensions: int
    semantic: bool
    """Whether texts are near by meaning, and not merely by spelling."""

    @property
    def multilingual(self) -> bool:
        """Whether the model reads every script. Such a model also puts unrelated texts nearer."""
        ...

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed each text, in order. A model's vectors vary a little with the rest of the batch."""
        ...
