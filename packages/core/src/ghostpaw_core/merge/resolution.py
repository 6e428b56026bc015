"""The heart of the merge: making one entry out of two states of it. No database is involved."""

from collections.abc import Callable
from typing import Any

from ghostpaw_core.merge.entries import Edits, Entry, FieldConflict, Rival, Values
from ghostpaw_core.merge.masking import is_masked_form, without_masked_forms
from ghostpaw_core.merge.tables import PRESENCE, PRIVATE, TableLayout

# Gives a rival's rank from its table's kind, its field's name and its values. The highest shows.
Rank = Callable[[str, str, Values], tuple[float, ...]]


def merge_entries(ours: Entry, theirs: Entry, rank: Rank) -> tuple[Entry, list[FieldConflict]]:
    """The merged entry, and the conflicts in it that are new to `ours`.

    The merged entry is the same in whatever order, and however often, the states are merged.
    """
    layout = ours.layout
    merged = Entry(
        layout,
        ours.uid,
        dict(ours.values),
        lost=ours.lost | theirs.lost,
        author=ours.author,
        id=ours.id,
        line=theirs.line,
    )
    for name in ours.edits.keys() | theirs.edits.keys():
        merged.edits[name] = _merge_edits(ours.edits.get(name, {}), theirs.edits.get(name, {}))
    for column in layout.spec.highest:
        merged.values[column] = _extreme_value(ours, theirs, column, sign=1)
    for column in layout.spec.lowest:
        merged.values[column] = _extreme_value(ours, theirs, column, sign=-1)
    for column in layout.spec.counters:
        start = max(_counter_start(ours, column), _counter_start(theirs, column))
        merged.values[column] = start + _total_added(merged, column)

    conflicts = []
    for name in layout.fields:
        rivals = _surviving_rivals(ours, theirs, name)
        conflict = _set_field(merged, name, rivals, rank)
        if conflict and set(rivals) != set(ours.candidates(name)):
            conflicts.append(conflict)
    if merged.lost:
        merged.lost = without_masked_forms(merged.lost)
    return merged, conflicts


def _merge_edits(ours: Edits, theirs: Edits) -> Edits:
    merged = ours | theirs
    # Both have the same amount under one stamp, as a rule. If not, the order still mustn't matter.
    for stamp in ours.keys() & theirs.keys():
        merged[stamp] = max(ours[stamp] or 0, theirs[stamp] or 0) or None
    return merged


def _extreme_value(ours: Entry, theirs: Entry, column: str, *, sign: int) -> Any:
    """The higher value, or with `sign=-1` the lower. Any value beats None.

    Such a column is stamped only when it is set back, and the side that saw the latest of those
    stamps wins whatever its value.
    """

    def priority(entry: Entry) -> tuple[int, bool, int]:
        value = entry.values[column]
        last_set_back = max(entry.edits.get(column, ()), default=0)
        return last_set_back, value is not None, sign * (value or 0)

    return max(ours, theirs, key=priority).values[column]


def _counter_start(entry: Entry, column: str) -> int:
    """The counter's value before all of its edits."""
    value: int = entry.values[column] or 0
    return value - _total_added(entry, column)


def _total_added(entry: Entry, column: str) -> int:
    return sum(amount or 0 for amount in entry.edits.get(column, {}).values())


def _surviving_rivals(ours: Entry, theirs: Entry, name: str) -> list[Rival]:
    """The field's values that neither side has replaced. There is at least one."""
    our_rivals = ours.candidates(name)
    their_rivals = theirs.candidates(name)
    if our_rivals == their_rivals:
        return list(our_rivals)
    survivors = _not_replaced_by(theirs, name, our_rivals)
    survivors |= _not_replaced_by(ours, name, their_rivals)
    if not survivors:
        # Each side claims to have replaced the other's value, which only a forged file can.
        survivors = {*our_rivals, *their_rivals}
    return [
        rival
        for rival in survivors
        if not any(_is_partial_view(rival, other) for other in survivors)
    ]


def _not_replaced_by(entry: Entry, name: str, rivals: list[Rival]) -> set[Rival]:
    """An entry has replaced a value if it has seen the value's stamp, and no longer has it."""
    current_stamps = {rival.stamp for rival in entry.candidates(name)}
    replaced_stamps = entry.seen_stamps(name) - current_stamps
    return {rival for rival in rivals if rival.stamp not in replaced_stamps}


def _is_partial_view(rival: Rival, other: Rival) -> bool:
    """Whether `rival` is the same edit as `other`, less references or secrets not sent to it."""
    if rival == other or rival.stamp != other.stamp:
        return False
    return all(
        value is None or value == other_value or is_masked_form(value, other_value)
        for value, other_value in zip(rival.values, other.values, strict=True)
    )


def _set_field(entry: Entry, name: str, rivals: list[Rival], rank: Rank) -> FieldConflict | None:
    """Show the best of the rivals. Returns the conflict, if the others have different values."""
    layout = entry.layout
    # A field without rivals is taken to have the latest stamp, so a lone survivor with an
    # earlier one is stored as a rival too.
    if len(rivals) > 1 or rivals[0].stamp != max(entry.seen_stamps(name)):
        rivals = sorted(
            rivals, key=lambda rival: _priority(layout, name, rival, rank), reverse=True
        )
        entry.rivals[name] = rivals

    columns = layout.fields[name]
    kept, *others = [dict(zip(columns, rival.values, strict=True)) for rival in rivals]
    entry.values.update(kept)
    lost = [values for values in others if values != kept]
    if not lost:
        return None
    for values in lost:
        for column, text in values.items():
            if column in layout.spec.keep_lost_text and text not in (None, kept[column]):
                entry.lost.add((column, text))
    return FieldConflict(name, kept, lost)


def _priority(layout: TableLayout, name: str, rival: Rival, rank: Rank) -> tuple[Any, ...]:
    """The product's rank, then the later edit. The values' text breaks a tie on every copy."""
    values = dict(zip(layout.fields[name], rival.values, strict=True))
    if layout.is_link:
        # Adding a link beats removing it.
        return bool(values[PRESENCE]), rival.stamp, ascii(rival.values)
    if name == PRIVATE:
        # Keeping a record private beats sharing it.
        return bool(values[PRIVATE]), rival.stamp, ascii(rival.values)
    return rank(layout.kind, name, values), rival.stamp, ascii(rival.values)
