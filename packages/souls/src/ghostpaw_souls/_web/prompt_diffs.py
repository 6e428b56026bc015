"""What changed in a prompt between versions, in full or in short."""

from collections.abc import Iterable, Iterator

from ghostpaw_core.text import clip
from ghostpaw_core.text.differences import Change, differences
from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.versions.version import Version

# Lines that share less than this are easier to read whole than word by word.
_ALIKE = 0.5
_CONTEXT_CHARS = 36
_CHANGE_CHARS = 400
_PIECES_SHOWN = 40


def prompt_changes(before: str, after: str) -> list[Change]:
    # With a line end after each, adding a trait doesn't change the line before it.
    return differences(f"{before}\n", f"{after}\n", _ALIKE)


def short_changes_by_version(visit: Visit, versions: Iterable[Version]) -> dict[int, list[Change]]:
    """What each version changed, in short, by its number."""
    return {
        each.number: list(
            _abridge_changes(
                changes_between(visit, each.soul_id, max(each.number - 1, 1), each.number)
            )
        )
        for each in versions
    }


def changes_between(visit: Visit, soul_id: int, old: int, new: int) -> list[Change]:
    """Between two prompts; where those are equal, between their traits' provenance."""
    for with_provenance in (False, True):
        before, after = (
            read.render_soul(visit.db, soul_id, version=number, include_provenance=with_provenance)
            for number in (old, new)
        )
        if before != after:
            break
    return prompt_changes(before, after)


def _abridge_changes(pieces: list[Change]) -> Iterator[Change]:
    """The changes, each with a little of its own line around it."""
    if all(piece.op == "same" for piece in pieces):
        return
    in_a_line = False
    for at, (kind, text) in enumerate(pieces[:_PIECES_SHOWN]):
        if kind == "same":
            text = _context(text, after_change=in_a_line, is_last=at == len(pieces) - 1)
        elif len(text) > _CHANGE_CHARS:
            text = clip(text, _CHANGE_CHARS) + "\n" * text.endswith("\n")
        in_a_line = bool(text) and not text.endswith("\n")
        yield Change(kind, text)
    if len(pieces) > _PIECES_SHOWN:
        yield Change("same", "…")


def _context(text: str, *, after_change: bool, is_last: bool) -> str:
    """Of unchanged text, the rest of the last change's line and the start of the next one's."""
    first, *others = text.split("\n")
    if not others and after_change and len(text) <= 2 * _CONTEXT_CHARS:
        return text
    rest = clip(first, _CONTEXT_CHARS) + ("\n" if others else " ") if after_change else ""
    start = "" if is_last else [first, *others][-1]
    if len(start) > _CONTEXT_CHARS:
        start = "…" + start[-_CONTEXT_CHARS:].split(" ", 1)[-1]
    return rest + start
