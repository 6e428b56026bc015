"""Where two texts differ, word by word."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from ghostpaw_core.text.words import is_unspaced

# A word, a run of white space, or any other single character.
_TOKEN = re.compile(r"\w+|\s+|.")
# A word with the white space after it. Chinese and Japanese go by characters.
# It stays a string, as compiling the wide ranges would slow every hook.
_WORD = r"(?:[\u3000-\u9fff]|[^\s\u3000-\u9fff]+)\s*"
_CLOSING_PUNCTUATION = ".,;:!?。、，"
# Matching takes quadratic time, so a change that spans more lines or tokens shows as replaced.
_MAX_MATCHED = 4_000


class Change(NamedTuple):
    """A stretch of a word diff."""

    op: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> tuple[Change, ...]:
    """The words that turn `old` into `new`. Case, spacing and closing punctuation don't count."""
    changes = _align_tokens(re.findall(_WORD, old), re.findall(_WORD, new), _bare_word)
    return tuple(Change(op, text.strip()) for op, text in changes if text.strip())


def differences(old: str, new: str, min_shared: float = 0) -> list[Change]:
    """The changes from which both texts can be put together again exactly.

    Changed lines that have less than the share `min_shared` in common show as replaced whole.
    """
    old_lines = old.splitlines(keepends=True)
    new_lines = new.splitlines(keepends=True)
    if max(len(old_lines), len(new_lines)) > _MAX_MATCHED:
        old_lines = [old]
        new_lines = [new]
    changes = []
    matcher = SequenceMatcher(None, old_lines, new_lines)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_block = "".join(old_lines[old_start:old_end])
        new_block = "".join(new_lines[new_start:new_end])
        if tag == "equal":
            changes.append(Change("same", new_block))
        else:
            changes.extend(_diff_block(old_block, new_block, min_shared))
    return [change for change in changes if change.text]


def _diff_block(old: str, new: str, min_shared: float) -> list[Change]:
    old_tokens = _split_tokens(old)
    new_tokens = _split_tokens(new)
    # The common start and end are set aside, as matching the rest is slow.
    start = _common_prefix_length(old_tokens, new_tokens)
    end_length = _common_prefix_length(old_tokens[start:][::-1], new_tokens[start:][::-1])
    old_end = len(old_tokens) - end_length
    new_end = len(new_tokens) - end_length
    changes = [
        Change("same", "".join(old_tokens[:start])),
        *_align_tokens(old_tokens[start:old_end], new_tokens[start:new_end]),
        Change("same", "".join(old_tokens[old_end:])),
    ]
    shared_chars = sum(len(change.text) for change in changes if change.op == "same")
    if 2 * shared_chars < min_shared * (len(old) + len(new)):
        return [Change("removed", old), Change("added", new)]
    return changes


def _align_tokens(
    old: list[str], new: list[str], key: Callable[[str], str] = str
) -> Iterator[Change]:
    """The changes between two lists of tokens, which are compared by `key`. Some may be empty."""
    old_done = 0
    new_done = 0
    if max(len(old), len(new)) <= _MAX_MATCHED:
        matcher = SequenceMatcher(str.isspace, list(map(key, old)), list(map(key, new)))
        for old_start, new_start, size in matcher.get_matching_blocks():
            same = "".join(new[new_start : new_start + size])
            # A space between two changes is part of them.
            if not same.strip():
                continue
            yield Change("removed", "".join(old[old_done:old_start]))
            yield Change("added", "".join(new[new_done:new_start]))
            yield Change("same", same)
            old_done = old_start + size
            new_done = new_start + size
    yield Change("removed", "".join(old[old_done:]))
    yield Change("added", "".join(new[new_done:]))


def _bare_word(word: str) -> str:
    return word.strip().rstrip(_CLOSING_PUNCTUATION).casefold()


def _split_tokens(text: str) -> list[str]:
    """In a script without spaces, each character is a token."""
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if is_unspaced(token):
            tokens.extend(token)
        else:
            tokens.append(token)
    return tokens


def _common_prefix_length(first: list[str], second: list[str]) -> int:
    length = 0
    for first_token, second_token in zip(first, second, strict=False):
        if first_token != second_token:
            break
        length += 1
    return length
