"""The stretches of a turn that show why it matched. They have no part in the ranking."""

import re
from bisect import bisect

from ghostpaw_codex._history.turn import Turn
from ghostpaw_core.storage.fulltext import list_query_words
from ghostpaw_core.text import one_line
from ghostpaw_core.text.words import character_pairs, fold, is_unspaced

_SNIPPET_CHARS = 180
_LEAD_CHARS = 40
# A word is sought without its last letters, so that "dropped" shows "drops".
_ENDING_CHARS = 3
_SHORTEST_STEM = 4
_MOST_PLACES_PER_STEM = 4
# The scripts that have case or accents, without ASCII.
_OTHER_LETTER = re.compile("[\u00c0-\u1fff]")


def list_stems(query: str) -> set[str]:
    stems = set()
    for word in list_query_words(query):
        if is_unspaced(word):
            stems.update(character_pairs(word))
        else:
            stems.add(_cut_ending(word))
    return stems


def cut_snippets(turn: Turn, stems: set[str]) -> dict[str, str]:
    """Of what was typed and replied, and of one more part if it has words that those lack."""
    snippets = {}
    for name, text in (("typed", turn.typed), ("reply", turn.reply)):
        if text:
            snippets[name] = _cut_snippet(text, stems)

    shown = _fold_in_place(" ".join(snippets.values()))
    missing_stems = {stem for stem in stems if stem not in shown}
    best_count = 0
    best_part = None
    for name, text in _list_other_parts(turn):
        folded = _fold_in_place(text)
        count = len([stem for stem in missing_stems if stem in folded])
        # Without typed words, the subject is all that says what the turn was.
        if count > best_count or not (turn.typed or best_part):
            best_count = count
            best_part = (name, text)
    if best_part:
        name, text = best_part
        snippets[name] = _cut_snippet(text, missing_stems)
    return snippets


def split_at_matches(text: str, stems: set[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is a word that has one of the stems at its start."""
    if not stems:
        return [(text, False)]
    pattern = "|".join(map(re.escape, sorted(stems, key=len, reverse=True)))
    pieces = []
    done = 0
    for match in re.finditer(pattern, _fold_in_place(text)):
        start, end = match.span()
        if not is_unspaced(match.group()):
            if not _starts_word(text, start):
                continue
            while text[end : end + 1].islower():
                end += 1
        if start >= done:
            pieces.extend([(text[done:start], False), (text[start:end], True)])
            done = end
    pieces.append((text[done:], False))
    return pieces


def _starts_word(text: str, place: int) -> bool:
    """A part of an identifier counts, as in `retryPayment`."""
    if place == 0:
        return True
    before = text[place - 1]
    return (
        not before.isalpha() or is_unspaced(before) or (before.islower() and text[place].isupper())
    )


def _fold_in_place(text: str) -> str:
    """Without case and accents, as the stems are, and with each character where it was."""
    if not text.isascii():
        for letter in set(_OTHER_LETTER.findall(text)):
            text = text.replace(letter, fold(letter)[:1] or letter)
    return text.lower()


def _cut_ending(word: str) -> str:
    if not word.isalpha():
        return word
    return word[: max(_SHORTEST_STEM, len(word) - _ENDING_CHARS)]


def _list_other_parts(turn: Turn) -> list[tuple[str, str]]:
    parts = [("subject", turn.subject), ("pasted", turn.pasted)]
    parts.extend(("file", file) for file in turn.files)
    for command in turn.commands:
        parts.extend([("command", command.command), ("error", command.error)])
    return [(name, text) for name, text in parts if text]


def _cut_snippet(text: str, stems: set[str]) -> str:
    """The first stretch that has the most of the stems."""
    if len(text) <= _SNIPPET_CHARS:
        return one_line(text)
    start = _find_best_start(_find_stems(_fold_in_place(text), stems))
    end = start + _SNIPPET_CHARS
    if start:
        start = max(start, text.find(" ", start, start + _LEAD_CHARS))
    snippet = one_line(text[start:end])
    if start:
        snippet = f"…{snippet}"
    if end < len(text):
        snippet = f"{snippet}…"
    return snippet


def _find_best_start(stems_by_end: dict[int, str]) -> int:
    ends = sorted(stems_by_end)
    stems = [stems_by_end[end] for end in ends]
    best_start = 0
    best_count = len(set(stems[: bisect(ends, _SNIPPET_CHARS)]))
    for end, stem in zip(ends, stems, strict=True):
        start = end - len(stem) - _LEAD_CHARS
        if start <= 0:
            continue
        count = len(set(stems[bisect(ends, start) : bisect(ends, start + _SNIPPET_CHARS)]))
        if count > best_count:
            best_start = start
            best_count = count
    return best_start


def _find_stems(text: str, stems: set[str]) -> dict[int, str]:
    """By the place where each ends."""
    stems_by_end = {}
    for stem in sorted(stems):
        place = -1
        for _ in range(_MOST_PLACES_PER_STEM):
            place = text.find(stem, place + 1)
            if place < 0:
                break
            stems_by_end[place + len(stem)] = stem
    return stems_by_end
