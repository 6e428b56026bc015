"""The lines that act as headings without being any: bold lines, and those that end in a colon.

They have no levels, so their style and their order tell which stands under which.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Style(IntEnum):
    """From the one that reaches furthest."""

    BOLD = 0
    BOLD_WITH_COLON = 1
    PLAIN = 2


class Label(NamedTuple):
    text: str
    style: Style


def open_labels(current: Sequence[Label], run: Sequence[Label]) -> list[Label]:
    """The labels that hold after `run`, which are some that follow each other directly.

    They take the place of as many earlier ones of their style: in "**API**, **Never**, a list,
    **Always**", the last stands under "API".
    """
    style = run[0].style
    kept = list(current)
    while kept and kept[-1].style > style and kept[0].style <= style:
        kept.pop()
    if kept and kept[-1].style > style:
        kept.pop()
    peers = [index for index, label in enumerate(kept) if label.style == style]
    if peers:
        count = sum(label.style == style for label in run)
        kept = kept[: peers[-count:][0]]
    return [*kept, *run]


def close_lead_in(current: Sequence[Label]) -> list[Label]:
    """The labels that still hold for a paragraph after a list. A colon only reaches the list."""
    if current and current[-1].style != Style.BOLD:
        return list(current[:-1])
    return list(current)
