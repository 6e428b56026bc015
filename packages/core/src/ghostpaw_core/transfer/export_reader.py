"""Importing a product's own export, which is a merge.

An empty file gets every record with its id. Another gets new ids where those are taken.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge import project_lines, project_names, text_limits, writing
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.merger import Merger
from ghostpaw_core.merge.serialization import parse_entry, parse_tombstone
from ghostpaw_core.storage import Schema, snapshot
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.header import check_header
from ghostpaw_core.transfer.import_job import ImportJob
from ghostpaw_core.transfer.upgrade_export import UidMatcher

# By an entry's status.
_SKIP_REASONS = {
    "unchanged": "Already held, in this state or a later one.",
    "erased": "It was erased here, and stays so.",
    "outside": "It belongs to a record that was erased here.",
}

# A line's number, and its JSON.
_Line = tuple[int, Any]


class ExportReader:
    """Making one reads the export and finds what is new in it. Only `write` needs the lock."""

    def __init__(self, job: ImportJob, schema: Schema, merger: Merger) -> None:
        self._job = job
        self._merger = merger
        self._layouts = merger.layouts
        # By their numbers, as they were before the upgrade steps.
        self._lines_without_uid: dict[int, dict[str, Any]] = {}

        records = job.source.records()
        header_line, header_data = next(records, (1, None))
        with job.at_line(header_line):
            header = check_header(header_data, schema)
            lines = list(records)
            _check_record_count(header, len(lines))
            self._last_ids = _parse_last_ids(header)
            allowance = text_limits.read_allowance(header)
            self._projects = project_lines.parse_projects(
                header.get("projects", []), header["version"]
            )
            self._tombstones = [
                parse_tombstone(data, self._layouts) for data in _header_list(header, "erased")
            ]
            lines.extend((header_line, data) for data in _header_list(header, "removed"))
            if header["version"] < schema.version:
                objects = [data for _, data in lines if isinstance(data, dict)]
                self._lines_without_uid = {
                    number: dict(data)
                    for number, data in lines
                    if isinstance(data, dict) and "uid" not in data
                }
                further_lines = merger.rules.upgrade_lines(objects, header["version"])
                lines.extend((header_line, data) for data in further_lines)

        entries = self._parse_entries(lines)
        self._entries = entries
        with snapshot(job.db):
            uids = self._collect_uids(entries)
            for entry in entries:
                self._replace_ids_with_uids(entry, uids)
            self._changes = merger.find_changes(entries, self._tombstones, allowance)
        if merger.length_errors:
            error = merger.length_errors[0]
            raise job.source.error(error.details["line"], error.message)

    def write(self) -> None:
        """Merge what is new, and tell the job of it. Call this in the job's transaction."""
        job = self._job
        merger = self._merger
        names = project_names.merge_projects(job.db, self._projects, self._entries)
        project_names.use_local_names(job.db, self._changes, names)
        merger.eraser.apply_tombstones(project_names.with_local_names(self._tombstones, names))
        merger.reserve_ids(self._changes)
        try:
            merger.write_entries(job.with_progress("Writing", self._changes))
        except InvalidInputError as error:
            raise job.source.error(error.details.get("line", 1), error.message) from error
        # The ids of erased records stay used.
        for kind in self._last_ids.keys() & self._layouts.keys():
            writing.reserve_ids_through(job.db, self._layouts[kind], self._last_ids[kind])
        self._report_results()

    def _parse_entries(self, lines: Sequence[_Line]) -> list[Entry]:
        """In the order of their tables and ids. Their references are still the export's ids."""
        entries = []
        for number, data in self._job.with_progress("Reading", lines):
            with self._job.at_line(number):
                entries.append(self._parse_entry(number, data))
        table_order = {kind: index for index, kind in enumerate(self._layouts)}
        entries.sort(key=lambda entry: (table_order[entry.layout.kind], entry.id or 0))
        return entries

    def _parse_entry(self, number: int, data: Any) -> Entry:
        entry = parse_entry(data, self._layouts, parse_reference=limits.integer)
        entry.line = number
        layout = entry.layout
        if not layout.is_link:
            if data.get("id") is None:
                raise limits.invalid_field("id", "is missing")
            entry.id = limits.integer(data["id"], "id", 1)
        if layout.spec.is_pair:
            first, second = layout.key
            if entry.values[first] >= entry.values[second]:
                raise InvalidInputError(f"A {layout.kind} must have the lower id first.")
        return entry

    def _collect_uids(self, entries: Sequence[Entry]) -> dict[str, dict[int, int]]:
        """Each record's uid, by its kind and its id in the export. One that has none gets one."""
        matcher = UidMatcher(self._job.db, self._layouts)
        uids: dict[str, dict[int, int]] = defaultdict(dict)
        seen_uids = set()
        for entry in entries:
            if entry.id is None:
                continue
            kind = entry.layout.kind
            if entry.uid is None:
                entry.uid = matcher.upgrade_record(
                    entry, uids, self._lines_without_uid.get(entry.line, {})
                )
            if entry.id in uids[kind] or entry.uid in seen_uids:
                raise self._job.source.error(entry.line, f"There are two of {kind} {entry.id}.")
            uids[kind][entry.id] = entry.uid
            seen_uids.add(entry.uid)
        return uids

    def _replace_ids_with_uids(self, entry: Entry, uids: dict[str, dict[int, int]]) -> None:
        layout = entry.layout
        for column, kind in layout.references.items():
            record_id = entry.values[column]
            if record_id is None:
                continue
            if record_id not in uids[kind]:
                name = layout.columns[column].json_name
                message = f"{name} is {record_id}, which the export doesn't hold."
                raise self._job.source.error(entry.line, message)
            entry.values[column] = uids[kind][record_id]
        layout.sort_pair(entry.values)

    def _report_results(self) -> None:
        job = self._job
        merger = self._merger
        line_of_record = {}
        results = sorted(merger.results, key=lambda result: result.entry.line)
        for entry, status, record_id in results:
            line_of_record[entry.layout.kind, record_id] = entry.line
            if status == "added":
                job.add(entry.line, entry.layout.kind, record_id)
            elif status == "changed":
                job.updated["changed"] += 1
            elif entry.exists:
                job.skip(entry.line, _SKIP_REASONS[status])
        if erased_count := len(merger.eraser.erased_records):
            job.updated["erased"] += erased_count
        for clash in merger.clashes:
            line = line_of_record.get((clash.kind, clash.id), 1)
            job.warn(line, "clash", str(clash))


def _check_record_count(header: Json, count: int) -> None:
    expected = header.get("records", count)
    if expected != count:
        raise InvalidInputError(
            f"The header counts {expected!a:.20} records, but {count} follow, so the file "
            "may be cut short. If you edited it, remove `records` from the header."
        )


def _parse_last_ids(header: Json) -> dict[str, int]:
    last_ids = header.get("lastIds", {})
    if not isinstance(last_ids, dict):
        raise limits.invalid_field("lastIds", "must be an object")
    return {kind: limits.integer(last_id, "lastIds") for kind, last_id in last_ids.items()}


def _header_list(header: Json, key: str) -> list[Any]:
    items = header.get(key, [])
    if not isinstance(items, list):
        raise limits.invalid_field(key, "must be a list")
    return items
