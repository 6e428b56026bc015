"""The order of turns: by their words, by their conversation's words, and by meaning.

`benchmarks/history.py` measures it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ghostpaw_codex._history.file import History
from ghostpaw_codex._history.search.turn_arrays import Integers, Mask, load_turn_arrays
from ghostpaw_codex._history.search.word_matches import Matches, match_words, score_with_counts
from ghostpaw_codex._history.vectors import load_vector_index
from ghostpaw_core.embeddings import Embedder, get_embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.storage import snapshot

Scores: TypeAlias = NDArray[np.floating[Any]]

# BM25's k1, and its b for each kind of text.
_SATURATION = 1.2
_TURN_LENGTH_EFFECT = 0.3
_CONVERSATION_LENGTH_EFFECT = 0.75
# Beside 1 for the turn that has the best words.
_CONVERSATION_WEIGHT = 0.5
_COSINE_WEIGHT = 3
# A turn without any of the words must be this near.
_LEAST_COSINE = 0.35
# With vectors for fewer of the turns, words alone decide.
_LEAST_SHARE_WITH_VECTORS = 0.9
# For each better turn of its conversation, so that one conversation doesn't fill the page.
_REPEAT_FACTOR = 0.7
_MOST_RESULTS = 100


class Request(NamedTuple):
    """Without `place_ids`, every place counts. Times are milliseconds."""

    query: str
    place_ids: Sequence[int] | None
    since: int | None
    until: int | None


def rank_turns(history: History, request: Request, *, has_background: bool) -> list[int]:
    """The ids of the turns that match, best first. Of equals, the latest comes first."""
    embedder = get_embedder()
    index = load_vector_index(history.db, embedder, has_background=has_background)
    with ThreadPoolExecutor(1) as pool, snapshot(history.db):
        arrays = load_turn_arrays(history)
        is_selected = arrays.select(request.place_ids, request.since, request.until)
        ids = arrays.ids[is_selected]
        # The model and SQLite take about as long as each other, and neither holds Python's lock.
        comparison = None
        if index and (positions := _find_vectors(index, ids)) is not None:
            comparison = pool.submit(_compute_cosines, request.query, embedder, index, positions)
        matches = match_words(history.db, arrays, is_selected, request.query)
        if not matches.size:
            return []
        conversation_ids = arrays.conversation_ids[is_selected]
        times = arrays.times[is_selected]
        turn_scores = _score_bm25(matches, arrays.chars[is_selected], _TURN_LENGTH_EFFECT)
        context_scores = _CONVERSATION_WEIGHT * _score_conversations(matches, conversation_ids)
        is_match = turn_scores > 0
        scores = turn_scores + context_scores
        if comparison:
            cosines = comparison.result()
            scores += _COSINE_WEIGHT * cosines.clip(0)
            rows = _pick_best(is_match | (cosines >= _LEAST_COSINE), scores, times)
        else:
            rows = _pick_best(is_match, scores, times)
            counted = score_with_counts(history.db, ids[rows].tolist(), request.query)
            scores[rows] = _scale(np.array(counted)) + context_scores[rows]
            # Equals keep their order, such as turns that match only in their commands.
            rows = rows[np.argsort(-scores[rows], kind="stable")]
    discounted = scores[rows] * _discount_repeats(conversation_ids[rows])
    best_ids: list[int] = ids[rows[np.argsort(-discounted, kind="stable")]].tolist()
    return best_ids


def find_turns_with_most_words(history: History, request: Request) -> set[int]:
    """Those that have half of the query's words or more, and of several words at least two."""
    with snapshot(history.db):
        arrays = load_turn_arrays(history)
        is_selected = arrays.select(request.place_ids, request.since, request.until)
        matches = match_words(history.db, arrays, is_selected, request.query)
    needed = max(math.ceil(len(matches) / 2), min(len(matches), 2), 1)
    has_enough = np.count_nonzero(matches, axis=0) >= needed
    return set(arrays.ids[is_selected][has_enough].tolist())


def _score_bm25(counts: Matches, lengths: Integers, length_effect: float) -> Scores:
    """For each column of `counts`, which has a row for each word. No other text counts."""
    texts_with_word = np.count_nonzero(counts, axis=1)
    rarity = np.log1p((len(lengths) - texts_with_word + 0.5) / (texts_with_word + 0.5))
    relative_lengths = (lengths / max(lengths.mean(), 1)).astype(np.float32)
    damping = _SATURATION * (1 - length_effect + length_effect * relative_lengths)
    scores: Scores = np.einsum("w,wt->t", rarity.astype(np.float32), counts / (counts + damping))
    return _scale(scores)


def _score_conversations(matches: Matches, conversation_ids: Integers) -> Scores:
    """For each turn, its conversation's score. A conversation's turns are adjacent."""
    starts = np.flatnonzero(np.diff(conversation_ids, prepend=-1))
    lengths = np.diff(starts, append=len(conversation_ids))
    counts = np.add.reduceat(matches, starts, axis=1)
    return np.repeat(_score_bm25(counts, lengths, _CONVERSATION_LENGTH_EFFECT), lengths)


def _scale(scores: Scores) -> Scores:
    """The best gets 1."""
    return scores / (scores.max(initial=0) or 1)


def _find_vectors(index: VectorIndex, ids: Integers) -> Integers | None:
    """Each turn's position in the index, or -1. None if too few have a vector."""
    positions = index.positions(ids)
    if not ids.size or np.mean(positions >= 0) < _LEAST_SHARE_WITH_VECTORS:
        return None
    return positions


def _compute_cosines(
    query: str, embedder: Embedder, index: VectorIndex, positions: Integers
) -> Scores:
    """A turn that has no vector yet counts as average."""
    (embedding,) = embedder.embed([query])
    cosines = index.similarities(embedding.vector)[positions]
    has_vector = positions >= 0
    cosines[~has_vector] = cosines[has_vector].mean()
    return cosines


def _pick_best(is_match: Mask, scores: Scores, times: Integers) -> Integers:
    """The rows of the best matches, in order."""
    rows = np.flatnonzero(is_match)
    if len(rows) > _MOST_RESULTS:
        lowest_score = np.partition(scores[rows], -_MOST_RESULTS)[-_MOST_RESULTS]
        rows = rows[scores[rows] >= lowest_score]
    return rows[np.lexsort((-times[rows], -scores[rows]))][:_MOST_RESULTS]


def _discount_repeats(conversation_ids: Integers) -> Scores:
    earlier_turns: Counter[int] = Counter()
    factors = []
    for conversation_id in conversation_ids.tolist():
        factors.append(_REPEAT_FACTOR ** earlier_turns[conversation_id])
        earlier_turns[conversation_id] += 1
    return np.array(factors)
