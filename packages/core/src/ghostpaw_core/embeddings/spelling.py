"""The words that carry a text's content, and the n-grams by which their spellings compare."""

from ghostpaw_core.text.words import (
    STOP_WORDS,
    character_pairs,
    is_unspaced,
    split_identifiers,
    stem,
    words,
)

_LONGEST_WORD = 40


def content_words(text: str) -> list[str]:
    """Give the folded words and identifier parts, without stop words unless there is nothing else.

    A run of an unspaced script gives its pairs of characters.
    """
    all_words = words(split_identifiers(text))
    kept_words = [word for word in all_words if word not in STOP_WORDS] or all_words
    if text.isascii():
        return kept_words
    pieces = []
    for word in kept_words:
        if is_unspaced(word):
            pieces.extend(character_pairs(word))
        else:
            pieces.append(stem(word))
    return pieces


def character_grams(word: str) -> list[str]:
    """Give the word's runs of three and four characters, with its two ends marked."""
    marked = f"<{word[:_LONGEST_WORD]}>"
    grams = []
    for size in (3, 4):
        for start in range(len(marked) - size + 1):
            grams.append(marked[start : start + size])
    return grams
