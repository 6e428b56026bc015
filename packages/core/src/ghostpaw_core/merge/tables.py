"""How a product describes the tables that hold its users' data."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from ghostpaw_core.storage import rows
from ghostpaw_core.text import camel_case

# A link's one field: whether it exists, together with all of its values.
PRESENCE = "link"
# Stands for every field, in a record that was last changed before edits had stamps.
EVERY_FIELD = "*"


@dataclass(frozen=True)
class Table:
    """Its rows are lines of the type `kind`, which no other table of any product has.

    A row with an `id` is a record, and has a uid. A row with a key of two columns is a link.
    """

    kind: str
    name: str
    # The columns by which a record of an export without uids is recognised.
    alike: tuple[str, ...] = ()
    _: KW_ONLY
    # The column with the record that a row is part of. A link's is the first of its key.
    owner: str | None = None
    # The key of a link whose table has another primary key.
    key: tuple[str, ...] = ()
    # Columns that never change. With the id, they give a uid to a record from before uids. The
    # owner alone says that it had only one such part.
    identity_columns: tuple[str, ...] = ("created_at",)
    # Times that tell when such a record last changed.
    touched: tuple[str, ...] = ()
    # Columns that are left out of exports. They must have a default.
    derived: tuple[str, ...] = ("terms",)
    # Columns that a merge takes for a new record, and afterwards leaves to this copy.
    local: tuple[str, ...] = ()
    # Columns that change as one field, which goes by the first one's name.
    together: tuple[tuple[str, ...], ...] = ()
    # Columns whose highest or lowest value is right, unless one was set back since.
    highest: tuple[str, ...] = ()
    lowest: tuple[str, ...] = ()
    # Columns that count: what each copy has added is summed.
    counters: tuple[str, ...] = ()
    # Columns whose text is kept when it loses a clash.
    prose: tuple[str, ...] = ()
    # Fields whose clashes aren't worth reporting.
    quiet: tuple[str, ...] = ()
    # A column that repeats another until it is given a value of its own.
    defaults_from: Mapping[str, str] = field(default_factory=dict, hash=False)
    # A column that is cleared when the reference beside it can't be shown.
    needs: Mapping[str, str] = field(default_factory=dict, hash=False)
    # A reference and a time that make one record, whichever copies create it.
    recurs: tuple[str, str] | None = None
    # A link that only erasure removes needs no stamps.
    append_only: bool = False
    # A link between two records in no order. It is stored with the lower id first.
    is_pair: bool = False
    # A record that makes no sense unless all of its parts come with it.
    is_whole: bool = False


class Column(NamedTuple):
    json_name: str
    type: str
    required: bool
    references: str | None


class Layout:
    """A table as the file has it. `columns` leaves out the id and what is derived."""

    def __init__(self, db: sqlite3.Connection, table: Table, kinds: Mapping[str, str]) -> None:
        sql = 'SELECT name, type, pk, "notnull" FROM pragma_table_info(?)'
        described = rows(db, sql, (table.name,))
        links = rows(db, 'SELECT "from", "table" FROM pragma_foreign_key_list(?)', (table.name,))
        self.table, self.kind, self.name = table, table.kind, table.name
        self.references: dict[str, str] = {link[0]: kinds[link[1]] for link in links}
        key = table.key or tuple(
            each[0] for each in sorted(described, key=lambda c: c[2]) if each[2]
        )
        self.is_link = key != ("id",)
        self.key = key
        self.owner = table.owner or (key[0] if self.is_link else None)
        self.columns = {
            name: Column(
                camel_case(name), declared, bool(required or pk), self.references.get(name)
            )
            for name, declared, pk, required in described
            if name not in (*table.derived, "id")
        }
        self.by_json_name = {column.json_name: name for name, column in self.columns.items()}
        self.fields = self._fields()

    def _fields(self) -> dict[str, tuple[str, ...]]:
        """The columns of each field that has stamps."""
        table = self.table
        unstamped = (*self.key, *table.local, *table.highest, *table.lowest, *table.counters)
        stamped = tuple(name for name in self.columns if name not in unstamped)
        if self.is_link:
            return {PRESENCE: (PRESENCE, *stamped)}
        grouped = {name for group in table.together for name in group}
        alone = [(name,) for name in stamped if name not in grouped]
        return {group[0]: group for group in (*table.together, *alone)}


Layouts = dict[str, Layout]


def layouts_of(db: sqlite3.Connection, tables: Sequence[Table]) -> Layouts:
    """By kind, in the order of `tables`, where a record comes before its parts."""
    kinds = {table.name: table.kind for table in tables}
    return {table.kind: Layout(db, table, kinds) for table in tables}
