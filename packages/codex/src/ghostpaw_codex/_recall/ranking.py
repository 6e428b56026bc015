"""How well each belief answers a question.

Every belief gets a first score from the question's words that it holds, each weighted by its
rarity, and from the cosine of the two texts. The best few are then read closely: a word of the
question also counts as far as the claim has one that is spelled, or means, nearly the same.
"""

import math
import sqlite3

import numpy as np

from ghostpaw_codex._beliefs.id_arrays import Ids, Mask, parse_ids, top
from ghostpaw_codex._beliefs.word_lookup import Term, holders, likeness, may_be_misspelled, terms_of
from ghostpaw_codex._schema import VECTORS
from ghostpaw_core.embeddings import Embedder
from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.embeddings.packing import Packed, best_token_matches, unpack_vectors
from ghostpaw_core.words import split_identifiers, words

_COSINE_SHARE = 0.4
_VAGUE_WORD_WEIGHT = 0.4
# The cosine that a word has with some word of any sentence.
_CHANCE_TOKEN_MATCH = 0.2
_NONSENSE_AFFINITY = 0.45
_TOKEN_CHARACTERS = 3


class Ranking:
    """Arrays with an entry for each belief in the file, in the order of `ids`."""

    def __init__(self, db: sqlite3.Connection, embedder: Embedder, query: str) -> None:
        self._db, self._embedder = db, embedder
        self._terms = terms_of(query)
        [self._question] = embedder.embed([query])
        index = VECTORS.index(db, embedder)
        held = [parse_ids(holders(db, term.match)) for term in self._terms]
        # Beliefs in a large backlog have no vector yet, and are found by their words alone.
        matched = np.concatenate([index.ids[:0], *held])
        unembedded = np.unique(matched[~np.isin(matched, index.ids)])
        self.ids: Ids = np.concatenate([index.ids, unembedded])
        self.cosine: Floats = np.pad(
            index.similarities(self._question.vector), (0, len(unembedded))
        )
        self._holds = np.array([np.isin(self.ids, ids) for ids in held], bool)
        self._holds = self._holds.reshape(len(held), len(self.ids))
        self._worth = np.array([term.worth for term in self._terms], np.float32)
        self._weights = self._term_weights()
        self._tokens = [self._tokens_of(term) for term in self._terms]
        self.coverage: Floats = np.einsum("t,tb->b", self._weights, self._holds)
        self._signs: Floats = np.einsum("t,tb->b", self._worth, self._holds)
        self._affinity = self.cosine.copy()
        self._promise = self.relevance + self._typo_hints()

    @property
    def relevance(self) -> Floats:
        """From 0 to 1."""
        mixed: Floats = (1 - _COSINE_SHARE) * self.coverage + _COSINE_SHARE * self.cosine.clip(0, 1)
        return mixed

    def shortlist(self, among: Mask, count: int) -> Ids:
        """The positions of at most `count` beliefs that deserve a close reading."""
        by_meaning = top(self.cosine, among, count // 3)
        rest = among.copy()
        rest[by_meaning] = False
        return np.concatenate([by_meaning, top(self._promise, rest, count - len(by_meaning))])

    def read_closely(self, positions: Ids) -> None:
        """Refine the scores of a few beliefs."""
        stored = VECTORS.load(self._db, self._embedder, self.ids[positions].tolist())
        positions = positions[[key in stored for key in self.ids[positions].tolist()]]
        claims = [stored[key] for key in self.ids[positions].tolist()]
        if not claims or not self._terms:
            return
        vectors = unpack_vectors([claim.vector for claim in claims], self._embedder.dimensions)
        self.cosine[positions] = np.vecdot(vectors, self._question.vector)
        matches = np.maximum(self._holds[:, positions], self._spelling_matches(claims))
        self._signs[positions] = self._worth @ matches
        if self._question.words:
            cosines = best_token_matches(self._question.tokens, claims)
            self._affinity[positions] = (self.cosine[positions] + cosines.mean(axis=0)) / 2
            meant = ((cosines - _CHANCE_TOKEN_MATCH) / (1 - _CHANCE_TOKEN_MATCH)).clip(0, 1)
            for term, tokens in enumerate(self._tokens):
                if tokens:
                    matches[term] = np.maximum(matches[term], meant[tokens].mean(axis=0))
        self.coverage[positions] = self._weights @ matches

    def on_topic(self) -> Mask:
        """Which beliefs share enough words with the question, or are nearer to it than chance."""
        telling = max(1, int(np.count_nonzero(self._worth)))
        if not self._question.words:
            return self._signs >= min(1.5, telling / 3)
        found: Mask = (self._signs >= min(1.5, telling / 2)) | (self._affinity >= self._chance())
        return found

    def _chance(self) -> float:
        """The affinity that the nearest of so many unrelated beliefs reaches."""
        # The model breaks a word that it doesn't know into many pieces, and guesses wildly at it.
        known = [
            holds.any() or 0 < len(tokens) * _TOKEN_CHARACTERS <= max(3, len(term.word))
            for term, tokens, holds in zip(self._terms, self._tokens, self._holds, strict=True)
        ]
        if 2 * sum(known) < len(known):
            return _NONSENSE_AFFINITY
        # The greatest of n random draws grows as the root of 2 ln n.
        return min(0.32, max(0.22, 0.13 + 0.05 * math.sqrt(2 * math.log(len(self.ids) + 1))))

    def _term_weights(self) -> Floats:
        counts = np.count_nonzero(self._holds, axis=1)
        rarity = np.log1p((len(self.ids) - counts + 0.5) / (counts + 0.5))
        weights = rarity * np.where(self._worth > 0, 1, _VAGUE_WORD_WEIGHT)
        shares: Floats = (weights / (weights.sum() or 1)).astype(np.float32)
        return shares

    def _tokens_of(self, term: Term) -> list[int]:
        return [at for at, word in enumerate(self._question.words) if word == term.word]

    def _is_doubtful(self, term: Term) -> bool:
        # A word that the model has whole is no typo: "boiling" must not find "billing".
        return may_be_misspelled(term.word) and len(self._tokens_of(term)) != 1

    def _typo_hints(self) -> Floats:
        """A lift for the beliefs with a word that starts like one that no belief holds."""
        hints = np.zeros(len(self.ids), np.float32)
        for term, weight, holds in zip(self._terms, self._weights, self._holds, strict=True):
            if self._is_doubtful(term) and not holds.any():
                for length in (2, 4):
                    starting = parse_ids(holders(self._db, f'"{term.word[:length]}"*'))
                    hints[np.isin(self.ids, starting)] += weight / 6
        return hints

    def _spelling_matches(self, claims: list[Packed]) -> Floats:
        matches = np.zeros((len(self._terms), len(claims)), np.float32)
        doubtful = [at for at, term in enumerate(self._terms) if self._is_doubtful(term)]
        for column, claim in enumerate(claims if doubtful else ()):
            spelled = {*words(claim.text), *words(split_identifiers(claim.text))}
            for at in doubtful:
                matches[at, column] = likeness(self._terms[at].word, spelled)
        return matches
