"""The passages of a prompt that have a topic, which a belief could bear on."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ghostpaw_codex._entities.beliefs.vocabulary import GENERIC_CODING_WORDS, VAGUE_WORDS
from ghostpaw_codex._entities.beliefs.word_lookup import Term, terms_of
from ghostpaw_core.text.words import STOP_WORDS

T = TypeVar("T")

_MOST_SENTENCES, _MOST_COMPLAINTS = 6, 4
_PASSAGE_CHARS = 400
_MOST_TERMS = 24


class PromptPassage(NamedTuple):
    """A sentence or a pasted line, with the words that name its topic."""

    text: str
    terms: list[Term]
    is_pasted: bool


def topical_passages(sentences: Sequence[str], complaints: Sequence[str]) -> list[PromptPassage]:
    """Those that have a topic. "Yes, fix that" has none, and so needs no model."""
    return [
        *_ends(_with_topic(_ends(sentences, 4 * _MOST_SENTENCES), False), _MOST_SENTENCES),
        *_ends(_with_topic(_ends(complaints, 4 * _MOST_COMPLAINTS), True), _MOST_COMPLAINTS),
    ]


def _ends(items: Sequence[T], count: int) -> Sequence[T]:
    return items if len(items) <= count else [*items[: count // 2], *items[-count // 2 :]]


def _with_topic(texts: Sequence[str], is_pasted: bool) -> list[PromptPassage]:
    pieces = (piece for text in texts for piece in textwrap.wrap(text, _PASSAGE_CHARS))
    found = (
        PromptPassage(piece, list(filter(_names_a_topic, terms_of(piece)))[:_MOST_TERMS], is_pasted)
        for piece in pieces
    )
    return [passage for passage in found if passage.terms]


def _names_a_topic(term: Term) -> bool:
    word = term.word
    if (
        not term.topic_weight
        or word in STOP_WORDS
        or len(word) < (3 if word.isdigit() else 1 + word.isascii())
    ):
        return False
    stems = {word.removesuffix(ending) for ending in ("", "s", "es", "d", "ed", "ing")}
    stems.add(word.removesuffix("ing") + "e")
    return stems.isdisjoint(GENERIC_CODING_WORDS) and stems.isdisjoint(VAGUE_WORDS)
