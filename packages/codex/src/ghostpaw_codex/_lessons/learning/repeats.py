"""Counting how often a prompt was typed, in the same or nearly the same words."""

import re
from collections import defaultdict
from collections.abc import Iterable
from math import ceil

# Of the words that either of two near prompts has, both have this share.
_NEAR_SHARE = 0.6
_COMPARED_CHARS = 500
# Chinese and Japanese have no spaces, so each character stands for a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")

Words = frozenset[str]


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class RepeatCounter:
    def __init__(self, prompts: Iterable[str]) -> None:
        self._counts: dict[Words, int] = defaultdict(int)
        for prompt in prompts:
            self._counts[_words_in(prompt)] += 1
        self._prompts_by_word: dict[str, list[Words]] = defaultdict(list)
        for words in self._counts:
            for word in words:
                self._prompts_by_word[word].append(words)

    def count(self, prompt: str) -> int:
        """The prompts that are near this one, itself included. One word asks for nothing."""
        words = _words_in(prompt)
        if len(words) <= 1:
            return 0
        # A near prompt lacks only so many of the words, so it has one of the rarest.
        most_missing = len(words) - ceil(_NEAR_SHARE * len(words))
        rarest_first = sorted(words, key=lambda word: len(self._prompts_by_word[word]))
        candidates: set[Words] = set()
        for word in rarest_first[: most_missing + 1]:
            candidates.update(self._prompts_by_word[word])
        return sum(self._counts[other] for other in candidates if _are_near(words, other))


def _words_in(prompt: str) -> Words:
    return frozenset(split_words(prompt[:_COMPARED_CHARS]))


def _are_near(first: Words, second: Words) -> bool:
    shared = len(first & second)
    return shared >= _NEAR_SHARE * (len(first) + len(second) - shared)
