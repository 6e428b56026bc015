"""The words of a question, and which beliefs hold them."""

import sqlite3
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.vocabulary import IRREGULAR_FORMS, SYNONYMS, VAGUE_WORDS
from ghostpaw_codex._schema import CUE_SEARCH, SEARCH
from ghostpaw_core.storage import fetch_value, match_any
from ghostpaw_core.text.words import (
    STOP_WORDS,
    character_pairs,
    is_unspaced,
    split_identifiers,
    words,
)

MAX_TERMS = 128
_SHORTEST_MISSPELLING = 5
_LEAST_TYPO_SIMILARITY = 0.82
_FIRST_HAN_CHARACTER = "\u3400"
_OTHER_FORMS = {word: " ".join(group) for group in IRREGULAR_FORMS + SYNONYMS for word in group}


class Term(NamedTuple):
    """A word, its FTS5 query, and what finding it is worth as a sign that a belief is on topic."""

    word: str
    fts_query: str
    topic_weight: float


def terms_of(text: str) -> list[Term]:
    """The distinct words without stop words. An identifier counts whole and by its parts."""
    spellings = _spellings_by_word(text)
    chosen = [word for word in spellings if word not in STOP_WORDS]
    if not chosen:
        chosen = list(spellings)
    chosen = chosen[:MAX_TERMS]
    weights = [_topic_weight(word) for word in chosen]
    if not any(weights):
        weights = [1] * len(chosen)

    terms = []
    for word, weight in zip(chosen, weights, strict=True):
        fts_query = match_any(spellings[word])
        if fts_query:
            terms.append(Term(word, fts_query, weight))
    return terms


def _spellings_by_word(text: str) -> dict[str, str]:
    """For each word of the text, the words that count as a match for it, between spaces."""
    spellings: dict[str, str] = {}
    for chunk in text.split():
        whole_words = words(chunk)
        for word in whole_words:
            pieces: Iterable[str] = [word]
            if is_unspaced(word):
                pieces = character_pairs(word)
            for piece in pieces:
                spellings[piece] = _OTHER_FORMS.get(piece, piece)
        for part in words(split_identifiers(chunk)):
            if part not in whole_words:
                identifier = next((word for word in whole_words if part in word), part)
                spellings.setdefault(part, f"{part} {identifier}")
    return spellings


def match_claims(db: sqlite3.Connection, match: str, limit: int = -1) -> str:
    """The ids of the beliefs that match, as one string with commas, which is quick to read."""
    matching = f"SELECT rowid AS id FROM {SEARCH.name} WHERE {SEARCH.name} MATCH ? LIMIT ?"
    return fetch_value(db, f"SELECT group_concat(id) FROM ({matching})", (match, limit)) or ""


def match_cues(db: sqlite3.Connection, match: str) -> str:
    """As `match_claims`, for the beliefs with a cue that matches."""
    matching = f"SELECT rowid FROM {CUE_SEARCH.name} WHERE {CUE_SEARCH.name} MATCH ?"
    sql = f"SELECT group_concat(belief_id) FROM codex_cues WHERE id IN ({matching})"
    return fetch_value(db, sql, (match,)) or ""


def may_be_misspelled(word: str) -> bool:
    return len(word) >= _SHORTEST_MISSPELLING and not word.isdigit()


def spelling_similarity(word: str, others: Iterable[str]) -> float:
    """How like the nearest of `others` the word is: as a typo of it, or as its start. Else 0."""
    best = 0.0
    for other in others:
        if other[0] != word[0] or not may_be_misspelled(other):
            continue
        if other.startswith(word) or word.startswith(other):
            best = max(best, _LEAST_TYPO_SIMILARITY)
        elif _may_be_typo_of(word, other):
            best = max(best, SequenceMatcher(None, word, other).ratio())
    if best < _LEAST_TYPO_SIMILARITY:
        return 0
    return best


def _may_be_typo_of(word: str, other: str) -> bool:
    """A quick test before the slow comparison: about as long, and of about the same letters."""
    return abs(len(word) - len(other)) <= 2 and len(set(word) ^ set(other)) <= 3


def _topic_weight(word: str) -> float:
    if word in VAGUE_WORDS:
        return 0
    if not is_unspaced(word):
        # In other languages, so short a word is mostly a preposition or a particle.
        if len(word) <= 2 and word.isalpha() and not word.isascii():
            return 0
        return 1
    # A pair of hiragana is grammar.
    if all("ぁ" <= character <= "ゟ" for character in word):
        return 0
    # A pair of Han or Hangul characters is often a whole word. It counts double, to make up for
    # the pairs that straddle two words and never match.
    if min(word) >= _FIRST_HAN_CHARACTER:
        return 2
    # In other scripts, a pair is only a part of a word.
    return 0.5
