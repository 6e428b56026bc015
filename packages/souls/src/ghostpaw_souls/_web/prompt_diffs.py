"""What changed in a prompt between versions, in full or in short."""

from collections.abc import Iterable, Iterator

from ghostpaw_core.text import clip
from ghostpaw_core.text.differences import Change, differences
from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._entities.versions.version import Version

# Lines that share less than this are easier to read whole than word by word.
_MIN_LINE_SIMILARITY = 0.5
_CONTEXT_CHARS = 36
_CHANGE_CHARS = 400
_PIECES_SHOWN = 40


def prompt_changes(before: str, after: str) -> list[Change]:
    # With a line end after each, adding a trait doesn't change the line before it.
    return differences(f"{before}\n", f"{after}\n", _MIN_LINE_SIMILARITY)


def short_changes_by_version(visit: Visit, versions: Iterable[Version]) -> dict[int, list[Change]]:
    """What each version changed, in short, by its number."""
    changes_by_number = {}
    for version in versions:
        previous_number = max(version.number - 1, 1)
        changes = changes_between(visit, version.soul_id, previous_number, version.number)
        changes_by_number[version.number] = list(_abridge_changes(changes))
    return changes_by_number


def changes_between(visit: Visit, soul_id: int, old: int, new: int) -> list[Change]:
    """The changes between two versions' prompts, or if there are none, in their provenance."""
    before = read.render_soul(visit.db, soul_id, version=old)
    after = read.render_soul(visit.db, soul_id, version=new)
    if before == after:
        before = read.render_soul(visit.db, soul_id, version=old, include_provenance=True)
        after = read.render_soul(visit.db, soul_id, version=new, include_provenance=True)
    return prompt_changes(before, after)


def _abridge_changes(pieces: list[Change]) -> Iterator[Change]:
    """The changes, each with a little of its own line around it."""
    if all(piece.op == "same" for piece in pieces):
        return
    is_mid_line = False
    for index, (kind, text) in enumerate(pieces[:_PIECES_SHOWN]):
        if kind == "same":
            is_last = index == len(pieces) - 1
            text = _abridge_context(text, starts_mid_line=is_mid_line, is_last=is_last)
        elif len(text) > _CHANGE_CHARS:
            text = _clip_keeping_line_end(text)
        is_mid_line = bool(text) and not text.endswith("\n")
        yield Change(kind, text)
    if len(pieces) > _PIECES_SHOWN:
        yield Change("same", "…")


def _clip_keeping_line_end(text: str) -> str:
    clipped = clip(text, _CHANGE_CHARS)
    if text.endswith("\n"):
        return clipped + "\n"
    return clipped


def _abridge_context(text: str, *, starts_mid_line: bool, is_last: bool) -> str:
    """Of unchanged text, keep a few words after the previous change and before the next one."""
    lines = text.split("\n")
    is_one_line = len(lines) == 1
    if starts_mid_line and is_one_line and len(text) <= 2 * _CONTEXT_CHARS:
        return text
    context = ""
    if starts_mid_line:
        separator = " " if is_one_line else "\n"
        context += clip(lines[0], _CONTEXT_CHARS) + separator
    if not is_last:
        context += _last_words(lines[-1])
    return context


def _last_words(line: str) -> str:
    if len(line) <= _CONTEXT_CHARS:
        return line
    ending = line[-_CONTEXT_CHARS:]
    # The first word is probably cut, so it is dropped.
    return "…" + ending.split(" ", 1)[-1]
