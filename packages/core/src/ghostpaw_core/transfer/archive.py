"""A product's own export format: a header, then one JSON line for each row of its tables."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ghostpaw_core import clock
from ghostpaw_core.storage import Schema, execute, rows, scalar
from ghostpaw_core.storage.failures import explained
from ghostpaw_core.text import camel_case
from ghostpaw_core.tools.envelope import dumps

# Readers that split on Unicode's line breaks would cut a record at these.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@dataclass(frozen=True)
class Table:
    """A table to export. Its rows are lines of the type `kind`.

    `identity` names the columns by which a record is known in another file, where its id differs;
    by default, the primary key. They may refer only to tables that come earlier in the export.
    `derived` columns are left out, and must have a default.
    """

    kind: str
    name: str
    identity: tuple[str, ...] = ()
    derived: tuple[str, ...] = ("terms",)


class Column(NamedTuple):
    name: str
    type: str
    references: str | None


class Layout(NamedTuple):
    """A table as the file has it. `columns` is by JSON name."""

    table: Table
    columns: dict[str, Column]
    key: tuple[str, ...]

    @property
    def has_ids(self) -> bool:
        return self.key == ("id",)

    @property
    def select(self) -> str:
        names = ", ".join(column.name for column in self.columns.values())
        return f"SELECT {names} FROM {self.table.name} ORDER BY {', '.join(self.key)}"


def layout_of(db: sqlite3.Connection, table: Table) -> Layout:
    described = rows(db, "SELECT name, type, pk FROM pragma_table_info(?)", (table.name,))
    links = rows(db, 'SELECT "from", "table" FROM pragma_foreign_key_list(?)', (table.name,))
    targets = {link[0]: link[1] for link in links}
    columns = {
        camel_case(name): Column(name, declared, targets.get(name))
        for name, declared, _ in described
        if name not in table.derived
    }
    key = sorted((place, name) for name, _, place in described if place)
    return Layout(table, columns, tuple(name for _, name in key))


def format_name(schema: Schema) -> str:
    return f"ghostpaw-{schema.product}"


def last_id(db: sqlite3.Connection, table: Table) -> int:
    """The highest id that the table ever gave out."""
    return scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)) or 0


def counts(db: sqlite3.Connection, tables: Sequence[Table]) -> dict[str, int]:
    return {table.kind: scalar(db, f"SELECT count(*) FROM {table.name}") for table in tables}


def archive_lines(
    db: sqlite3.Connection, schema: Schema, tables: Sequence[Table], now: datetime
) -> Iterator[str]:
    header = {
        "format": format_name(schema),
        "version": schema.version,
        "exportedAt": clock.to_ms(now),
        "records": sum(counts(db, tables).values()),
        "lastIds": {table.kind: last for table in tables if (last := last_id(db, table))},
    }
    yield dumps(header) + "\n"
    for table in tables:
        layout = layout_of(db, table)
        try:
            for row in execute(db, layout.select):
                values = zip(layout.columns, row, strict=True)
                record = {name: value for name, value in values if value is not None}
                yield dumps({"type": table.kind, **record}).translate(_LINE_BREAKS) + "\n"
        except sqlite3.Error as error:
            raise explained(error) from error
