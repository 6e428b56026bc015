"""Which beliefs bear on a prompt.

A search is asked for, and gives its best. Here nobody asked, so a belief needs a good reason: one
passage of the prompt is near it in meaning, and most often also shares a rare word with it.
`benchmarks/prompts.py` measures the outcome.
"""

import math
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_codex._beliefs.id_arrays import ids_where, top
from ghostpaw_codex._beliefs.thresholds import thresholds_of
from ghostpaw_codex._recall.ranking import embed_meanwhile, holders_with_cues, lift_by_cues
from ghostpaw_codex._recall.topics import Passage
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import scalar
from ghostpaw_core.text import clip

_BAR = 0.43
_PER_CHANCE = 0.04
_PER_SHARED_WORD = 0.1
_MOST_SHARED_WORDS = 3
# The more topics a passage has, the less near it can be to a belief about one of them.
_PER_DOUBLING = 0.06
_MOST_TOPICS = 8
# Any failure is near any belief about failures.
_PASTED_DISCOUNT = 0.1
# A belief this far behind the best is noise beside it.
_BEHIND_THE_BEST = 0.25


class Weighed(NamedTuple):
    """A belief's `score` for the passage that it is nearest to. From `bar` on, it bears."""

    id: int
    score: float
    bar: float
    cosine: float
    shared: tuple[str, ...]
    passage: str

    @property
    def bears(self) -> bool:
        return self.score >= self.bar

    @property
    def verdict(self) -> str:
        words = f"shares {', '.join(self.shared)}" if self.shared else "shares no topic word"
        return (
            f"{'bears on it' if self.bears else 'too far'}: scores {self.score:.2f}, needs "
            f"{self.bar:.2f}; {words}; cosine {self.cosine:.2f} with {clip(self.passage, 40)!r}"
        )


def weigh_beliefs(db: sqlite3.Connection, passages: Sequence[Passage], limit: int) -> list[Weighed]:
    """The few active beliefs of the current project that are nearest, best first."""
    embedder = get_embedder()
    embedded = embed_meanwhile(embedder, [passage.text for passage in passages])
    index = VECTORS.index(db, embedder)
    params = {"scope": scope.for_reading(db, None)}
    wanted = ~index.mask(ids_where(db, "ended_at IS NOT NULL", params))
    if params["scope"]:
        wanted &= ~index.mask(
            ids_where(db, f"ended_at IS NULL AND NOT {scope.visible_sql()}", params)
        )
    has_cues = bool(scalar(db, "SELECT 1 FROM codex_cues LIMIT 1"))
    holds = {
        match: wanted & index.mask(holders_with_cues(db, match, has_cues))
        for match in {term.match for passage in passages for term in passage.terms}
    }
    count, baseline = int(wanted.sum()), thresholds_of(embedder).baseline
    rarity = {
        match: 1 - math.log(max(1, int(held.sum()))) / math.log(count + 20)
        for match, held in holds.items()
    }
    best: dict[int, Weighed] = {}
    for passage, embedding in zip(passages, embedded(), strict=True):
        cosines = index.similarities(embedding.vector)
        if has_cues:
            lift_by_cues(db, embedder, embedding, index, cosines)
        shared = sum(np.float32(rarity[term.match]) * holds[term.match] for term in passage.terms)
        scores = (
            (cosines - baseline) / (1 - baseline)
            + _PER_SHARED_WORD * np.minimum(shared, _MOST_SHARED_WORDS)
            + _PER_DOUBLING * math.log2(min(len(passage.terms), _MOST_TOPICS))
            - _PASTED_DISCOUNT * passage.is_pasted
        ).astype(np.float32)
        for at in top(scores, wanted, limit).tolist():
            if at not in best or scores[at] > best[at].score:
                words = tuple(term.word for term in passage.terms if holds[term.match][at])
                bar = max(_bar(count), float(scores[wanted].max()) - _BEHIND_THE_BEST)
                best[at] = Weighed(
                    int(index.ids[at]), float(scores[at]), bar, cosines[at], words, passage.text
                )
    return sorted(best.values(), key=lambda one: (not one.bears, -one.score))[:limit]


def _bar(count: int) -> float:
    """The greatest of n random draws grows as the root of 2 ln n."""
    return _BAR + _PER_CHANCE * max(0, math.sqrt(2 * math.log(count + 1)) - 3)
