"""Reading a product's own export back.

An empty file gets every record with its id. A file that has records gets those that it lacks, under
new ids where theirs are taken. Two histories of one record are never blended: that is refused.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ConflictError, InvalidInputError
from ghostpaw_core.storage import Schema, execute, insert, rows
from ghostpaw_core.transfer.archive import Column, Layout, Table, format_name, last_id, layout_of
from ghostpaw_core.transfer.report import ImportJob

Values = dict[str, Any]


@dataclass
class _Record:
    line: int
    layout: Layout
    values: Values
    held: Values | None = None


class Restoration:
    """Parses the export when it is made; `apply` then needs the write lock."""

    def __init__(self, job: ImportJob, schema: Schema, tables: Sequence[Table]) -> None:
        self._job = job
        self._layouts = {table.kind: layout_of(job.db, table) for table in tables}
        self._records: dict[str, list[_Record]] = {kind: [] for kind in self._layouts}
        # For each table, the id here of each id in the export.
        self._ids: dict[str, dict[int, int]] = defaultdict(dict)
        records = job.source.records()
        line, given = next(records, (1, None))
        with job.at(line):
            header = _checked_header(given, schema)
            lines = list(records)
            self._last_ids = _last_ids(header, len(lines))
        for line, given in job.track("Reading", lines):
            with job.at(line):
                self._read(line, given)

    def apply(self) -> None:
        for layout in self._layouts.values():
            self._place(layout, self._records[layout.table.kind])
        records = [record for records in self._records.values() for record in records]
        for record in records:
            with self._job.at(record.line):
                record.values = self._linked(record)
        _refuse_to_blend(records)
        # A record may refer to a later one, as a belief does to its successor.
        execute(self._job.db, "PRAGMA defer_foreign_keys = ON")
        for record in self._job.track("Writing", records):
            self._write(record)
        self._reserve_ids()

    def _read(self, line: int, given: object) -> None:
        if not isinstance(given, dict):
            raise InvalidInputError("A record must be a JSON object.")
        kind = limits.choice(given.pop("type", None), "record type", self._layouts)
        layout = self._layouts[kind]
        if stray := given.keys() - layout.columns:
            raise limits.unknown(f"{kind} field", min(stray), layout.columns)
        values = {
            column.name: _checked(given.get(name), name, column, column.name in layout.key)
            for name, column in layout.columns.items()
        }
        self._records[kind].append(_Record(line, layout, values))

    def _place(self, layout: Layout, records: list[_Record]) -> None:
        """Match each record to one that the file holds, or give it an id."""
        db, table = self._job.db, layout.table
        identity = table.identity or layout.key
        held: dict[tuple[Any, ...], deque[Values]] = defaultdict(deque)
        for row in rows(db, layout.select):
            held[tuple(row[name] for name in identity)].append(dict(row))
        last = last_id(db, table)
        records.sort(key=lambda record: [record.values[name] for name in layout.key])
        for record in records:
            with self._job.at(record.line):
                same = held.get(tuple(self._linked(record, identity)[name] for name in identity))
                record.held = same.popleft() if same else None
                if not layout.has_ids:
                    continue
                own = record.values["id"]
                if own in self._ids[table.name]:
                    raise InvalidInputError(f"There are two of {table.kind} {own}.")
                last = last if record.held else max(own, last + 1)
                self._ids[table.name][own] = record.held["id"] if record.held else last

    def _linked(self, record: _Record, only: Sequence[str] | None = None) -> Values:
        """The record's values, with ids as they are in this file."""
        values = dict(record.values)
        for name, column in record.layout.columns.items():
            value = values[column.name]
            if column.references and value is not None and (not only or column.name in only):
                if value not in self._ids[column.references]:
                    raise InvalidInputError(f"{name} is {value}, which the export doesn't hold.")
                values[column.name] = self._ids[column.references][value]
        if record.layout.has_ids and not only:
            values["id"] = self._ids[record.layout.table.name][values["id"]]
        return values

    def _write(self, record: _Record) -> None:
        job, table = self._job, record.layout.table
        if record.held is None:
            with job.at(record.line):
                insert(job.db, table.name, **record.values)
            job.add(record.line, table.kind, record.values.get("id"))
        elif record.held == record.values:
            job.skip(record.line, "Already held.")
        else:
            job.skip(record.line, "Already held, in another state, which was kept.")

    def _reserve_ids(self) -> None:
        """The ids of erased records stay used."""
        db = self._job.db
        for kind, layout in self._layouts.items():
            name, last = layout.table.name, self._last_ids.get(kind, 0)
            if layout.has_ids and last > last_id(db, layout.table):
                execute(db, "DELETE FROM sqlite_sequence WHERE name = ?", (name,))
                insert(db, "sqlite_sequence", name=name, seq=last)


def _checked_header(header: object, schema: Schema) -> Values:
    expected = format_name(schema)
    if not isinstance(header, dict) or "format" not in header:
        raise InvalidInputError(
            f"An export of {expected} starts with its header, which is missing."
        )
    if header["format"] != expected:
        raise InvalidInputError(
            f"This is an export of {header['format']!a:.60}, not of {expected}."
        )
    if limits.integer(header.get("version"), "version", 1) > schema.version:
        raise InvalidInputError(f"A newer release made this export. Upgrade {expected}.")
    return header


def _last_ids(header: Values, record_count: int) -> dict[str, int]:
    if (promised := header.get("records", record_count)) != record_count:
        raise InvalidInputError(
            f"The header counts {promised!a:.20} records, but {record_count} follow, so the file "
            "may be cut short. If you edited it, remove `records` from the header."
        )
    if not isinstance(last_ids := header.get("lastIds", {}), dict):
        raise limits.invalid("lastIds", "must be an object")
    return {kind: limits.integer(last, "lastIds") for kind, last in last_ids.items()}


def _checked(value: Any, name: str, column: Column, is_key: bool) -> Any:
    if value is None:
        if is_key:
            raise limits.invalid(name, "is missing")
        return None
    if column.type == "TEXT":
        if value != "":
            limits.text(value, name, limits.IMPORT_BYTES)
        return value
    if column.type == "REAL":
        return limits.number(value, name)
    if column.name.endswith(("_at", "_until")):
        return limits.integer(value, name, *clock.MS_RANGE)
    return limits.integer(value, name, 1 if column.name == "id" else -limits.MAX_INTEGER)


def _refuse_to_blend(records: list[_Record]) -> None:
    changed = next((each for each in records if each.held and each.held != each.values), None)
    if changed and any(record.held is None for record in records):
        raise ConflictError(
            f"Line {changed.line}: this file holds that {changed.layout.table.kind} in another "
            "state, so it and the export have gone separate ways.",
            recovery="Nothing was imported. Import into a new file, with --db.",
            details={"line": changed.line},
        )
