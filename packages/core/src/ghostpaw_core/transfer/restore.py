"""Reading a product's own export, for the merge.

An empty file gets every record with its id. Another gets new ids where those are taken.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge import lines, project_names, store, triggers, writing
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.merger import Merger
from ghostpaw_core.merge.tables import EVERY_FIELD, Layout
from ghostpaw_core.storage import Schema, snapshot
from ghostpaw_core.storage.uids import uid_from
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.archive import format_name
from ghostpaw_core.transfer.hindsight import outlived
from ghostpaw_core.transfer.import_job import ImportJob

_SKIPPED = {
    "held": "Already held, in this state or a later one.",
    "erased": "It was erased here, and stays so.",
    "outside": "It belongs to a record that was erased here.",
}


class Restoration:
    """Reads the export, and finds what is new in it, when it is made. `apply` needs the lock."""

    def __init__(self, job: ImportJob, schema: Schema, merger: Merger) -> None:
        self._job, self._merger, self._layouts = job, merger, merger.layouts
        records = job.source.records()
        first, given = next(records, (1, None))
        with job.at(first):
            header = checked_header(given, schema)
            listed = list(records)
            self._last_ids = _last_ids(header, len(listed))
            self._projects = project_names.read(header.get("projects", []))
            self._erased = [
                lines.read_erased(each, self._layouts) for each in _list(header, "erased")
            ]
            listed += [(first, each) for each in _list(header, "removed")]
            if header["version"] < schema.version:
                objects = [each for _, each in listed if isinstance(each, dict)]
                listed += [
                    (first, each) for each in merger.rules.upgrade_lines(objects, header["version"])
                ]
        entries = [self._read(*each) for each in job.track("Reading", listed)]
        order = {kind: at for at, kind in enumerate(self._layouts)}
        entries.sort(key=lambda entry: (order[entry.layout.kind], entry.id or 0))
        with snapshot(job.db):
            self._link(entries)
            project_names.localize(job.db, entries)
            if header["version"] == 1 and isinstance(at := header.get("exportedAt"), int):
                past = list(outlived(merger, schema.product, entries, at))
                merger.outcomes += ((entry, outcome, None) for entry, outcome in past)
                left_out = {id(entry) for entry, _ in past}
                entries = [each for each in entries if id(each) not in left_out]
            self._news = merger.news(entries, self._erased)

    def apply(self) -> None:
        job, merger = self._job, self._merger
        project_names.learn(job.db, self._projects)
        project_names.localize(job.db, self._news)
        merger.erase(self._erased)
        merger.reserve_ids(self._news)
        try:
            merger.apply([entry] for entry in job.track("Writing", self._news))
        except InvalidInputError as error:
            raise job.source.error(error.details.get("line", 1), error.message) from error
        # The ids of erased records stay used.
        for kind in self._last_ids.keys() & self._layouts.keys():
            writing.reserve_through(job.db, self._layouts[kind], self._last_ids[kind])
        self._report()

    def _read(self, line: int, given: object) -> Entry:
        with self._job.at(line):
            entry = lines.read_entry(
                given, self._layouts, lambda at, name: limits.integer(at, name)
            )
            layout, entry.line = entry.layout, line
            if not layout.is_link and isinstance(given, dict):
                if given.get("id") is None:
                    raise limits.invalid("id", "is missing")
                entry.id = limits.integer(given["id"], "id", 1)
            if layout.table.is_pair and entry.values[layout.key[0]] >= entry.values[layout.key[1]]:
                raise InvalidInputError(f"A {layout.kind} must have the lower id first.")
            return entry

    def _link(self, entries: Sequence[Entry]) -> None:
        """Give each record a uid if it has none, and turn the export's ids into uids."""
        uids: dict[str, dict[int, int]] = defaultdict(dict)
        matcher, taken = _Matcher(self._job, self._merger), set()
        for entry in (each for each in entries if each.id is not None):
            kind = entry.layout.kind
            if entry.uid is None:
                entry.uid = matcher.uid_for(entry, uids)
            if entry.id in uids[kind] or entry.uid in taken:
                raise self._job.source.error(entry.line, f"There are two of {kind} {entry.id}.")
            uids[kind][entry.id or 0] = entry.uid
            taken.add(entry.uid)
        for entry in entries:
            layout, values = entry.layout, entry.values
            for name, kind in layout.references.items():
                if values[name] is not None and values[name] not in uids[kind]:
                    absent = f"{layout.columns[name].json_name} is {values[name]}"
                    raise self._job.source.error(
                        entry.line, f"{absent}, which the export doesn't hold."
                    )
                values[name] = uids[kind].get(values[name])
            if layout.table.is_pair:
                values |= zip(layout.key, sorted(map(values.__getitem__, layout.key)), strict=True)

    def _report(self) -> None:
        job, merger = self._job, self._merger
        lines_by_id = {}
        for entry, outcome, record_id in sorted(merger.outcomes, key=lambda each: each[0].line):
            lines_by_id[entry.layout.kind, record_id] = entry.line
            if outcome == "added":
                job.add(entry.line, entry.layout.kind, record_id)
            elif outcome == "changed":
                job.updated["changed"] += 1
            elif entry.exists:
                job.skip(entry.line, _SKIPPED[outcome])
        if erased := merger.erased.total():
            job.updated["erased"] += erased
        for clash in merger.clashes:
            job.warn(lines_by_id.get((clash.kind, clash.id), 1), "clash", str(clash))


