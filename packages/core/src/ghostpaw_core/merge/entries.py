"""A record or a link as any copy knows it, and the merging of two states of one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ghostpaw_core.merge.tables import EVERY_FIELD, PRESENCE, Layout

Values = dict[str, Any]
# Orders the rivals for one field, given its table's kind, its name and a rival's values.
Rank = Callable[[str, str, Values], tuple[float, ...]]


class Rival(NamedTuple):
    """One value of a field, with the stamp of the edit that set it, or 0 if none did."""

    stamp: int
    values: tuple[Any, ...]


@dataclass(slots=True)
class Entry:
    """In `values`, a reference is a uid, and a link that exists has `PRESENCE`.

    `edits` has, by field, the stamps that this state has seen; for a counter, with what each added.
    `rivals` has the fields that were changed apart, with every such value, the shown one first.
    """

    layout: Layout
    uid: int | None
    values: Values
    edits: dict[str, dict[int, int | None]] = field(default_factory=dict)
    rivals: dict[str, list[Rival]] = field(default_factory=dict)
    lost: set[tuple[str, str]] = field(default_factory=set)
    author: str | None = field(default=None, compare=False)
    # Its id in the copy that it was read from, and its line in a file.
    id: int | None = field(default=None, compare=False)
    line: int = field(default=0, compare=False)

    @property
    def exists(self) -> bool:
        return not self.layout.is_link or bool(self.values[PRESENCE])

    def seen(self, name: str) -> set[int]:
        return {0, *self.edits.get(name, ()), *self.edits.get(EVERY_FIELD, ())}

    def candidates(self, name: str) -> list[Rival]:
        values = tuple(self.values[column] for column in self.layout.fields[name])
        return self.rivals.get(name) or [Rival(max(self.seen(name)), values)]

    def drop_field(self, name: str, value: object = None) -> None:
        self.values[name] = value
        self.edits.pop(name, None)
        self.rivals.pop(name, None)

    def translate(self, name: str, new: Callable[[Any], Any]) -> None:
        """Replace a column's values, and clear the column that needs it where none is left."""
        cleared = [other for other, needed in self.layout.table.needs.items() if needed == name]

        def translated(values: Values) -> Values:
            if values.get(name) is not None:
                values[name] = new(values[name])
                values |= dict.fromkeys(cleared if values[name] is None else ())
            return values

        translated(self.values)
        for field_name, rivals in self.rivals.items():
            columns = self.layout.fields[field_name]
            for at, (stamp, values) in enumerate(rivals):
                named = translated(dict(zip(columns, values, strict=True)))
                rivals[at] = Rival(stamp, tuple(named[column] for column in columns))


class Contest(NamedTuple):
    """A field that turned out to have been changed apart: what shows, and what doesn't."""

    field: str
    kept: Values
    lost: list[Values]


def merged(ours: Entry, theirs: Entry, rank: Rank) -> tuple[Entry, list[Contest]]:
    """Commutative, associative and idempotent, but for the contests, which are those new to us."""
    layout, table = ours.layout, ours.layout.table
    result = Entry(layout, ours.uid, dict(ours.values), lost=ours.lost | theirs.lost)
    result.author, result.id, result.line = ours.author, ours.id, theirs.line
    for name in ours.edits.keys() | theirs.edits.keys():
        result.edits[name] = _joined(ours.edits.get(name, {}), theirs.edits.get(name, {}))
    for names, sign in ((table.highest, 1), (table.lowest, -1)):
        for name in names:
            result.values[name] = max(ours, theirs, key=partial(_reach, name, sign)).values[name]
    for name in table.counters:
        start = max((each.values[name] or 0) - _added(each, name) for each in (ours, theirs))
        result.values[name] = start + _added(result, name)
    contests = []
    for name, columns in layout.fields.items():
        rivals = _survivors(ours, theirs, name)
        if len(rivals) > 1 or (rivals and rivals[0].stamp != max(result.seen(name))):
            rivals.sort(key=lambda rival: _order(layout, name, rival, rank), reverse=True)
            result.rivals[name] = rivals
        kept, *others = (dict(zip(columns, each.values, strict=True)) for each in rivals)
        result.values |= kept
        lost = [each for each in others if each != kept]
        if lost and {*rivals} != {*ours.candidates(name)}:
            contests.append(Contest(name, kept, lost))
        texts = ((column, each[column]) for each in lost for column in columns)
        result.lost |= {
            (c, text) for c, text in texts if c in table.prose and text not in (None, kept[c])
        }
    return result, contests


def _reach(name: str, sign: int, entry: Entry) -> tuple[int, bool, int]:
    """Such a column has a stamp only where it was set back. The latest of those counts first."""
    value = entry.values[name]
    return max(entry.edits.get(name, ()), default=0), value is not None, sign * (value or 0)


def _survivors(ours: Entry, theirs: Entry, name: str) -> list[Rival]:
    """The values that neither side has replaced."""
    own, other = ours.candidates(name), theirs.candidates(name)
    if own == other:
        return list(own)
    found: set[Rival] = set()
    for rivals, against, seen in ((own, other, theirs.seen(name)), (other, own, ours.seen(name))):
        standing = {each.stamp for each in against}
        found |= {each for each in rivals if each.stamp in standing or each.stamp not in seen}
    # Only a forged file can claim to have replaced what has replaced it.
    found = found or {*own, *other}
    return [each for each in found if not any(_shows_less(each, other) for other in found)]


def _shows_less(one: Rival, other: Rival) -> bool:
    """Whether they are one edit, of which a copy wasn't shown every reference."""
    pairs = zip(one.values, other.values, strict=True)
    return one != other and one.stamp == other.stamp and all(a in (None, b) for a, b in pairs)


def _order(layout: Layout, name: str, rival: Rival, rank: Rank) -> tuple[Any, ...]:
    values = dict(zip(layout.fields[name], rival.values, strict=True))
    # Adding a link beats removing it. Otherwise the product's rule decides, then the later edit.
    first = (bool(values[PRESENCE]),) if layout.is_link else rank(layout.kind, name, values)
    return first, rival.stamp, ascii(rival.values)


def _joined(
    one: Mapping[int, int | None], other: Mapping[int, int | None]
) -> dict[int, int | None]:
    both = {stamp: max(one[stamp] or 0, other[stamp] or 0) or None for stamp in one.keys() & other}
    return {**one, **other, **both}


def _added(entry: Entry, counter: str) -> int:
    return sum(filter(None, entry.edits.get(counter, {}).values()))
