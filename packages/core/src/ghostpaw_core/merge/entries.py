"""An entry: a record or a link with its history, in a form that is the same on every copy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ghostpaw_core.merge.tables import EVERY_FIELD, PRESENCE, TableLayout

# By column.
Values = dict[str, Any]
# The stamps of a field's edits. For a counter, each has the amount that the edit added.
Edits = dict[int, int | None]
# A stamp is a time in milliseconds, with three more digits that are random.
STAMPS_PER_MS = 1000


class Rival(NamedTuple):
    """One value of a field, with the stamp of the edit that set it, or 0 if none did."""

    stamp: int
    # One for each of the field's columns.
    values: tuple[Any, ...]


class FieldConflict(NamedTuple):
    """A field that two copies changed independently: the value that shows, and the others."""

    field: str
    kept: Values
    lost: list[Values]
    # The others were written before word of the record's move came. See `moved_texts`.
    crosses_move: bool = False


@dataclass(slots=True)
class Entry:
    layout: TableLayout
    # A link has none.
    uid: int | None
    # References are uids. A link also has `PRESENCE`: 1, or None if it was removed.
    values: Values
    # By field, the edits that this state has seen.
    edits: dict[str, Edits] = field(default_factory=dict)
    # For each field that was changed independently, all such values, the shown one first.
    rivals: dict[str, list[Rival]] = field(default_factory=dict)
    # The column and the text of each text that has lost a clash.
    lost: set[tuple[str, str]] = field(default_factory=set)
    author: str | None = field(default=None, compare=False)
    # Its id in the copy that it was read from, and its line number in a file.
    id: int | None = field(default=None, compare=False)
    line: int = field(default=0, compare=False)

    @property
    def exists(self) -> bool:
        """False only for a link that was removed."""
        return not self.layout.is_link or bool(self.values[PRESENCE])

    def copy(self) -> "Entry":
        return replace(
            self,
            values=dict(self.values),
            edits={name: dict(edits) for name, edits in self.edits.items()},
            rivals={name: list(rivals) for name, rivals in self.rivals.items()},
            lost=set(self.lost),
        )

    def seen_stamps(self, name: str) -> set[int]:
        """Every state has seen 0, the stamp of the value that the field was created with."""
        return {0, *self.edits.get(name, ()), *self.edits.get(EVERY_FIELD, ())}

    def candidates(self, name: str) -> list[Rival]:
        """The field's rivals, or else its one value under the latest stamp."""
        if rivals := self.rivals.get(name):
            return rivals
        values = tuple(self.values[column] for column in self.layout.fields[name])
        return [Rival(max(self.seen_stamps(name)), values)]

    def list_texts(self) -> list[tuple[str, str]]:
        """The column and the text of each text in it: those that show, rivals, and lost ones."""
        text_columns = self.layout.text_columns
        pairs = [(column, self.values[column]) for column in text_columns]
        for name, rivals in self.rivals.items():
            for rival in rivals:
                pairs.extend(zip(self.layout.fields[name], rival.values, strict=True))
        pairs.extend(sorted(self.lost))
        return [(column, text) for column, text in pairs if text and column in text_columns]

    def reset_field(self, name: str, value: object = None) -> None:
        """Set a field of one column, and drop its history."""
        self.values[name] = value
        self.edits.pop(name, None)
        self.rivals.pop(name, None)

    def convert_column(self, column: str, convert: Callable[[Any], Any]) -> None:
        """Replace each value of the column, also in the rivals. `convert` never gets None.

        Where it returns None, the columns that the table clears with this one are cleared too.
        """
        self._convert_and_clear_dependents(self.values, column, convert)
        for name, rivals in self.rivals.items():
            columns = self.layout.fields[name]
            for index, rival in enumerate(rivals):
                values = dict(zip(columns, rival.values, strict=True))
                self._convert_and_clear_dependents(values, column, convert)
                rivals[index] = Rival(rival.stamp, tuple(values[key] for key in columns))

    def _convert_and_clear_dependents(
        self, values: Values, column: str, convert: Callable[[Any], Any]
    ) -> None:
        if values.get(column) is None:
            return
        values[column] = convert(values[column])
        if values[column] is None:
            for dependent, reference in self.layout.spec.cleared_with.items():
                if reference == column:
                    values[dependent] = None


def with_defaults(layout: TableLayout, values: Values) -> Values:
    """A copy of an entry's values, with the `defaults_from` columns filled in as a row has them."""
    filled = dict(values)
    for column, source in layout.spec.defaults_from.items():
        if values[column] is None:
            filled[column] = values[source]
    return filled


def clear_defaults(layout: TableLayout, values: Values) -> None:
    """Clear each column that only repeats its source, so that it follows the source in a merge."""
    for column, source in layout.spec.defaults_from.items():
        if values[column] == values[source]:
            values[column] = None
