"""An open pair as one line of a brief or a hook, so that no limit can part the two."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.given_lines import BETWEEN_NEAR, BETWEEN_RIVALS
from ghostpaw_codex._schema.claim_context import shorten_context
from ghostpaw_codex._views.recall.open_pairs import OpenPair
from ghostpaw_core.brief import MAX_LINE_CHARS
from ghostpaw_core.text import clip, one_line
from ghostpaw_core.text.secrets import mask_secrets


class PairLine(NamedTuple):
    """Unless it `is_whole`, it lacks a part of a belief, which needs a line of its own too."""

    text: str
    is_whole: bool


def format_pair_line(
    pair: OpenPair, format_notes: Callable[[Belief], str], loaded: Mapping[int, str]
) -> PairLine:
    """A line that the client loads by itself is named by its place in `loaded`."""
    beliefs = (pair.older, pair.newer)
    notes = [format_notes(belief) for belief in beliefs]
    claims = [one_line(mask_secrets(belief.current_claim)) for belief in beliefs]
    for index, belief in enumerate(beliefs):
        if belief.id in loaded:
            claims[index] = f"the line at {loaded[belief.id]}"
    separator = BETWEEN_RIVALS if pair.is_conflict else BETWEEN_NEAR
    room = MAX_LINE_CHARS - len(separator) - sum(len(note) + 1 for note in notes)
    # A short claim leaves its room to the other.
    limit = max(room // 2, room - min(map(len, claims)))
    sides = [
        f"{note} {clip(shorten_context(claim, belief.provenance, limit), limit)}"
        for belief, note, claim in zip(beliefs, notes, claims, strict=True)
    ]
    is_whole = max(map(len, claims)) <= limit and not any(each.would_replace for each in beliefs)
    return PairLine(separator.join(sides), is_whole)
