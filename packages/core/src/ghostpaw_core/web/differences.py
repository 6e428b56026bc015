"""Where two texts differ, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ghostpaw_core.words import is_unspaced

_TOKEN = re.compile(r"\w+|\s+|.")
# Matching takes quadratic time, so a change that spans more lines or tokens shows as replaced.
_MAX_MATCHED = 3_000


class Piece(NamedTuple):
    """`kind` is "del" for text that only the old one has, and "ins" for text only in the new."""

    kind: Literal["same", "del", "ins"]
    text: str


def differences(old: str, new: str, alike: float = 0) -> list[Piece]:
    """Both texts as one run of pieces. Lines that share less than `alike` differ as a whole."""
    before, after = (text.splitlines(keepends=True) for text in (old, new))
    if max(len(before), len(after)) > _MAX_MATCHED:
        before, after = [old], [new]
    pieces: list[Piece] = []
    for change, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        removed, added = "".join(before[i:j]), "".join(after[k:m])
        pieces += [Piece("same", added)] if change == "equal" else _by_word(removed, added, alike)
    return [piece for piece in pieces if piece.text]


def _by_word(old: str, new: str, alike: float) -> Iterator[Piece]:
    before, after = _tokens(old), _tokens(new)
    start = _shared_length(before, after)
    end = _shared_length(before[start:][::-1], after[start:][::-1])
    head, tail = "".join(before[:start]), "".join(before[len(before) - end :])
    middle = _matched(before[start : len(before) - end], after[start : len(after) - end])
    pieces = [Piece("same", head), *middle, Piece("same", tail)]
    shared = sum(len(piece.text) for piece in pieces if piece.kind == "same")
    is_alike = 2 * shared >= alike * (len(old) + len(new))
    yield from pieces if is_alike else (Piece("del", old), Piece("ins", new))


def _matched(before: list[str], after: list[str]) -> Iterator[Piece]:
    i = k = 0
    if max(len(before), len(after)) <= _MAX_MATCHED:
        for at, to, size in SequenceMatcher(str.isspace, before, after).get_matching_blocks():
            # A space between two changes is part of them.
            if (same := "".join(before[at : at + size])).strip():
                yield Piece("del", "".join(before[i:at]))
                yield Piece("ins", "".join(after[k:to]))
                yield Piece("same", same)
                i, k = at + size, to + size
    yield Piece("del", "".join(before[i:]))
    yield Piece("ins", "".join(after[k:]))


def _tokens(text: str) -> list[str]:
    found = _TOKEN.findall(text)
    return [part for token in found for part in (token if is_unspaced(token) else [token])]


def _shared_length(one: list[str], other: list[str]) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(unequal, min(len(one), len(other)))
