"""A soul's versions: the timeline, and any two compared."""

from collections.abc import Iterator
from typing import Any

from ghostpaw_core.text import clip
from ghostpaw_core.web import Visit
from ghostpaw_core.web.differences import Piece, differences
from ghostpaw_souls import read
from ghostpaw_souls.web.declaration import site
from ghostpaw_souls.web.preview import ALIKE
from ghostpaw_souls.web.sheet import heading_of

_CONTEXT_CHARS = 70
_CHANGE_CHARS = 400
_PIECES_SHOWN = 40


@site.page("/souls/{soul_id:int}/history", "history.html")
def history(visit: Visit, soul_id: int) -> dict[str, Any]:
    versions = read.list_versions(visit.db, soul_id, newest_first=True, **visit.window())
    changes = {
        each.number: list(_abridged(_changes(visit, soul_id, each.number - 1, each.number)))
        for each in versions
        if each.number > 1
    }
    levels = read.get_level_history(visit.db, soul_id, include_reverted=True)
    return heading_of(visit, soul_id) | {
        "versions": versions,
        "changes": changes,
        "levels": {level.version: level for level in levels},
    }


@site.page("/souls/{soul_id:int}/compare", "compare.html")
def compare(visit: Visit, soul_id: int) -> dict[str, Any]:
    current = read.get_soul(visit.db, soul_id).version
    new = visit.number("new") or current
    old = visit.number("old") or max(new - 1, 1)
    pieces = _changes(visit, soul_id, old, new)
    return heading_of(visit, soul_id) | {"old": old, "new": new, "pieces": pieces}


def _changes(visit: Visit, soul_id: int, old: int, new: int) -> list[Piece]:
    """Between two prompts; where those are equal, between their traits' provenance."""
    for with_provenance in (False, True):
        before, after = (
            read.render_soul(visit.db, soul_id, version=number, include_provenance=with_provenance)
            for number in (old, new)
        )
        if before != after:
            break
    return differences(f"{before}\n", f"{after}\n", ALIKE)


def _abridged(pieces: list[Piece]) -> Iterator[Piece]:
    """The changes, each with a little of its own line around it."""
    if all(piece.kind == "same" for piece in pieces):
        return
    in_a_line = False
    for at, (kind, text) in enumerate(pieces[:_PIECES_SHOWN]):
        if kind == "same":
            text = _context(text, after_change=in_a_line, is_last=at == len(pieces) - 1)
        elif len(text) > _CHANGE_CHARS:
            text = clip(text, _CHANGE_CHARS) + "\n" * text.endswith("\n")
        in_a_line = bool(text) and not text.endswith("\n")
        yield Piece(kind, text)
    if len(pieces) > _PIECES_SHOWN:
        yield Piece("same", "…")


def _context(text: str, *, after_change: bool, is_last: bool) -> str:
    """Of unchanged text, the rest of the last change's line and the start of the next one's."""
    first, *others = text.split("\n")
    if not others and after_change and len(text) <= 2 * _CONTEXT_CHARS:
        return text
    rest = clip(first, _CONTEXT_CHARS) + ("\n" if others else " ") if after_change else ""
    start = "" if is_last else [first, *others][-1]
    return rest + clip(start[::-1], _CONTEXT_CHARS)[::-1]
