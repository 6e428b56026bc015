"""Which line of a file has taken the place of one that it had before."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from ghostpaw_codex._schema.claim_context import SplitClaim, clean_part
from ghostpaw_codex._schema.claim_keys import claim_key
from ghostpaw_core.text.words import STOP_WORDS, words

# The share of their words that a line and its rewording have in common.
_REWORDED_FROM = 0.5
# A word that is in more lines than this doesn't help to find the right one.
_MOST_LINES_PER_WORD = 200
# Each way in which a claim ever joined its context to its line.
_JOINT = re.compile(r" [>—–] |[:：] (?=`)")


def pair_edits(
    removed: Mapping[int, SplitClaim],
    present: Mapping[int, SplitClaim],
    may_replace: Callable[[int, int], bool] = lambda belief_id, line: True,
) -> dict[int, int]:
    """By the id of a removed belief, the number of the line that is most like it.

    Only the lines' own words count, so a line is found under another heading. Of equals, the one
    with more of the same headings is taken. No line is used twice.
    """
    candidates = []
    for similarity, belief_id, line in _find_similar_lines(removed, present):
        if may_replace(belief_id, line):
            shared_headings = set(removed[belief_id].context) & set(present[line].context)
            candidates.append((-similarity, -len(shared_headings), belief_id, line))
    line_by_id: dict[int, int] = {}
    used_lines = set()
    for _, _, belief_id, line in sorted(candidates):
        if belief_id not in line_by_id and line not in used_lines:
            line_by_id[belief_id] = line
            used_lines.add(line)
    return line_by_id


def pair_shorter_forms(older: Mapping[int, str], present: Mapping[int, str]) -> dict[int, int]:
    """By a belief's id, the number of the line whose claim is the belief's, with more context."""
    if not older:
        return {}
    lines_by_ending = defaultdict(list)
    for line, claim in present.items():
        pieces = _split_pieces(claim)
        lines_by_ending[pieces[-1]].append((line, set(pieces)))
    line_by_id = {}
    for belief_id, claim in older.items():
        pieces = _split_pieces(claim)
        for line, whole_pieces in lines_by_ending[pieces[-1]]:
            if whole_pieces.issuperset(pieces):
                line_by_id[belief_id] = line
                break
    return line_by_id


def _split_pieces(claim: str) -> list[str]:
    return [claim_key(clean_part(piece)) for piece in _JOINT.split(claim)]


def _find_similar_lines(
    removed: Mapping[int, SplitClaim], present: Mapping[int, SplitClaim]
) -> Iterator[tuple[float, int, int]]:
    """The similarity, the belief's id and the line's number of each similar pair."""
    if not removed:
        return
    lines_by_word = defaultdict(list)
    word_counts = {}
    for line, claim in present.items():
        line_words = _content_words(claim.line)
        word_counts[line] = len(line_words)
        for word in line_words:
            lines_by_word[word].append(line)

    for belief_id, claim in removed.items():
        belief_words = _content_words(claim.line)
        shared_counts: Counter[int] = Counter()
        for word in belief_words:
            if len(lines_by_word[word]) <= _MOST_LINES_PER_WORD:
                shared_counts.update(lines_by_word[word])
        for line, shared_count in shared_counts.items():
            similarity = 2 * shared_count / (len(belief_words) + word_counts[line])
            if similarity >= _REWORDED_FROM:
                yield similarity, belief_id, line


def _content_words(text: str) -> set[str]:
    """A line without any has its whole text as one."""
    return set(words(text)) - STOP_WORDS or {claim_key(text)}
