"""Dropping the replies that the `stop` hook has kept, where they may quote an erased record."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core import notices, storage
from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.text.words import STOP_WORDS, character_pairs, is_unspaced, words


def erase_replies_about(db: sqlite3.Connection, rows: Iterable[sqlite3.Row]) -> None:
    """Erase each reply that shares a word with a text in these rows. Nothing depends on them."""
    from ghostpaw_core.hooks.journal import open_journal

    erased_words: set[str] = set()
    for row in rows:
        for value in row:
            if isinstance(value, str):
                erased_words |= _content_words(value)

    def shares_a_word(reply: str) -> bool:
        return not erased_words.isdisjoint(_content_words(reply))

    try:
        with open_journal(storage.file_of(db), create=False) as journal:
            journal.erase_replies(shares_a_word)
    except GhostPawError as error:
        message = f"Where a worktree left off may still quote it. {error.message}"
        notices.add("left_off_remains", f"{message} Run `left-off --erase`.")


def _content_words(text: str) -> set[str]:
    content: set[str] = set()
    for word in words(text):
        if is_unspaced(word):
            content.update(character_pairs(word))
        elif word not in STOP_WORDS:
            content.add(word)
    return content
