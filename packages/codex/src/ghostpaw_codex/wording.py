"""Which words differ between two claims."""

import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

# A piece carries the white space after it. Chinese and Japanese go by characters.
_PIECE = re.compile(r"(?:[\u3000-\u9fff]|[^\s\u3000-\u9fff]+)\s*")
_PUNCTUATION = ".,;:!?。、，"


class Change(NamedTuple):
    """A stretch of a word diff."""

    op: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> tuple[Change, ...]:
    """The stretches that turn `old` into `new`. Case and closing punctuation don't count."""
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    matcher = SequenceMatcher(None, _keys(before), _keys(after))
    changes = []
    for tag, start, end, new_start, new_end in matcher.get_opcodes():
        removed, added = "".join(before[start:end]), "".join(after[new_start:new_end])
        if tag == "equal":
            changes.append(Change("same", added.strip()))
        else:
            changes += [Change("removed", removed.strip()), Change("added", added.strip())]
    return tuple(change for change in changes if change.text)


def _keys(pieces: list[str]) -> list[str]:
    return [piece.strip().rstrip(_PUNCTUATION).casefold() for piece in pieces]
