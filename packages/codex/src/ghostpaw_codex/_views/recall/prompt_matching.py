"""Which beliefs bear on a prompt.

A search is asked for, and gives its best. Here nobody asked, so a belief needs a good reason: one
passage of the prompt is much nearer to it than to routine talk about code, and most often also
shares a rare word with it. `benchmarks/prompts.py` measures the outcome.
"""

import math
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ghostpaw_codex._entities.beliefs.id_arrays import Mask, ids_where, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._entities.pairs.comparison_queue import compare_queued_briefly
from ghostpaw_codex._entities.ties.live_lines import read_visible_lines
from ghostpaw_codex._schema import VECTORS
from ghostpaw_codex._views.recall.edited_lines import EditedLines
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

_BONUS_PER_SHARED_WORD = 0.15
_MOST_SHARED_WORDS = 3
# Pasted error output is near any belief about errors.
_PASTED_DISCOUNT = 0.1
# Somebody chose to remember any other belief, while an import brings every line of its file.
_IMPORTED_DISCOUNT = 0.04

# A larger memory has closer chance matches. Between these sizes, the threshold follows ln n.
_THRESHOLD_BY_BELIEF_COUNT = {1: 0.275, 50: 0.375, 10_000: 0.42}
# Most prompts ask for routine work, and most rules mention it, without bearing on them.
_ROUTINE_REQUEST = "Review the changes in this branch, fix the code and the tests, and commit."
_ROUTINE_WEIGHT = 0.6
# Each further passage is one more chance of a match by accident.
_THRESHOLD_PER_DOUBLING_OF_PASSAGES = 0.07
# A belief further behind the prompt's best than this is noise. A file has many lines on one topic.
_MOST_BEHIND_BEST = 0.15
_MOST_IMPORTED_BEHIND_BEST = 0.07
# As if the memory held this many beliefs more, so that a word can be rare in a tiny one.
_PADDING_BELIEFS = 20
_IS_IMPORTED_SQL = "id IN (SELECT belief_id FROM codex_ties WHERE line IS NOT NULL)"


class Threshold(NamedTuple):
    """The score that a belief needs for one passage, by its parts."""

    base: float
    routine: float
    length: float

    @property
    def explanation(self) -> str:
        return (
            f"bar: {self.base:.2f} for this many beliefs {self.routine:+.2f} for routine talk "
            f"{self.length:+.2f} for the prompt's length"
        )

    @property
    def total(self) -> float:
        return self.base + self.routine + self.length


class PromptMatch(NamedTuple):
    """A belief's `score` for the passage that it is nearest to. It must reach `threshold`."""

    id: int
    score: float
    threshold: Threshold
    cosine: float
    shared_words: tuple[str, ...]
    passage: str
    is_imported: bool
    # How much greater the margin of the prompt's best match is.
    behind_best: float = 0

    @property
    def margin(self) -> float:
        return self.score - self.threshold.total

    @property
    def is_relevant(self) -> bool:
        most_behind = _MOST_IMPORTED_BEHIND_BEST if self.is_imported else _MOST_BEHIND_BEST
        return self.margin >= 0 and self.behind_best <= most_behind

    @property
    def explanation(self) -> str:
        verdict = "too far"
        if self.is_relevant:
            verdict = "bears on it"
        elif self.margin >= 0:
            verdict = f"{self.behind_best:.2f} behind the best"
        words = "no topic word"
        if self.shared_words:
            words = ", ".join(self.shared_words)
        return (
            f"{verdict}: scores {self.score:.2f}, needs {self.threshold.total:.2f}; "
            f"shares {words}; cosine {self.cosine:.2f} with {clip(self.passage, 40)!r}"
        )


def match_prompt(
    db: sqlite3.Connection, passages: Sequence[PromptPassage], limit: int
) -> list[PromptMatch]:
    """The few active beliefs of the current project that are nearest, best first."""
    embedder = get_embedder()
    texts = [passage.text for passage in passages]
    wait_for_embeddings = embed_in_background(embedder, [_ROUTINE_REQUEST, *texts])
    index = VECTORS.index(db, embedder)
    visible = _visible_mask(db, index)
    belief_count = int(visible.sum())
    if not belief_count:
        wait_for_embeddings()
        return []
    has_cues = has_any_cues(db)
    queries = {term.fts_query for passage in passages for term in passage.terms}
    edited = EditedLines(db, embedder, read_visible_lines(db).new_wordings)
    holders = {}
    for query, edited_ids in edited.match(queries).items():
        ids = np.append(match_claims_and_cues(db, query, has_cues), edited_ids)
        holders[query] = visible & index.mask(ids)
    rarities = {query: _rarity(mask, belief_count) for query, mask in holders.items()}
    imported = index.mask(ids_where(db, _IS_IMPORTED_SQL, {}))
    baseline = thresholds_of(embedder).baseline
    routine, *embeddings = wait_for_embeddings()

    best: dict[int, PromptMatch] = {}
    for passage, embedding in zip(passages, embeddings, strict=True):
        cosines = index.similarities(embedding.vector)
        if has_cues:
            raise_cosines_by_cues(db, embedder, embedding, index, cosines)
        edited.raise_cosines(embedding, index, cosines)
        nearness = (cosines - baseline) / (1 - baseline)
        scores = _score_passage(passage, nearness, holders, rarities)
        scores[imported] -= _IMPORTED_DISCOUNT
        routine_nearness = (float(embedding.vector @ routine.vector) - baseline) / (1 - baseline)
        threshold = Threshold(
            base=_base_threshold(belief_count),
            routine=_ROUTINE_WEIGHT * routine_nearness,
            length=_THRESHOLD_PER_DOUBLING_OF_PASSAGES * math.log2(len(passages)),
        )
        for position in top_positions(scores, visible, limit).tolist():
            words = [term.word for term in passage.terms if holders[term.fts_query][position]]
            match = PromptMatch(
                id=int(index.ids[position]),
                score=float(scores[position]),
                threshold=threshold,
                cosine=cosines[position],
                shared_words=tuple(words),
                passage=passage.text,
                is_imported=bool(imported[position]),
            )
            if position not in best or match.margin > best[position].margin:
                best[position] = match
    # The model is loaded by now, so an upgraded file gets its pairs without anybody's search.
    compare_queued_briefly(db)
    return _rank_matches(list(best.values()))[:limit]


def _rank_matches(matches: list[PromptMatch]) -> list[PromptMatch]:
    best_margin = max(match.margin for match in matches)
    matches = [match._replace(behind_best=best_margin - match.margin) for match in matches]
    return sorted(matches, key=lambda match: (not match.is_relevant, match.behind_best))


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
    return 1 - math.log(holder_count) / math.log(belief_count + _PADDING_BELIEFS)


def _score_passage(
    passage: PromptPassage, nearness: Floats, holders: dict[str, Mask], rarities: dict[str, float]
) -> Floats:
    """Each belief's score. `holders` and `rarities` are by a term's FTS5 query."""
    queries = [term.fts_query for term in passage.terms]
    shared_words = sum(np.float32(rarities[query]) * holders[query] for query in queries)
    scores: Floats = nearness + _BONUS_PER_SHARED_WORD * np.minimum(
        shared_words, _MOST_SHARED_WORDS
    )
    if passage.is_pasted:
        scores -= _PASTED_DISCOUNT
    return scores.astype(np.float32)


def _base_threshold(belief_count: int) -> float:
    log_counts = np.log(list(_THRESHOLD_BY_BELIEF_COUNT))
    thresholds = list(_THRESHOLD_BY_BELIEF_COUNT.values())
    return float(np.interp(math.log(belief_count), log_counts, thresholds))
