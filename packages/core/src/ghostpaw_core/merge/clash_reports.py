"""Reporting the conflicts that a product has no rule of its own for."""

from collections.abc import Sequence

from ghostpaw_core import clock
from ghostpaw_core.merge.entries import FieldConflict, Values
from ghostpaw_core.merge.rules import MergeBatch
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind, is_time_column
from ghostpaw_core.text import camel_case, clip, one_line

_LATER_HOLDS = "The later change holds."
_MOVE_HOLDS = "It had moved meanwhile. Make the change again if it applies. `show` keeps its text."
_MAX_SHOWN_CHARS = 200


def report_remaining_conflicts(batch: MergeBatch, layouts: LayoutsByKind) -> None:
    """Add a clash for each conflict that the product's rules didn't take."""
    for (kind, record_id, name), conflict in batch.conflicts.items():
        if name == PRIVATE or name in layouts[kind].spec.unreported_fields:
            continue
        kept = _format_sides([conflict.kept])
        lost = _format_sides(conflict.lost)
        batch.report_clash(kind, record_id, camel_case(name), _LATER_HOLDS, kept=kept, lost=lost)


def report_unmoved_text(
    batch: MergeBatch, kind: str, record_id: int, conflict: FieldConflict
) -> None:
    kept = _format_sides([conflict.kept])
    lost = _format_sides(conflict.lost)
    name = camel_case(conflict.field)
    batch.report_clash(kind, record_id, name, _MOVE_HOLDS, kept=kept, lost=lost)


def _format_sides(sides: Sequence[Values]) -> str:
    text = "; ".join(_format_values(values) for values in sides)
    return clip(one_line(text), _MAX_SHOWN_CHARS)


def _format_values(values: Values) -> str:
    texts = []
    for column, value in values.items():
        if value is None or column.endswith("_zone"):
            continue
        if isinstance(value, int) and is_time_column(column):
            texts.append(clock.iso(clock.from_ms(value)))
        else:
            texts.append(str(value))
    return ", ".join(texts) or "nothing"
