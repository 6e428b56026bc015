"""The passages of a prompt that have a topic, which a belief could bear on."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ghostpaw_codex._entities.beliefs.vocabulary import GENERIC_CODING_WORDS, VAGUE_WORDS
from ghostpaw_codex._entities.beliefs.word_lookup import Term, terms_of
from ghostpaw_core.text.words import STOP_WORDS

T = TypeVar("T")

_MOST_SENTENCES = 6
_MOST_COMPLAINTS = 4
# Many texts have no topic, so this many are read for each passage that is wanted.
_TEXTS_PER_PASSAGE = 4
_PASSAGE_CHARS = 400
_MOST_TERMS = 24


class PromptPassage(NamedTuple):
    """A sentence or a pasted line, with the words that name its topic."""

    text: str
    terms: list[Term]
    is_pasted: bool


def topical_passages(sentences: Sequence[str], failure_lines: Sequence[str]) -> list[PromptPassage]:
    """The passages that have a topic. "Yes, fix that" has none, and so needs no model."""
    typed = _select_passages(sentences, _MOST_SENTENCES, is_pasted=False)
    pasted = _select_passages(failure_lines, _MOST_COMPLAINTS, is_pasted=True)
    return [*typed, *pasted]


def _select_passages(
    texts: Sequence[str], count: int, *, is_pasted: bool
) -> Sequence[PromptPassage]:
    passages = []
    for text in _keep_both_ends(texts, _TEXTS_PER_PASSAGE * count):
        for piece in textwrap.wrap(text, _PASSAGE_CHARS):
            terms = [term for term in terms_of(piece) if _names_a_topic(term)]
            if terms:
                passages.append(PromptPassage(piece, terms[:_MOST_TERMS], is_pasted))
    return _keep_both_ends(passages, count)


def _keep_both_ends(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count` items: the first and the last ones, where a long prompt makes its point."""
    if len(items) <= count:
        return items
    return [*items[: count // 2], *items[-count // 2 :]]


def _names_a_topic(term: Term) -> bool:
    word = term.word
    if not term.topic_weight or word in STOP_WORDS or _is_too_short(word):
        return False
    stems = {word.removesuffix(ending) for ending in ("", "s", "es", "d", "ed", "ing")}
    stems.add(word.removesuffix("ing") + "e")
    return stems.isdisjoint(GENERIC_CODING_WORDS) and stems.isdisjoint(VAGUE_WORDS)


def _is_too_short(word: str) -> bool:
    """A number needs three digits, as 404 has. Outside ASCII, one character can be a word."""
    if word.isdigit():
        return len(word) < 3
    return word.isascii() and len(word) < 2
