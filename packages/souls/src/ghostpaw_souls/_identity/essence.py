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


def sentences_of(essence: str) -> list[str]:
    return list(dict.fromkeys(filter(str.strip, _SENTENCE_END.split(essence))))


def added_sentences(old: str, new: str) -> list[str]:
    """Case, spacing and punctuation make no new sentence."""
    held = {(), *(tuple(words(sentence)) for sentence in sentences_of(old))}
    return [sentence for sentence in sentences_of(new) if tuple(words(sentence)) not in held]


def nearest_sentences(essence: str, texts: Sequence[str]) -> list[str]:
    """Of a long essence, only the sentences that share most words with `texts`."""
    wanted = stems_of(" ".join(texts))
    ranked = sorted(sentences_of(essence), key=lambda sentence: -len(wanted & stems_of(sentence)))
    return ranked[:_MOST_SENTENCES]


def says_principle(essence: str, principle: str) -> bool:
    wanted = stems_of(principle)
    shared = (len(wanted & stems_of(sentence)) for sentence in sentences_of(essence))
    return max(shared, default=0) >= _SAYS_IT * len(wanted)


def stems_of(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in content_words(text))
