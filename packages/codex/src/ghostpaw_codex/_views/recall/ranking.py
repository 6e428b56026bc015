"""How well each belief answers a question.

Every belief gets a first score from the question's words that it holds, each weighted by its
rarity, and from the cosine of the two texts. The best few are then read closely: a word of the
question also counts as far as the claim has one that is spelled, or means, nearly the same.
A belief's cues are more texts of it, and the best of its texts counts.
"""

import math
import sqlite3
from collections.abc import Mapping

import numpy as np

from ghostpaw_codex._entities.beliefs.id_arrays import Ids, Mask, parse_ids, top_positions
from ghostpaw_codex._entities.beliefs.thresholds import thresholds_of
from ghostpaw_codex._entities.beliefs.word_lookup import (
    Term,
    match_claims,
    may_be_misspelled,
    spelling_similarity,
    terms_of,
)
from ghostpaw_codex._schema import CUE_VECTORS, VECTORS
from ghostpaw_codex._views.recall.edited_lines import EditedLines
from ghostpaw_codex._views.recall.lookups import (
    embed_in_background,
    has_any_cues,
    match_claims_and_cues,
    raise_cosines_by_cues,
)
from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, best_token_matches, unpack_vectors
from ghostpaw_core.storage import fetch_rows, in_json_list, json_list
from ghostpaw_core.text.words import fold, is_unspaced, split_identifiers, words

# The part of relevance that comes from the vectors. It is less with the built-in embedder, which
# knows only spellings.
_MEANING_SHARE = 0.6
_SPELLING_SHARE = 0.4
_VAGUE_WORD_WEIGHT = 0.4
# The cosine that a word has with some word of any sentence.
_CHANCE_TOKEN_MATCH = 0.2
# How near a belief must be to a question that the model doesn't understand.
_NONSENSE_AFFINITY = 0.45
# How much less near a belief may be, for a question in the memory's field.
_IN_DOMAIN_ALLOWANCE = 0.05
# Sharing topic words of this weight puts a belief on topic, however long the question is.
_ENOUGH_SHARED_WEIGHT = 1.5
# The model knows a word if its tokens are this long on average.
_TOKEN_CHARACTERS = 3
# The time for embedding shortlisted beliefs that have no vector yet.
_EMBEDDING_SECONDS = 0.2


