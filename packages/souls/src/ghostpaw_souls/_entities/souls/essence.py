"""An essence as sentences: which are new, and which say what a principle says."""

import re
from collections.abc import Sequence

from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.text.words import words

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]+")
_STEM_LETTERS = 4
_MOST_SENTENCES = 40
# A sentence with this share of a principle's words is taken to say it.
_SAYS_IT = 2 / 3


def _split_sentences(essence: str) -> list[str]:
    return list(dict.fromkeys(filter(str.strip, _SENTENCE_END.split(essence))))


def added_sentences(old: str, new: str) -> list[str]:
    """Case, spacing and punctuation make no new sentence."""
    held = {(), *(tuple(words(sentence)) for sentence in _split_sentences(old))}
    return [sentence for sentence in _split_sentences(new) if tuple(words(sentence)) not in held]


def nearest_sentences(essence: str, texts: Sequence[str]) -> list[str]:
    """Of a long essence, only the sentences that share most words with `texts`."""
    wanted = word_stems(" ".join(texts))
    ranked = sorted(
        _split_sentences(essence), key=lambda sentence: -len(wanted & word_stems(sentence))
    )
    return ranked[:_MOST_SENTENCES]


def states_principle(essence: str, principle: str) -> bool:
    wanted = word_stems(principle)
    shared = (len(wanted & word_stems(sentence)) for sentence in _split_sentences(essence))
    return max(shared, default=0) >= _SAYS_IT * len(wanted)


def word_stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in content_words(text))
