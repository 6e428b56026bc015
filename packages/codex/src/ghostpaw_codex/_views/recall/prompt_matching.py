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

from ghostpaw_codex._entities.beliefs.id_arrays import ids_where, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._views.recall.lookups import (
    embed_in_background,
    match_claims_and_cues,
    raise_cosines_by_cues,
)
from ghostpaw_codex._views.recall.passages import PromptPassage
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


class PromptMatch(NamedTuple):
    """A belief's `score` for the passage that it is nearest to. It must reach `threshold`."""

    id: int
    score: float
    threshold: float
    cosine: float
    shared_words: tuple[str, ...]
    passage: str

    @property
    def is_relevant(self) -> bool:
        return self.score >= self.threshold

    @property
    def explanation(self) -> str:
        words = (
            f"shares {', '.join(self.shared_words)}"
            if self.shared_words
            else "shares no topic word"
        )
        return (
            f"{'bears on it' if self.is_relevant else 'too far'}: scores {self.score:.2f}, needs "
            f"{self.threshold:.2f}; {words}; "
            f"cosine {self.cosine:.2f} with {clip(self.passage, 40)!r}"
        )


def match_prompt(
    db: sqlite3.Connection, passages: Sequence[PromptPassage], limit: int
) -> list[PromptMatch]:
    """The few active beliefs of the current project that are nearest, best first."""
    embedder = get_embedder()
    embedded = embed_in_background(embedder, [passage.text for passage in passages])
    index = VECTORS.index(db, embedder)
    params = {"scope": scope.for_reading(db, None)}
    wanted = ~index.mask(ids_where(db, "ended_at IS NOT NULL", params))
    if params["scope"]:
        wanted &= ~index.mask(
            ids_where(db, f"ended_at IS NULL AND NOT {scope.visible_sql()}", params)
        )
    has_cues = bool(scalar(db, "SELECT 1 FROM codex_cues LIMIT 1"))
    holds = {
        match: wanted & index.mask(match_claims_and_cues(db, match, has_cues))
        for match in {term.fts_query for passage in passages for term in passage.terms}
    }
    count, baseline = int(wanted.sum()), thresholds_of(embedder).baseline
    rarity = {
        match: 1 - math.log(max(1, int(held.sum()))) / math.log(count + 20)
        for match, held in holds.items()
    }
    best: dict[int, PromptMatch] = {}
    for passage, embedding in zip(passages, embedded(), strict=True):
        cosines = index.similarities(embedding.vector)
        if has_cues:
            raise_cosines_by_cues(db, embedder, embedding, index, cosines)
        shared = sum(
            np.float32(rarity[term.fts_query]) * holds[term.fts_query] for term in passage.terms
        )
        scores = (
            (cosines - baseline) / (1 - baseline)
            + _PER_SHARED_WORD * np.minimum(shared, _MOST_SHARED_WORDS)
            + _PER_DOUBLING * math.log2(min(len(passage.terms), _MOST_TOPICS))
            - _PASTED_DISCOUNT * passage.is_pasted
        ).astype(np.float32)
        for at in top_positions(scores, wanted, limit).tolist():
            if at not in best or scores[at] > best[at].score:
                words = tuple(term.word for term in passage.terms if holds[term.fts_query][at])
                bar = max(_bar(count), float(scores[wanted].max()) - _BEHIND_THE_BEST)
                best[at] = PromptMatch(
                    int(index.ids[at]), float(scores[at]), bar, cosines[at], words, passage.text
                )
    return sorted(best.values(), key=lambda one: (not one.is_relevant, -one.score))[:limit]


def _bar(count: int) -> float:
    """The greatest of n random draws grows as the root of 2 ln n."""
    return _BAR + _PER_CHANCE * max(0, math.sqrt(2 * math.log(count + 1)) - 3)
