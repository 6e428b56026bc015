"""How well each belief answers a question.

Every belief gets a first score from the question's words that it holds, each weighted by its
rarity, and from the cosine of the two texts. The best few are then read closely: a word of the
question also counts as far as the claim has one that is spelled, or means, nearly the same.
A belief's cues are more texts of it, and the best of its texts counts.
"""

import math
import sqlite3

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
from ghostpaw_codex._views.recall.lookups import (
    embed_in_background,
    match_claims_and_cues,
    raise_cosines_by_cues,
)
from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.embeddings.index import VectorIndex
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import PackedEmbedding, best_token_matches, unpack_vectors
from ghostpaw_core.storage import among, json_list, rows, scalar
from ghostpaw_core.text.words import fold, is_unspaced, split_identifiers, words

# The part of relevance that comes from meaning. The built-in embedder knows only spellings.
_MEANING_SHARE, _SPELLING_SHARE = 0.6, 0.4
_VAGUE_WORD_WEIGHT = 0.4
# The cosine that a word has with some word of any sentence.
_CHANCE_TOKEN_MATCH = 0.2
_NONSENSE_AFFINITY = 0.45
# How much less near a belief may be, for a question in the memory's field.
_BENEFIT_OF_THE_DOUBT = 0.05
_TOKEN_CHARACTERS = 3
# For the beliefs of a backlog that their words have put on the shortlist.
_EMBEDDING_SECONDS = 0.2


