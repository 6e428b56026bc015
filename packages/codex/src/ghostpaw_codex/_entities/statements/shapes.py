"""What a text looks like, by its punctuation and its length alone."""

import re

from ghostpaw_core.text.words import is_unspaced

COLONS = (":", "：")
SENTENCE_ENDS = tuple(".!?。！？")
LONGEST_LABEL = 200

_MOST_LABEL_WORDS = 2
_MOST_KEY_WORDS = 3
_FEWEST_SENTENCE_WORDS = 4
# "Port: 5433" or "timeout = 30".
_KEY_AND_VALUE = re.compile(r"([^:：=]{1,40})(?:: |：| = )(.+)")


def word_count(text: str) -> int:
    """About how many words the text has, in any script."""
    return sum(len(chunk) // 2 if is_unspaced(chunk) else 1 for chunk in text.split())


def is_label(text: str) -> bool:
    """Whether the text needs no claim of its own, once it is part of those that stand under it."""
    if text.endswith(COLONS):
        return len(text) <= LONGEST_LABEL
    if text.endswith(SENTENCE_ENDS) or is_pair(text):
        return False
    return word_count(text) <= _MOST_LABEL_WORDS


def is_pair(text: str) -> bool:
    pair = _KEY_AND_VALUE.fullmatch(text)
    return pair is not None and word_count(pair[1]) <= _MOST_KEY_WORDS


def is_sentence(text: str) -> bool:
    if word_count(text) < _FEWEST_SENTENCE_WORDS:
        return False
    return not (text[0].islower() or text.endswith(COLONS))