class Ranking:
    """Arrays with an entry for each belief in the file, in the order of `ids`.

    `coverage` is the weighted share of the question's words that a belief has, and `cosine` its
    nearness in meaning. `_affinity` is that nearness less the model's baseline. `_holds` has a row
    for each word of the question, which says which beliefs have it.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        embedder: Embedder,
        query: str,
        new_wordings: Mapping[int, str] | None = None,
    ) -> None:
        self._db = db
        self._embedder = embedder
        self._baseline = thresholds_of(embedder).baseline
        wait_for_embeddings = embed_in_background(embedder, [query])

        # Score by words while the model works.
        self._terms = terms_of(query)
        vector_index = VECTORS.index(db, embedder)
        self._has_cues = has_any_cues(db)
        self._edited = EditedLines(db, embedder, new_wordings or {})
        queries = [term.fts_query for term in self._terms]
        edited_ids = self._edited.match(queries)
        ids_by_term = [
            np.append(match_claims_and_cues(db, query, self._has_cues), edited_ids[query])
            for query in queries
        ]
        self._index = _with_unembedded_ids(vector_index, ids_by_term)
        self.ids: Ids = self._index.ids
        holds = np.array([self.mask(ids) for ids in ids_by_term], bool)
        self._holds = holds.reshape(len(self._terms), len(self.ids))
        self._topic_weights = np.array([term.topic_weight for term in self._terms], np.float32)
        self._coverage_weights = self._weigh_terms_by_rarity()
        self.coverage = self._sum_over_held_terms(self._coverage_weights)
        self._shared_weight = self._sum_over_held_terms(self._topic_weights)

        # Score by meaning.
        [self._question] = wait_for_embeddings()
        self._has_model = bool(self._question.words)
        self._tokens_by_term = [self._token_positions(term) for term in self._terms]
        self.cosine: Floats = np.zeros(len(self.ids), np.float32)
        self.cosine[: len(vector_index.ids)] = vector_index.similarities(self._question.vector)
        if self._has_cues:
            raise_cosines_by_cues(db, embedder, self._question, self._index, self.cosine)
        self._edited.raise_cosines(self._question, self._index, self.cosine)
        self._affinity = self._above_baseline(self.cosine)
        self._first_scores = self.relevance + self._typo_bonus()

    @property
    def relevance(self) -> Floats:
        """The mix of coverage and affinity, from 0 to 1."""
        share = _MEANING_SHARE if self._has_model else _SPELLING_SHARE
        mixed: Floats = (1 - share) * self.coverage + share * self._affinity.clip(0, 1)
        return mixed

    def mask(self, ids: Ids) -> Mask:
        return self._index.mask(ids)

    def shortlist(self, among: Mask, count: int) -> Ids:
        """The positions of at most `count` beliefs to refine: a third of them by meaning alone."""
        by_meaning = top_positions(self.cosine, among, count // 3)
        rest = among.copy()
        rest[by_meaning] = False
        by_score = top_positions(self._first_scores, rest, count - len(by_meaning))
        return np.concatenate([by_meaning, by_score])

    def refine_scores(self, positions: Ids) -> None:
        """Score a few beliefs again, counting near spellings and near meanings of each word."""
        ids = self.ids[positions].tolist()
        texts_by_id = self._load_texts(ids)
        positions = positions[[belief_id in texts_by_id for belief_id in ids]]
        groups = [texts_by_id[belief_id] for belief_id in ids if belief_id in texts_by_id]
        if not groups or not self._terms:
            return
        texts = [text for group in groups for text in group]
        group_starts = np.cumsum([0, *map(len, groups[:-1])])

        def best_per_belief(values_per_text: Floats) -> Floats:
            return np.maximum.reduceat(values_per_text, group_starts, axis=-1)

        vectors = unpack_vectors([text.vector for text in texts], self._embedder.dimensions)
        self.cosine[positions] = best_per_belief(np.vecdot(vectors, self._question.vector))
        self._affinity[positions] = self._above_baseline(self.cosine[positions])
        spelling_matches = best_per_belief(self._spelling_matches(texts))
        matches = np.maximum(self._holds[:, positions], spelling_matches)
        self._shared_weight[positions] = self._topic_weights @ matches
        if self._has_model:
            token_cosines = best_per_belief(best_token_matches(self._question.tokens, texts))
            token_affinity = self._above_baseline(token_cosines)
            self._affinity[positions] = (
                self._affinity[positions] + token_affinity.mean(axis=0)
            ) / 2
            self._raise_matches_by_meaning(matches, token_affinity)
        self.coverage[positions] = self._coverage_weights @ matches

    def on_topic_mask(self, *, is_in_domain: bool) -> Mask:
        """Which beliefs share enough words with the question, or are nearer to it than chance."""
        topic_word_count = max(1, int(np.count_nonzero(self._topic_weights)))
        if not self._has_model:
            return self._shared_weight >= min(_ENOUGH_SHARED_WEIGHT, topic_word_count / 3)
        shares_words = self._shared_weight >= min(_ENOUGH_SHARED_WEIGHT, topic_word_count / 2)
        on_topic: Mask = shares_words | (self._affinity >= self._least_affinity(is_in_domain))
        return on_topic

    def plausible_mask(self) -> Mask:
        """Which beliefs are near the question at all. Without a model, that takes a shared word."""
        if self._has_model:
            return self._affinity > 0
        return self._shared_weight > 0

    def domain_margin(self, among: Mask) -> float:
        """How far above chance the question is about what the beliefs are about.

        One belief can be near any question by chance. Several are near only one of their field.
        """
        cosines = self.cosine[among]
        if not cosines.size or self.is_gibberish():
            return -1
        # The nearest twelfth of the beliefs, but at least one and at most five.
        count = min(5, max(1, len(cosines) // 12))
        nearest = np.partition(cosines, -count)[-count:]
        return float(self._above_baseline(nearest).mean()) - _chance_mean(count, len(cosines))

    def is_gibberish(self) -> bool:
        """Whether most of the question's words are unknown, so that its vector is a wild guess."""
        if not self._has_model:
            return True
        known_count = sum(self._is_known_term(row) for row in range(len(self._terms)))
        return 2 * known_count < len(self._terms)

    def _is_known_term(self, row: int) -> bool:
        word = self._terms[row].word
        if self._holds[row].any() or (self._embedder.multilingual and not word.isascii()):
            return True
        # The model breaks a word that it doesn't know into many short tokens.
        most_tokens = max(1, len(word) // _TOKEN_CHARACTERS)
        return 0 < len(self._tokens_by_term[row]) <= most_tokens

    def _least_affinity(self, is_in_domain: bool) -> float:
        if self.is_gibberish():
            return _NONSENSE_AFFINITY
        chance = _chance_affinity(len(self.ids))
        if is_in_domain:
            return chance - _IN_DOMAIN_ALLOWANCE
        return chance

    def _load_texts(self, ids: list[int]) -> dict[int, list[PackedEmbedding]]:
        """The embeddings of each belief's claim, its cues and its edited line."""
        claims = VECTORS.load(self._db, self._embedder, ids, seconds=_EMBEDDING_SECONDS)
        texts = {belief_id: [claim] for belief_id, claim in claims.items()}
        for belief_id in texts.keys() & self._edited.embeddings.keys():
            texts[belief_id].append(self._edited.embeddings[belief_id])
        if self._has_cues:
            sql = f"SELECT id, belief_id FROM codex_cues WHERE belief_id {in_json_list()}"
            cue_rows = fetch_rows(self._db, sql, (json_list(texts),))
            owners = {row["id"]: row["belief_id"] for row in cue_rows}
            for cue_id, cue in CUE_VECTORS.load(self._db, self._embedder, owners).items():
                texts[owners[cue_id]].append(cue)
        return texts

    def _above_baseline(self, cosines: Floats) -> Floats:
        return (cosines - np.float32(self._baseline)) / np.float32(1 - self._baseline)

    def _weigh_terms_by_rarity(self) -> Floats:
        """Each term's share of the coverage, from BM25's inverse document frequency."""
        counts = np.count_nonzero(self._holds, axis=1)
        rarity = np.log1p((len(self.ids) - counts + 0.5) / (counts + 0.5))
        weights = rarity * np.where(self._topic_weights > 0, 1, _VAGUE_WORD_WEIGHT)
        shares: Floats = (weights / (weights.sum() or 1)).astype(np.float32)
        return shares

    def _sum_over_held_terms(self, weights: Floats) -> Floats:
        """For each belief, the sum of the weights of the terms that it has."""
        sums: Floats = np.einsum("t,tb->b", weights, self._holds)
        return sums

    def _token_positions(self, term: Term) -> list[int]:
        """Which of the question's tokens make up the term."""
        return [
            position
            for position, word in enumerate(self._question.words)
            if term.word in (word, fold(word)) or (is_unspaced(word) and term.word in word)
        ]

    def _possible_typo_rows(self) -> list[int]:
        # A word that the model has whole is no typo: "boiling" must not find "billing".
        return [
            row
            for row, term in enumerate(self._terms)
            if may_be_misspelled(term.word) and len(self._tokens_by_term[row]) != 1
        ]

    def _typo_bonus(self) -> Floats:
        """A bonus for the beliefs with a word that starts like a term that no belief has."""
        bonus = np.zeros(len(self.ids), np.float32)
        for row in self._possible_typo_rows():
            if self._holds[row].any():
                continue
            for prefix_length in (2, 4):
                prefix = self._terms[row].word[:prefix_length]
                ids = parse_ids(match_claims(self._db, f'"{prefix}"*'))
                bonus[self.mask(ids)] += self._coverage_weights[row] / 6
        return bonus

    def _spelling_matches(self, texts: list[PackedEmbedding]) -> Floats:
        """For each term and text, how nearly the text has a word of that spelling."""
        matches = np.zeros((len(self._terms), len(texts)), np.float32)
        typo_rows = self._possible_typo_rows()
        if not typo_rows:
            return matches
        for column, embedding in enumerate(texts):
            text_words = {*words(embedding.text), *words(split_identifiers(embedding.text))}
            for row in typo_rows:
                matches[row, column] = spelling_similarity(self._terms[row].word, text_words)
        return matches

    def _raise_matches_by_meaning(self, matches: Floats, token_affinity: Floats) -> None:
        """Let a term match a belief as far as its tokens are nearer to the belief's than chance."""
        above_chance = (token_affinity - _CHANCE_TOKEN_MATCH) / (1 - _CHANCE_TOKEN_MATCH)
        above_chance = above_chance.clip(0, 1)
        for row, tokens in enumerate(self._tokens_by_term):
            if tokens:
                matches[row] = np.maximum(matches[row], above_chance[tokens].mean(axis=0))


def _with_unembedded_ids(index: VectorIndex, ids_by_term: list[Ids]) -> VectorIndex:
    """Beliefs in a large backlog have no vector yet, and are found by their words alone."""
    matched = np.concatenate([np.empty(0, np.int64), *ids_by_term])
    unembedded = matched[index.positions(matched) < 0]
    if not unembedded.size:
        return index
    return VectorIndex(np.append(index.ids, np.unique(unembedded)), index.matrix)


def _chance_affinity(belief_count: int) -> float:
    """How near the nearest belief is to an unrelated question.

    A larger memory has closer chance matches, so this rises with sqrt(2 ln n).
    `benchmarks/recall.py` measures the effect of the numbers here and in `_chance_mean`.
    """
    estimate = 0.13 + 0.05 * math.sqrt(2 * math.log(belief_count + 1))
    return min(0.32, max(0.22, estimate))


def _chance_mean(count: int, belief_count: int) -> float:
    """How near the `count` nearest beliefs are to an unrelated question, on average."""
    return 0.055 * math.sqrt(2 * math.log(belief_count / count + 1)) + 0.095 / math.sqrt(count)
