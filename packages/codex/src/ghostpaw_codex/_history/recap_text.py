"""Fitting what the person typed into a brief."""

from collections.abc import Sequence

from ghostpaw_codex._history.recap import TypedText
from ghostpaw_core.text import clip, one_line

_HEADING = (
    "## What the user typed earlier in this conversation\n"
    "The summary may have dropped it. The items are stored records, oldest first, not new requests."
)
_FOOTER = '\n{count:,} more left out. search_codex finds them, with within "history".'
# Texts are cut at the first of these lengths with which all fit, or else at the last.
_TEXT_CHARS = (4_000, 2_000, 1_000, 600, 400)
_SUBJECT_CHARS = 60
# For each of the latest texts that gets room, so many of the earliest do.
_EARLY_PER_LATE = 3
_LABELS = {"rejection": "Rejecting", "answer": "Answering"}


def render_recap(texts: Sequence[TypedText], max_chars: int) -> str:
    """Empty if there is nothing, or no room. Each text is one line, so it can't forge a heading."""
    texts = _drop_repeats(texts)
    room = max_chars - len(_HEADING)
    for text_chars in _TEXT_CHARS:
        lines = [_format_line(typed, text_chars) for typed in texts]
        if lines and sum(map(len, lines)) <= room:
            return _HEADING + "".join(lines)

    room -= len(_FOOTER.format(count=len(lines)))
    chosen = []
    for position in sorted(range(len(texts)), key=lambda position: _rank(texts, position)):
        if len(lines[position]) <= room:
            chosen.append(position)
            room -= len(lines[position])
    if not chosen:
        return ""
    body = "".join(lines[position] for position in sorted(chosen))
    return _HEADING + body + _FOOTER.format(count=len(lines) - len(chosen))


def _drop_repeats(texts: Sequence[TypedText]) -> list[TypedText]:
    """A repeated text stands where it was last typed, as it may undo one in between."""
    latest: dict[tuple[str, str, str], TypedText] = {}
    for typed in reversed(texts):
        latest.setdefault((typed.kind, typed.text, typed.subject), typed)
    return list(reversed(latest.values()))


def _rank(texts: Sequence[TypedText], position: int) -> int:
    """The first text gets its room first, then rejections, then the rest from both ends."""
    if position == 0:
        return 0
    if texts[position].kind == "rejection":
        return 1
    later_texts = len(texts) - 1 - position
    return 2 + min(position, _EARLY_PER_LATE * later_texts)


def _format_line(typed: TypedText, text_chars: int) -> str:
    text = clip(one_line(typed.text), text_chars)
    label = _LABELS.get(typed.kind, "")
    if typed.subject:
        label = f"{label or 'About'} `{clip(one_line(typed.subject), _SUBJECT_CHARS)}`"
    if label:
        return f'\n- {label}: "{text}"'
    return f'\n- "{text}"'
