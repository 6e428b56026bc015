"""How a product declares the tables that hold its users' data, and how the file lays them out."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from ghostpaw_core import limits
from ghostpaw_core.storage import fetch_rows
from ghostpaw_core.text import camel_case

# The name of a link's only field: whether the link exists, together with all of its values.
PRESENCE = "link"
# A stamp under this name counts for every field of its record. Only the upgrade steps make one.
EVERY_FIELD = "*"
# A table with a `scope` may have this column. A record that has 1 there is in no team's place.
PRIVATE = "private"
# The fields that decide which teams' places a record is in.
MOVE_FIELDS = ("scope", PRIVATE)


@dataclass(frozen=True)
class TableSpec:
    """What a product declares about one table. No other table of any product has its `kind`.

    A row with an `id` is a record, and has a uid. A row with a key of two columns is a link.
    A record with an `owner` is a part, such as a quest's note.
    """

    kind: str
    name: str
    # For the upgrade steps: the columns by which an exported record without a uid is recognised.
    match_columns: tuple[str, ...] = ()
    _: KW_ONLY
    # The column that refers to the record that a row is part of. A link's is the first of its key.
    owner: str | None = None
    # The key of a link whose table has another primary key.
    key: tuple[str, ...] = ()
    # For the upgrade steps: columns that never change, from which, with the id, a missing uid is
    # derived. If this is only the owner, the owner has one such part, and the id is left out.
    identity_columns: tuple[str, ...] = ("created_at",)
    # For the upgrade steps: the times that tell when a record without stamps last changed.
    change_times: tuple[str, ...] = ()
    # Columns that are left out of exports and of sync. They must have a default.
    derived: tuple[str, ...] = ("terms",)
    # Columns that a merge takes for a new record, and never changes afterwards.
    local: tuple[str, ...] = ()
    # Groups of columns that change as one field, which has the first column's name.
    field_groups: tuple[tuple[str, ...], ...] = ()
    # Columns whose highest or lowest value wins, unless a copy has since set it back.
    highest: tuple[str, ...] = ()
    lowest: tuple[str, ...] = ()
    # Columns that count: what each copy has added is summed.
    counters: tuple[str, ...] = ()
    # Columns whose text is kept when it loses a clash.
    keep_lost_text: tuple[str, ...] = ()
    # Fields whose clashes aren't worth reporting.
    unreported_fields: tuple[str, ...] = ()
    # {column: source}: the column repeats the source until it is given a value of its own.
    defaults_from: Mapping[str, str] = field(default_factory=dict, hash=False)
    # {column: reference}: the column is cleared whenever the reference has to be.
    cleared_with: Mapping[str, str] = field(default_factory=dict, hash=False)
    # A reference to a series, and a time. Every copy derives the same uid from the two.
    occurrence_key: tuple[str, str] | None = None
    # For a link that only an erasure removes. Adding it needs no stamp.
    append_only: bool = False
    # For a link between two records in no order. It is stored with the lower id first.
    is_pair: bool = False
    # The time that hides a record, and that is set when a teammate moves it out of the project.
    hidden_column: str | None = None
    # The most characters that an arriving text may have, by column. Else it is `limits.LONG_TEXT`.
    max_lengths: Mapping[str, int] = field(default_factory=dict, hash=False)
    # {column: separator}: writes add parts to the text, and its limit holds for each part.
    joined_by: Mapping[str, str] = field(default_factory=dict, hash=False)
    # Text columns that hold no one's words, such as a state. A dry run doesn't show them.
    code_columns: tuple[str, ...] = ()


class Column(NamedTuple):
    json_name: str
    type: str
    required: bool
    # The kind of record that it refers to.
    references: str | None


class TableLayout:
    """A product's declaration, `spec`, with the columns and keys that the file has for it."""

    def __init__(self, db: sqlite3.Connection, spec: TableSpec, kinds: Mapping[str, str]) -> None:
        """`kinds` has the kind of each of the product's tables, by the table's name."""
        self.spec = spec
        self.kind = spec.kind
        self.name = spec.name

        sql = 'SELECT "from", "table" FROM pragma_foreign_key_list(?)'
        # The kind of record that each foreign key refers to, by column.
        self.references: dict[str, str] = {
            name: kinds[table] for name, table in fetch_rows(db, sql, (spec.name,))
        }

        sql = 'SELECT name, type, pk, "notnull" FROM pragma_table_info(?)'
        table_info = fetch_rows(db, sql, (spec.name,))
        self.key = spec.key or _primary_key(table_info)
        self.is_link = self.key != ("id",)
        self.owner = spec.owner
        if self.is_link and not spec.owner:
            self.owner = self.key[0]

        # The columns that are exported and merged: all but the id and the derived ones.
        self.columns: dict[str, Column] = {}
        for name, sql_type, key_position, not_null in table_info:
            if name != "id" and name not in spec.derived:
                required = bool(not_null or key_position)
                references = self.references.get(name)
                self.columns[name] = Column(camel_case(name), sql_type, required, references)
        self.by_json_name = {column.json_name: name for name, column in self.columns.items()}
        self.fields = self._columns_by_field()
        # The columns that hold text, each with its limit.
        self.text_columns = {
            name: spec.max_lengths.get(name, limits.LONG_TEXT)
            for name, column in self.columns.items()
            if column.type == "TEXT"
        }
        # Those of them that hold someone's words.
        self.written_columns = self.text_columns.keys() - {"scope", *spec.code_columns}

    @property
    def address_sql(self) -> tuple[str, str]:
        """The two expressions that give a row's address: a link's key, or the id and ''."""
        if self.is_link:
            return self.key[0], self.key[1]
        return "id", "''"

    def sort_pair(self, values: dict[str, int]) -> None:
        """If this table holds pairs, put the lower of the row's two ends first."""
        if self.spec.is_pair:
            first, second = self.key
            values[first], values[second] = sorted([values[first], values[second]])

    def _columns_by_field(self) -> dict[str, tuple[str, ...]]:
        """A field is a column, or a group of them, that is stamped and can have rivals."""
        spec = self.spec
        in_no_field = (*self.key, *spec.local, *spec.highest, *spec.lowest, *spec.counters)
        stamped = [name for name in self.columns if name not in in_no_field]
        if self.is_link:
            return {PRESENCE: (PRESENCE, *stamped)}
        fields = {group[0]: group for group in spec.field_groups}
        grouped = {name for group in spec.field_groups for name in group}
        for name in stamped:
            if name not in grouped:
                fields[name] = (name,)
        return fields


LayoutsByKind = dict[str, TableLayout]


def read_layouts(db: sqlite3.Connection, specs: Sequence[TableSpec]) -> LayoutsByKind:
    """By kind, in the order of `specs`, where a record comes before its parts."""
    kinds = {spec.name: spec.kind for spec in specs}
    return {spec.kind: TableLayout(db, spec, kinds) for spec in specs}


def top_owner(layouts: LayoutsByKind, layout: TableLayout) -> TableLayout:
    """The table of the records that this table's rows belong to, or else the table itself."""
    while layout.owner:
        layout = layouts[layout.references[layout.owner]]
    return layout


def is_movable_part(layouts: LayoutsByKind, layout: TableLayout) -> bool:
    """Whether its rows are parts of records that have a project, or their links with a text."""
    if layout.owner is None or (layout.is_link and not layout.written_columns):
        return False
    return "scope" in layouts[layout.references[layout.owner]].columns


def is_time_column(name: str) -> bool:
    return name.endswith(("_at", "_until"))


def _primary_key(table_info: Sequence[sqlite3.Row]) -> tuple[str, ...]:
    key_columns = [column for column in table_info if column["pk"]]
    key_columns.sort(key=lambda column: column["pk"])
    return tuple(column["name"] for column in key_columns)
