"""The words of a question, and which beliefs hold them."""

import sqlite3
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.vocabulary import IRREGULAR_FORMS, SYNONYMS, VAGUE_WORDS
from ghostpaw_codex._schema import CUE_SEARCH, SEARCH
from ghostpaw_core.storage import match_any, scalar
from ghostpaw_core.text.words import (
    STOP_WORDS,
    character_pairs,
    is_unspaced,
    split_identifiers,
    words,
)

MAX_TERMS = 128
_SHORTEST_MISSPELLING = 5
_ALIKE_FROM = 0.82
_OTHER_FORMS = {word: " ".join(group) for group in IRREGULAR_FORMS + SYNONYMS for word in group}


class Term(NamedTuple):
    """A word, its FTS5 query, and what finding it is worth as a sign that a belief is on topic."""

    word: str
    fts_query: str
    topic_weight: float


def terms_of(text: str) -> list[Term]:
    """The distinct words without stop words. An identifier counts whole and by its parts."""
    spellings: dict[str, str] = {}
    for chunk in text.split():
        whole = words(chunk)
        for word in whole:
            for piece in character_pairs(word) if is_unspaced(word) else [word]:
                spellings[piece] = _OTHER_FORMS.get(piece, piece)
        for part in words(split_identifiers(chunk)):
            if part not in whole:
                within = next((word for word in whole if part in word), part)
                spellings.setdefault(part, f"{part} {within}")
    chosen = ([word for word in spellings if word not in STOP_WORDS] or [*spellings])[:MAX_TERMS]
    worths = [_worth(word) for word in chosen]
    return [
        Term(word, match, worth if any(worths) else 1)
        for word, worth in zip(chosen, worths, strict=True)
        if (match := match_any(spellings[word]))
    ]


def match_claims(db: sqlite3.Connection, match: str, limit: int = -1) -> str:
    """The ids of the beliefs that match, between commas: many rows cost one Python object."""
    matching = f"SELECT rowid AS id FROM {SEARCH.name} WHERE {SEARCH.name} MATCH ? LIMIT ?"
    return scalar(db, f"SELECT group_concat(id) FROM ({matching})", (match, limit)) or ""


def match_cues(db: sqlite3.Connection, match: str) -> str:
    """As `match_claims`, for the beliefs with a cue that matches."""
    matching = f"SELECT rowid FROM {CUE_SEARCH.name} WHERE {CUE_SEARCH.name} MATCH ?"
    sql = f"SELECT group_concat(belief_id) FROM codex_cues WHERE id IN ({matching})"
    return scalar(db, sql, (match,)) or ""


def may_be_misspelled(word: str) -> bool:
    return len(word) >= _SHORTEST_MISSPELLING and not word.isdigit()


def spelling_similarity(word: str, others: Iterable[str]) -> float:
    """How like the nearest of `others` the word is: as a typo of it, or as its start. Else 0."""
    best = 0.0
    for other in others:
        if other[0] != word[0] or not may_be_misspelled(other):
            continue
        if other.startswith(word) or word.startswith(other):
            best = max(best, _ALIKE_FROM)
        elif abs(len(word) - len(other)) <= 2 and len({*word} ^ {*other}) <= 3:
            best = max(best, SequenceMatcher(None, word, other).ratio())
    return best if best >= _ALIKE_FROM else 0


def _worth(word: str) -> float:
    if word in VAGUE_WORDS:
        return 0
    if not is_unspaced(word):
        return 0 if len(word) <= 2 and word.isalpha() and not word.isascii() else 1
    # A pair of hiragana is grammar. A pair of Han or Hangul characters is often a whole word, and
    # stands among as many pairs that are none. In other scripts, a pair is a part of a word.
    if all("ぁ" <= character <= "ゟ" for character in word):
        return 0
    return 2 if min(word) >= "\u3400" else 0.5
