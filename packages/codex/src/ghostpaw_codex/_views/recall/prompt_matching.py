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

from ghostpaw_codex._entities.beliefs.id_arrays import Mask, ids_where, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._views.recall.lookups import (
    embed_in_background,
    has_any_cues,
    match_claims_and_cues,
    raise_cosines_by_cues,
)
from ghostpaw_codex._views.recall.passages import PromptPassage
from ghostpaw_core.embeddings import get_embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.projects import scope
from ghostpaw_core.text import clip

_BASE_THRESHOLD = 0.43
_THRESHOLD_GROWTH = 0.04
_BONUS_PER_SHARED_WORD = 0.1
_MOST_SHARED_WORDS = 3
# The more topics a passage has, the less near it can be to a belief about one of them.
_BONUS_PER_DOUBLING_OF_TOPICS = 0.06
_MOST_TOPICS = 8
# Pasted error output is near any belief about errors.
_PASTED_DISCOUNT = 0.1
# A belief further behind the passage's best than this is noise.
_MOST_BEHIND_BEST = 0.25
# Added to the number of beliefs, so that a word which a few of them share is rare in a tiny memory.
_RARITY_PADDING = 20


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
        verdict = "too far"
        if self.is_relevant:
            verdict = "bears on it"
        words = "no topic word"
        if self.shared_words:
            words = ", ".join(self.shared_words)
        return (
            f"{verdict}: scores {self.score:.2f}, needs {self.threshold:.2f}; shares {words}; "
            f"cosine {self.cosine:.2f} with {clip(self.passage, 40)!r}"
        )


def match_prompt(
    db: sqlite3.Connection, passages: Sequence[PromptPassage], limit: int
) -> list[PromptMatch]:
    """The few active beliefs of the current project that are nearest, best first."""
    embedder = get_embedder()
    wait_for_embeddings = embed_in_background(embedder, [passage.text for passage in passages])
    index = VECTORS.index(db, embedder)
    visible = _visible_mask(db, index)
    belief_count = int(visible.sum())
    has_cues = has_any_cues(db)
    queries = {term.fts_query for passage in passages for term in passage.terms}
    holders = {
        query: visible & index.mask(match_claims_and_cues(db, query, has_cues)) for query in queries
    }
    rarities = {query: _rarity(mask, belief_count) for query, mask in holders.items()}
    baseline = thresholds_of(embedder).baseline

    best: dict[int, PromptMatch] = {}
    for passage, embedding in zip(passages, wait_for_embeddings(), strict=True):
        cosines = index.similarities(embedding.vector)
        if has_cues:
            raise_cosines_by_cues(db, embedder, embedding, index, cosines)
        nearness = (cosines - baseline) / (1 - baseline)
        scores = _score_passage(passage, nearness, holders, rarities)
        for position in top_positions(scores, visible, limit).tolist():
            if position in best and scores[position] <= best[position].score:
                continue
            words = [term.word for term in passage.terms if holders[term.fts_query][position]]
            best[position] = PromptMatch(
                id=int(index.ids[position]),
                score=float(scores[position]),
                threshold=_threshold(belief_count, float(scores[visible].max())),
                cosine=cosines[position],
                shared_words=tuple(words),
                passage=passage.text,
            )
    return sorted(best.values(), key=lambda match: (not match.is_relevant, -match.score))[:limit]


def _visible_mask(db: sqlite3.Connection, index: VectorIndex) -> Mask:
    """The active beliefs that the current project sees."""
    params = {"scope": scope.resolve_for_reading(db, None)}
    visible = ~index.mask(ids_where(db, "ended_at IS NOT NULL", params))
    if params["scope"]:
        hidden_ids = ids_where(db, f"ended_at IS NULL AND NOT {scope.visible_sql()}", params)
        visible &= ~index.mask(hidden_ids)
    return visible


def _rarity(holders: Mask, belief_count: int) -> float:
    """1 for a word that one belief has, and toward 0 for one that all have."""
    holder_count = max(1, int(holders.sum()))
    return 1 - math.log(holder_count) / math.log(belief_count + _RARITY_PADDING)


def _score_passage(
    passage: PromptPassage, nearness: Floats, holders: dict[str, Mask], rarities: dict[str, float]
) -> Floats:
    """Each belief's score. `holders` and `rarities` are by a term's FTS5 query."""
    queries = [term.fts_query for term in passage.terms]
    shared_words = sum(np.float32(rarities[query]) * holders[query] for query in queries)
    scores: Floats = nearness + _BONUS_PER_SHARED_WORD * np.minimum(
        shared_words, _MOST_SHARED_WORDS
    )
    scores += _BONUS_PER_DOUBLING_OF_TOPICS * math.log2(min(len(queries), _MOST_TOPICS))
    if passage.is_pasted:
        scores -= _PASTED_DISCOUNT
    return scores.astype(np.float32)


def _threshold(belief_count: int, best_score: float) -> float:
    # A larger memory has closer chance matches, so the threshold rises with sqrt(2 ln n), from
    # about 90 beliefs on.
    growth = max(0, math.sqrt(2 * math.log(belief_count + 1)) - 3)
    return max(_BASE_THRESHOLD + _THRESHOLD_GROWTH * growth, best_score - _MOST_BEHIND_BEST)
