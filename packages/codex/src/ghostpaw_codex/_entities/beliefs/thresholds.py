"""What counts as near, for each kind of model. `benchmarks/` measures the outcome."""

from typing import NamedTuple

from ghostpaw_core.embeddings import Embedder


class Thresholds(NamedTuple):
    # The cosine from which two claims are related.
    related: float
    # What a model adds to the cosines of unrelated texts, which search takes off again.
    baseline: float


_ENGLISH = Thresholds(related=0.45, baseline=0)
_MULTILINGUAL = Thresholds(related=0.42, baseline=0.1)


def thresholds_of(embedder: Embedder) -> Thresholds:
    if embedder.multilingual:
        return _MULTILINGUAL
    return _ENGLISH