class Ranking:
    """Arrays with an entry for each belief in the file, in the order of `ids`."""

    def __init__(self, db: sqlite3.Connection, embedder: Embedder, query: str) -> None:
        self._db, self._embedder = db, embedder
        self._baseline = thresholds_of(embedder).baseline
        embedded = embed_in_background(embedder, [query])
        self._terms = terms_of(query)
        index = VECTORS.index(db, embedder)
        self._has_cues = bool(scalar(db, "SELECT 1 FROM codex_cues LIMIT 1"))
        held = [match_claims_and_cues(db, term.fts_query, self._has_cues) for term in self._terms]

        # Beliefs in a large backlog have no vector yet, and are found by their words alone.
        matched = np.concatenate([index.ids[:0], *held])
        self._rows = index
        if (unembedded := matched[index.positions(matched) < 0]).size:
            self._rows = VectorIndex(np.append(index.ids, np.unique(unembedded)), index.matrix)
        self.ids: Ids = self._rows.ids
        self._holds = np.array([self.mask(ids) for ids in held], bool)
        self._holds = self._holds.reshape(len(held), len(self.ids))
        self._worth = np.array([term.topic_weight for term in self._terms], np.float32)
        self._weights = self._term_weights()
        self.coverage: Floats = np.einsum("t,tb->b", self._weights, self._holds)
        self._signs: Floats = np.einsum("t,tb->b", self._worth, self._holds)

        (self._question,) = embedded()
        self._tokens = [self._tokens_of(term) for term in self._terms]
        self.cosine: Floats = np.zeros(len(self.ids), np.float32)
        self.cosine[: len(index.ids)] = index.similarities(self._question.vector)
        if self._has_cues:
            raise_cosines_by_cues(db, embedder, self._question, self._rows, self.cosine)
        self._affinity = self._above_baseline(self.cosine)
        self._promise = self.relevance + self._typo_hints()

    @property
    def relevance(self) -> Floats:
        """From 0 to 1."""
        share = _MEANING_SHARE if self._question.words else _SPELLING_SHARE
        mixed: Floats = (1 - share) * self.coverage + share * self._affinity.clip(0, 1)
        return mixed

    def mask(self, ids: Ids) -> Mask:
        return self._rows.mask(ids)

    def shortlist(self, among: Mask, count: int) -> Ids:
        """The positions of at most `count` beliefs that deserve a close reading."""
        by_meaning = top_positions(self.cosine, among, count // 3)
        rest = among.copy()
        rest[by_meaning] = False
        return np.concatenate(
            [by_meaning, top_positions(self._promise, rest, count - len(by_meaning))]
        )

    def refine_scores(self, positions: Ids) -> None:
        """Refine the scores of a few beliefs."""
        texts = self._texts_of(self.ids[positions].tolist())
        positions = positions[[key in texts for key in self.ids[positions].tolist()]]
        groups = [texts[key] for key in self.ids[positions].tolist()]
        if not groups or not self._terms:
            return
        flat = [text for group in groups for text in group]
        starts = np.cumsum([0, *map(len, groups[:-1])])

        def best(by_text: Floats) -> Floats:
            return np.maximum.reduceat(by_text, starts, axis=-1)

        vectors = unpack_vectors([text.vector for text in flat], self._embedder.dimensions)
        self.cosine[positions] = best(np.vecdot(vectors, self._question.vector))
        self._affinity[positions] = self._above_baseline(self.cosine[positions])
        matches = np.maximum(self._holds[:, positions], best(self._spelling_matches(flat)))
        self._signs[positions] = self._worth @ matches
        if self._question.words:
            cosines = self._above_baseline(best(best_token_matches(self._question.tokens, flat)))
            self._affinity[positions] = (self._affinity[positions] + cosines.mean(axis=0)) / 2
            meant = ((cosines - _CHANCE_TOKEN_MATCH) / (1 - _CHANCE_TOKEN_MATCH)).clip(0, 1)
            for term, tokens in enumerate(self._tokens):
                if tokens:
                    matches[term] = np.maximum(matches[term], meant[tokens].mean(axis=0))
        self.coverage[positions] = self._weights @ matches

    def on_topic_mask(self, *, is_in_domain: bool) -> Mask:
        """Which beliefs share enough words with the question, or are nearer to it than chance."""
        telling = max(1, int(np.count_nonzero(self._worth)))
        if not self._question.words:
            return self._signs >= min(1.5, telling / 3)
        # The greatest of n random draws grows as the root of 2 ln n.
        chance = min(0.32, max(0.22, 0.13 + 0.05 * math.sqrt(2 * math.log(len(self.ids) + 1))))
        bar = (
            _NONSENSE_AFFINITY
            if self.is_gibberish()
            else chance - _BENEFIT_OF_THE_DOUBT * is_in_domain
        )
        found: Mask = (self._signs >= min(1.5, telling / 2)) | (self._affinity >= bar)
        return found

    def plausible_mask(self) -> Mask:
        """Without a model, only a belief that shares a word is nearer than any other."""
        return self._affinity > 0 if self._question.words else self._signs > 0

    def domain_margin(self, among: Mask) -> float:
        """How far above chance the question is about what the beliefs are about.

        One belief can be near any question by chance. Several are near only one of their field.
        """
        cosines = self.cosine[among]
        if not cosines.size or self.is_gibberish():
            return -1
        few = min(5, max(1, len(cosines) // 12))
        chance = 0.055 * math.sqrt(2 * math.log(len(cosines) / few + 1)) + 0.095 / math.sqrt(few)
        return float(self._above_baseline(np.partition(cosines, -few)[-few:]).mean()) - chance

    def is_gibberish(self) -> bool:
        """The model breaks a word that it doesn't know into many pieces, and guesses wildly."""
        known = [
            holds.any()
            or (self._embedder.multilingual and not term.word.isascii())
            or 0 < len(tokens) * _TOKEN_CHARACTERS <= max(3, len(term.word))
            for term, tokens, holds in zip(self._terms, self._tokens, self._holds, strict=True)
        ]
        return not self._question.words or 2 * sum(known) < len(known)

    def _texts_of(self, ids: list[int]) -> dict[int, list[PackedEmbedding]]:
        claims = VECTORS.load(self._db, self._embedder, ids, seconds=_EMBEDDING_SECONDS)
        texts = {key: [claim] for key, claim in claims.items()}
        if self._has_cues:
            sql = f"SELECT id, belief_id FROM codex_cues WHERE belief_id {among()}"
            owners = {cue: key for cue, key in rows(self._db, sql, (json_list(texts),))}  # noqa: C416
            for cue, packed in CUE_VECTORS.load(self._db, self._embedder, owners).items():
                texts[owners[cue]].append(packed)
        return texts

    def _above_baseline(self, cosines: Floats) -> Floats:
        return (cosines - np.float32(self._baseline)) / np.float32(1 - self._baseline)

    def _term_weights(self) -> Floats:
        counts = np.count_nonzero(self._holds, axis=1)
        rarity = np.log1p((len(self.ids) - counts + 0.5) / (counts + 0.5))
        weights = rarity * np.where(self._worth > 0, 1, _VAGUE_WORD_WEIGHT)
        shares: Floats = (weights / (weights.sum() or 1)).astype(np.float32)
        return shares

    def _tokens_of(self, term: Term) -> list[int]:
        spelled = enumerate(self._question.words)
        return [
            at
            for at, word in spelled
            if term.word in (word, fold(word)) or (is_unspaced(word) and term.word in word)
        ]

    def _is_doubtful(self, term: Term) -> bool:
        # A word that the model has whole is no typo: "boiling" must not find "billing".
        return may_be_misspelled(term.word) and len(self._tokens_of(term)) != 1

    def _typo_hints(self) -> Floats:
        """A lift for the beliefs with a word that starts like one that no belief holds."""
        hints = np.zeros(len(self.ids), np.float32)
        for term, weight, holds in zip(self._terms, self._weights, self._holds, strict=True):
            if self._is_doubtful(term) and not holds.any():
                for length in (2, 4):
                    starting = parse_ids(match_claims(self._db, f'"{term.word[:length]}"*'))
                    hints[self.mask(starting)] += weight / 6
        return hints

    def _spelling_matches(self, texts: list[PackedEmbedding]) -> Floats:
        matches = np.zeros((len(self._terms), len(texts)), np.float32)
        doubtful = [at for at, term in enumerate(self._terms) if self._is_doubtful(term)]
        for column, each in enumerate(texts if doubtful else ()):
            spelled = {*words(each.text), *words(split_identifiers(each.text))}
            for at in doubtful:
                matches[at, column] = spelling_similarity(self._terms[at].word, spelled)
        return matches
