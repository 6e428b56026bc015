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
    found = words(split_identifiers(text))
    telling = [word for word in found if word not in STOP_WORDS] or found
    if text.isascii():
        return telling
    return [
        p
        for word in telling
        for p in (character_pairs(word) if is_unspaced(word) else [stem(word)])
    ]


def grams(word: str) -> list[str]:
    """Give the word's runs of three and four characters, with its two ends marked."""
    marked = f"<{word[:_LONGEST_WORD]}>"
    return [marked[at : at + size] for size in (3, 4) for at in range(len(marked) - size + 1)]
