"""Where two texts differ, word by word."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ghostpaw_core.text.words import is_unspaced

_TOKEN = re.compile(r"\w+|\s+|.")
# A word with the white space after it. Chinese and Japanese go by characters.
_WORD = re.compile(r"(?:[\u3000-\u9fff]|[^\s\u3000-\u9fff]+)\s*")
_CLOSING_PUNCTUATION = ".,;:!?。、，"
# Matching takes quadratic time, so a change that spans more lines or tokens shows as replaced.
_MAX_MATCHED = 4_000


class Change(NamedTuple):
    """A stretch of a word diff."""

    op: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> tuple[Change, ...]:
    """The words that turn `old` into `new`. Case, spacing and closing punctuation don't count."""
    changes = _aligned(_WORD.findall(old), _WORD.findall(new), _bare_word)
    return tuple(Change(op, text.strip()) for op, text in changes if text.strip())


def differences(old: str, new: str, alike: float = 0) -> list[Change]:
    """Both texts to the letter, as one run. Lines that share less than `alike` differ whole."""
    before, after = (text.splitlines(keepends=True) for text in (old, new))
    if max(len(before), len(after)) > _MAX_MATCHED:
        before, after = [old], [new]
    changes: list[Change] = []
    for tag, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[i:j]), "".join(after[k:m])
        changes += [Change("same", added)] if tag == "equal" else _by_token(removed, added, alike)
    return [change for change in changes if change.text]


def _by_token(old: str, new: str, alike: float) -> list[Change]:
    before, after = _tokens(old), _tokens(new)
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    head, tail = "".join(before[:start]), "".join(before[len(before) - end :])
    middle = _aligned(before[start : len(before) - end], after[start : len(after) - end])
    changes = [Change("same", head), *middle, Change("same", tail)]
    shared = sum(len(change.text) for change in changes if change.op == "same")
    is_alike = 2 * shared >= alike * (len(old) + len(new))
    return changes if is_alike else [Change("removed", old), Change("added", new)]


def _aligned(
    before: list[str], after: list[str], key: Callable[[str], str] = str
) -> Iterator[Change]:
    i = k = 0
    if max(len(before), len(after)) <= _MAX_MATCHED:
        matcher = SequenceMatcher(str.isspace, [*map(key, before)], [*map(key, after)])
        for at, to, size in matcher.get_matching_blocks():
            # A space between two changes is part of them.
            if (same := "".join(after[to : to + size])).strip():
                yield Change("removed", "".join(before[i:at]))
                yield Change("added", "".join(after[k:to]))
                yield Change("same", same)
                i, k = at + size, to + size
    yield Change("removed", "".join(before[i:]))
    yield Change("added", "".join(after[k:]))


def _bare_word(word: str) -> str:
    return word.strip().rstrip(_CLOSING_PUNCTUATION).casefold()


def _tokens(text: str) -> list[str]:
    found = _TOKEN.findall(text)
    return [part for token in found for part in (token if is_unspaced(token) else [token])]


def _shared_length(one: list[str], other: list[str]) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
