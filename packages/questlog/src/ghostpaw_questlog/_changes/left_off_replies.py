"""Dropping the replies that the `stop` hook has kept, where they may quote an erased record."""

import re
import sqlite3
from collections.abc import Iterable
from itertools import pairwise

from ghostpaw_core import notices, storage
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.text.words import STOP_WORDS, character_pairs, is_unspaced, words

# A shorter word, such as "tests", is in many replies by chance.
_RARE_WORD_CHARS = 8
_CODE_CHARS = 4
# A word that doesn't begin its sentence, as "Mara" in "Call Mara".
_INNER_WORD = r"(?<=[\w,] )\w+"


def erase_replies_about(db: sqlite3.Connection, rows: Iterable[sqlite3.Row]) -> None:
    """Erase each reply that quotes a text in these rows, unless the transaction is rolled back."""
    texts = [value for row in rows for value in row if isinstance(value, str)]
    storage.after_commit(db, lambda: _erase_quoting_replies(db, texts))


def _erase_quoting_replies(db: sqlite3.Connection, texts: list[str]) -> None:
    from ghostpaw_core.hooks.journal import open_journal

    try:
        with open_journal(storage.file_of(db), create=False) as journal:
            if not journal.list_replies():
                return
            erased = _ErasedWording(texts)
            journal.erase_replies(erased.is_quoted_in)
            remaining = [reply.text for _, reply in journal.list_replies()]
    except GhostPawError as error:
        _warn_of_replies(f"Where a worktree left off may still quote it. {error.message}")
        return
    if any(erased.shares_word_with(reply) for reply in remaining):
        _warn_of_replies("A left-off reply that only shares a word with it was kept.")


def _warn_of_replies(message: str) -> None:
    notices.add("left_off_remains", f"{message} `left-off --erase` drops them all.")


class _ErasedWording:
    """The words of erased texts, without those such as "the"."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words: set[str] = set()
        self._word_pairs: set[tuple[str, str]] = set()
        # Words that give something away even when they stand alone.
        self._telling_words: set[str] = set()
        for text in texts:
            # A record's tags and notes come as one text, with a line or more for each.
            for line in text.splitlines():
                self._add_line(line)

    def _add_line(self, line: str) -> None:
        line_words = _list_content_words(line)
        self._words.update(line_words)
        self._word_pairs.update(pairwise(line_words))
        self._telling_words.update(_find_names(line))
        for word in line_words:
            if len(line_words) == 1 or _is_rare(word):
                self._telling_words.add(word)

    def is_quoted_in(self, reply: str) -> bool:
        """Whether it has two of the words in a row, a telling one, or one as a name."""
        reply_words = _list_content_words(reply)
        if self._word_pairs.intersection(pairwise(reply_words)):
            return True
        if self._telling_words.intersection(reply_words):
            return True
        return bool(self._words & _find_names(reply))

    def shares_word_with(self, reply: str) -> bool:
        return bool(self._words.intersection(_list_content_words(reply)))


def _is_rare(word: str) -> bool:
    """A long word, a code such as "4711", or two characters of a script without spaces."""
    if len(word) >= _RARE_WORD_CHARS or is_unspaced(word):
        return True
    return len(word) >= _CODE_CHARS and not word.isalpha()


def _find_names(text: str) -> set[str]:
    names: set[str] = set()
    for word in re.findall(_INNER_WORD, text):
        if word[0].isupper():
            names.update(_list_content_words(word))
    return names


def _list_content_words(text: str) -> list[str]:
    content: list[str] = []
    for word in words(text):
        if is_unspaced(word):
            content += character_pairs(word)
        elif word not in STOP_WORDS:
            content.append(word)
    return content