class _Matcher:
    """Finds the uids of an export that has none: those of the records here that they are."""

    def __init__(self, job: ImportJob, merger: Merger) -> None:
        self._job, self._layouts = job, merger.layouts
        self._taken: set[int] = set()

    @cached_property
    def _held(self) -> dict[tuple[Any, ...], deque[int]]:
        held: dict[tuple[Any, ...], deque[int]] = defaultdict(deque)
        for entry in store.Contents(self._job.db, self._layouts, None):
            if entry.uid is not None:
                older = triggers.older_uid(entry.layout, entry.id or 0, entry.values)
                for sign in {(entry.uid,), (older,), _likeness(entry.layout, entry.values)}:
                    held[sign].append(entry.uid)
        return held

    def uid_for(self, entry: Entry, uids: dict[str, dict[int, int]]) -> int:
        layout = entry.layout
        known = {
            name: uids[kind].get(entry.values[name]) for name, kind in layout.references.items()
        }
        values = entry.values | known
        if stamp := triggers.older_stamp(layout, values):
            entry.edits.setdefault(EVERY_FIELD, {stamp: None})
        older = triggers.older_uid(layout, entry.id or 0, values)
        alike = self._held.get(_likeness(layout, values), ())
        found = [older] if older in alike else chain(alike, self._held.get((older,), ()))
        uid = next((each for each in found if each not in self._taken), None)
        if uid is None:
            uid = older if older not in self._taken else uid_from(older, entry.id)
        while alike and alike[0] in self._taken:
            alike.popleft()
        self._taken.add(uid)
        return uid


def _likeness(layout: Layout, values: dict[str, Any]) -> tuple[Any, ...]:
    return layout.kind, *(values[name] for name in layout.table.alike)


def checked_header(header: object, schema: Schema, suffix: str = "") -> Json:
    expected = format_name(schema) + suffix
    if not isinstance(header, dict) or "format" not in header:
        raise InvalidInputError(
            f"An export of {expected} starts with its header, which is missing."
        )
    if header["format"] != expected:
        raise InvalidInputError(
            f"This is an export of {header['format']!a:.60}, not of {expected}."
        )
    if limits.integer(header.get("version"), "version", 1) > schema.version:
        raise InvalidInputError(f"A newer release made this. Upgrade {format_name(schema)}.")
    return header


def _list(header: Json, name: str) -> list[Any]:
    if not isinstance(listed := header.get(name, []), list):
        raise limits.invalid(name, "must be a list")
    return listed


def _last_ids(header: Json, record_count: int) -> dict[str, int]:
    if (promised := header.get("records", record_count)) != record_count:
        raise InvalidInputError(
            f"The header counts {promised!a:.20} records, but {record_count} follow, so the file "
            "may be cut short. If you edited it, remove `records` from the header."
        )
    if not isinstance(last_ids := header.get("lastIds", {}), dict):
        raise limits.invalid("lastIds", "must be an object")
    return {kind: limits.integer(last, "lastIds") for kind, last in last_ids.items()}
