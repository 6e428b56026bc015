"""How an imported claim holds what its line stands under: "Safety > Ask first — Commit .env".

Both imports and the upgrade steps go by this.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

BETWEEN_PARTS = " > "
BEFORE_LINE = " — "

_LONGEST_PART = 240
_SHORTEST_CUT_PART = 80
_CLOSING_MARKS = ".:：。 "
# A copy of such a file keeps its title under any name.
_CLIENT_FILES = ("claude.md", "agents.md", "gemini.md", "memory.md")


class SplitClaim(NamedTuple):
    """`context` has the headings, lead-ins and parent items, from the outermost."""

    context: tuple[str, ...]
    line: str


def join_claim(context: Iterable[str], line: str) -> str:
    parts = [part for part in map(clean_part, context) if part]
    if not parts:
        return line
    return BETWEEN_PARTS.join(parts) + BEFORE_LINE + line


def split_claim(claim: str, provenance: str | None) -> SplitClaim:
    """A claim's context and its own line. One that wasn't imported has no context.

    Anybody may write a dash, so the provenance must name the context's first part too.
    """
    head, separator, line = claim.partition(BEFORE_LINE)
    if separator and provenance:
        context = tuple(head.split(BETWEEN_PARTS))
        if context[0] in _find_places(provenance, context[0]):
            return SplitClaim(context, line)
    return SplitClaim((), claim)


def drop_outer_context(claim: str) -> str:
    """The line with only its nearest heading. The outer ones would make a file's vectors alike."""
    head, separator, line = claim.partition(BEFORE_LINE)
    if not separator:
        return claim
    return head.rpartition(BETWEEN_PARTS)[2] + BEFORE_LINE + line


def shorten_context(claim: str, provenance: str | None, limit: int) -> str:
    """Make room for the line of a claim that will be cut at `limit`. Every part stays."""
    context, line = split_claim(claim, provenance)
    if len(claim) <= limit or not context:
        return claim
    room = max(limit - len(line), limit // 2) // len(context) - len(BETWEEN_PARTS)
    return join_claim(
        (_elide_middle(part, max(room, _SHORTEST_CUT_PART)) for part in context), line
    )


@lru_cache(maxsize=512)
def clean_part(text: str) -> str:
    """A heading as a claim has it: on one line, and without the dash that ends a context."""
    part = " ".join(text.split()).rstrip(_CLOSING_MARKS)
    part = re.sub(r"(?<!\S)—(?!\S)", "–", part)
    return _elide_middle(part, _LONGEST_PART)


def drop_file_title(headings: Sequence[str], file_name: str) -> Sequence[str]:
    """Leave out a first heading that only repeats the file's name, such as "CLAUDE.md".

    "Never" stays in `never.md`, as the claim doesn't show its file.
    """
    if not headings:
        return headings
    title = headings[0].casefold()
    name = file_name.casefold()
    if title in (name, *_CLIENT_FILES) or (name in _CLIENT_FILES and name == f"{title}.md"):
        return headings[1:]
    return headings


def _find_places(provenance: str, part: str) -> list[str]:
    """The headings that a provenance names. A "; " joins provenances, unless the part has one."""
    places = provenance.split(BETWEEN_PARTS)[1:]
    return [clean_part("; ".join(place.split("; ")[: part.count("; ") + 1])) for place in places]


def _elide_middle(text: str, limit: int) -> str:
    """A long lead-in makes its point at its start or at its end. No word is cut."""
    if len(text) <= limit:
        return text
    half = limit // 2 - 2
    start = text[:half].rsplit(" ", 1)[0]
    end = text[-half:].split(" ", 1)[-1]
    return f"{start} … {end}"
