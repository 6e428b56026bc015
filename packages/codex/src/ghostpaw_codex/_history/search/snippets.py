"""The stretches of a turn that show why it matched. They have no part in the ranking."""

from bisect import bisect

from ghostpaw_codex._history.turn import Turn
from ghostpaw_core.storage.fulltext import list_query_words
from ghostpaw_core.text import one_line

_SNIPPET_CHARS = 180
_LEAD_CHARS = 40
# A word is sought without its last letters, so that "dropped" shows "drops".
_ENDING_CHARS = 3
_SHORTEST_STEM = 4
_MOST_PLACES_PER_STEM = 4


def list_stems(query: str) -> set[str]:
    return {_cut_ending(word) for word in list_query_words(query)}


def cut_snippets(turn: Turn, stems: set[str]) -> dict[str, str]:
    """Of what was typed and replied, and of one more part if it has words that those lack."""
    snippets = {}
    for name, text in (("typed", turn.typed), ("reply", turn.reply)):
        if text:
            snippets[name] = _cut_snippet(text, stems)

    shown = " ".join(snippets.values()).lower()
    missing_stems = {stem for stem in stems if stem not in shown}
    best_count = 0
    best_part = None
    for name, text in _list_other_parts(turn):
        lowered = text.lower()
        count = len([stem for stem in missing_stems if stem in lowered])
        # Without typed words, the subject is all that says what the turn was.
        if count > best_count or not (turn.typed or best_part):
            best_count = count
            best_part = (name, text)
    if best_part:
        name, text = best_part
        snippets[name] = _cut_snippet(text, missing_stems)
    return snippets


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
    stems_by_end = _find_stems(text.lower(), stems)
    ends = sorted(stems_by_end)
    found_stems = [stems_by_end[end] for end in ends]

    def count_stems_from(start: int) -> int:
        first = bisect(ends, start)
        return len(set(found_stems[first : bisect(ends, start + _SNIPPET_CHARS)]))

    starts = [0, *(max(0, end - len(stems_by_end[end]) - _LEAD_CHARS) for end in ends)]
    start = max(starts, key=count_stems_from)
    end = start + _SNIPPET_CHARS
    if start:
        start = max(start, text.find(" ", start, start + _LEAD_CHARS))
    snippet = one_line(text[start:end])
    if start:
        snippet = f"…{snippet}"
    if end < len(text):
        snippet = f"{snippet}…"
    return snippet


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
