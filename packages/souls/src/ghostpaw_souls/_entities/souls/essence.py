"""An essence as sentences: which are new, and which say what a principle says."""

import re
from collections.abc import Sequence

from ghostpaw_core.embeddings.spelling import content_words
from ghostpaw_core.text.words import words

# The space in "One. Two", a line break, or a Chinese or Japanese full stop.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]+")
_STEM_LETTERS = 4
_MAX_SENTENCES = 40
# A sentence with this share of a principle's words is taken to say it.
_MIN_SHARE_OF_WORDS = 2 / 3


def _split_sentences(essence: str) -> list[str]:
    """The distinct sentences, in order."""
    sentences = [sentence for sentence in _SENTENCE_END.split(essence) if sentence.strip()]
    return list(dict.fromkeys(sentences))


def added_sentences(old: str, new: str) -> list[str]:
    """The sentences of `new` that `old` lacks, ignoring case, spacing and punctuation."""
    old_wordings = {tuple(words(sentence)) for sentence in _split_sentences(old)}
    added = []
    for sentence in _split_sentences(new):
        wording = tuple(words(sentence))
        if wording and wording not in old_wordings:
            added.append(sentence)
    return added


def nearest_sentences(essence: str, texts: Sequence[str]) -> list[str]:
    """Of a long essence, only the sentences that share most words with `texts`."""
    wanted_stems = word_stems(" ".join(texts))
    ranked = sorted(
        _split_sentences(essence), key=lambda sentence: -len(wanted_stems & word_stems(sentence))
    )
    return ranked[:_MAX_SENTENCES]


def states_principle(essence: str, principle: str) -> bool:
    """Whether one sentence of the essence has most of the principle's words."""
    wanted_stems = word_stems(principle)
    shared_counts = (
        len(wanted_stems & word_stems(sentence)) for sentence in _split_sentences(essence)
    )
    return max(shared_counts, default=0) >= _MIN_SHARE_OF_WORDS * len(wanted_stems)


def word_stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LETTERS] for word in content_words(text))
