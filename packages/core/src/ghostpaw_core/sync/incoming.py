"""Merging the file that another copy has published."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge import project_lines, project_names, teammate_moves, text_limits
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.id_map import Boundary
from ghostpaw_core.merge.merger import Merger
from ghostpaw_core.merge.moves import Move
from ghostpaw_core.merge.project_lines import ProjectLine
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.serialization import parse_entry, parse_move, parse_tombstone
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind
from ghostpaw_core.merge.teammate_moves import Reaction
from ghostpaw_core.merge.tombstones import Tombstone, outlives_team_erasure
from ghostpaw_core.merge.triggers import count_change
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import atomic, snapshot
from ghostpaw_core.storage.team_records import settle_team_records
from ghostpaw_core.sync import settings, state_file
from ghostpaw_core.sync.boundary import note_records_at_place, records_inside
from ghostpaw_core.sync.changed_records import ChangeReporter
from ghostpaw_core.sync.reports import SyncReport
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import FIRST_BODY_LINE, StateFile
from ghostpaw_core.sync.team_links import note_links_at_place
from ghostpaw_core.sync.team_log import log_team_changes
from ghostpaw_core.sync.turns import write_in_turns
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer import Transfer


@dataclass
class _ParsedLines:
    entries: list[Entry] = field(default_factory=list)
    projects: list[ProjectLine] = field(default_factory=list)
    # Each with its line number.
    tombstones: dict[Tombstone, int] = field(default_factory=dict)
    moves: dict[Move, int] = field(default_factory=dict)


@dataclass
class Receiver:
    """Merges other copies' lines from one place, and adds what happened to the `report`."""

    db: sqlite3.Connection
    transfer: Transfer
    layouts: LayoutsByKind
    place: StoredPlace
    now: datetime
    report: SyncReport

    def merge_lines(self, state: StateFile, lines: Iterable[tuple[int, bytes]]) -> set[int]:
        """Merge the numbered lines. Returns the numbers of those that were outside the place."""
        header = state.header
        parsed = self._parse_lines(header, lines)
        if not (parsed.entries or parsed.tombstones or parsed.projects or parsed.moves):
            return set()

        reporter = ChangeReporter(
            self.db, self.layouts, self.transfer.schema.indexes, self.report, header["author"]
        )
        if parsed.moves and self.place.scope:
            with atomic(self.db):
                teammate_moves.save_moves(self.db, self.place.scope, parsed.moves)
                self._react_to_moves(reporter)
            if arrivals := self._find_arrivals_to_follow(self.place.scope, parsed.moves):
                # Their parts and links come along, also those whose lines aren't new.
                parsed = self._parse_lines(header, enumerate(state.body, FIRST_BODY_LINE))
                self._follow_arrivals(arrivals, parsed.entries, reporter)

        rules = self.transfer.make_rules()
        boundary = self._find_boundary()
        if not boundary and any(outlives_team_erasure(self.db, entry) for entry in parsed.entries):
            # Its parts and links come back with it, though their lines aren't new.
            parsed = self._parse_lines(header, enumerate(state.body, FIRST_BODY_LINE))
        entries = parsed.entries
        erased = list(parsed.tombstones)
        allowance = text_limits.NO_ALLOWANCE
        if boundary:
            self._note_what_team_has(parsed)
            # A team must not rename or join this copy's projects, so its project lines are unused.
            entries = self._admit_from_team(rules, entries)
        else:
            allowance = text_limits.read_allowance(header)
            names = self._merge_projects(state, parsed)
            project_names.use_local_names(self.db, entries, names)
            erased = project_names.with_local_names(erased, names)

        indexes = self.transfer.schema.indexes
        merger = Merger(self.db, self.layouts, rules, indexes, self.now, boundary)
        try:
            with snapshot(self.db):
                changes = merger.find_changes(entries, erased, allowance)
            write_in_turns(self.db, merger, changes, erased, pause=not self.report.dry_run)
        finally:
            # The turns before a failure stay written.
            self._add_to_report(merger)
            if boundary:
                reporter.add_merge(merger)
        if boundary:
            # Again, for a record that came after the word of its move.
            self._react_to_moves(reporter)
        if not self.report.dry_run:
            log_team_changes(self.db, self.place, reporter.logged, self.now)
        if merger.length_errors:
            # The file counts as skipped, so that the user learns what is missing.
            raise merger.length_errors[0]
        return _lines_outside(parsed, merger) | self._lines_of_unfollowed_arrivals(parsed, boundary)

    def _note_what_team_has(self, parsed: _ParsedLines) -> None:
        new_records = note_records_at_place(self.db, self.place, parsed.entries)
        new_links = note_links_at_place(self.db, self.place, parsed.entries)
        if new_records or new_links:
            # One of them may have left or been removed already, and the team must now be told so.
            with atomic(self.db):
                count_change(self.db)
        if self.place.scope and parsed.tombstones:
            uids = [tombstone.uid for tombstone in parsed.tombstones]
            settle_team_records(self.db, self.place.scope, uids)

    def _merge_projects(self, state: StateFile, parsed: _ParsedLines) -> dict[str, str]:
        """The names here of all the file's projects, also of those whose lines aren't new."""
        lines = list(enumerate(state.body, FIRST_BODY_LINE))
        entries = parsed.entries
        if state.header["version"] < self.transfer.schema.version:
            # Its projects may have to be matched by their records.
            whole_file = self._parse_lines(state.header, lines)
            projects = whole_file.projects
            entries = whole_file.entries
        else:
            lines = [(number, line) for number, line in lines if state_file.is_project(line)]
            projects = [*self._parse_lines(state.header, lines).projects, *parsed.projects]
        with atomic(self.db):
            return project_names.merge_projects(self.db, projects, entries)

    def _parse_lines(self, header: Json, lines: Iterable[tuple[int, bytes]]) -> _ParsedLines:
        """The entries come in the order of their tables, so owners are before their parts."""
        parsed = _ParsedLines()
        is_outdated = header["version"] < self.transfer.schema.version
        outdated_lines: dict[int, object] = {}
        for number, line in lines:
            try:
                match data := state_file.parse_line(line):
                    case {"type": "erased"}:
                        tombstone = parse_tombstone(data.get("record"), self.layouts)
                        parsed.tombstones[tombstone] = number
                    case {"type": "project"}:
                        projects = project_lines.parse_projects([data], header["version"])
                        parsed.projects.extend(projects)
                    case {"type": "left" | "arrived"}:
                        parsed.moves[parse_move(data, self.layouts)] = number
                    case _ if is_outdated:
                        outdated_lines[number] = data
                    case _:
                        parsed.entries.append(self._parse_entry(header, number, data))
            except InvalidInputError as error:
                error.details["line"] = number
                raise
        if outdated_lines:
            parsed.entries = self._upgrade_entries(header, outdated_lines)
        table_order = {kind: index for index, kind in enumerate(self.layouts)}
        parsed.entries.sort(key=lambda entry: table_order[entry.layout.kind])
        return parsed

    def _upgrade_entries(self, header: Json, lines: dict[int, object]) -> list[Entry]:
        """The lines are upgraded together, as one may depend on another."""
        objects = [data for data in lines.values() if isinstance(data, dict)]
        self.transfer.make_rules().upgrade_lines(objects, header["version"])
        entries = []
        for number, data in lines.items():
            try:
                entries.append(self._parse_entry(header, number, data))
            except InvalidInputError as error:
                error.details["line"] = number
                raise
        return entries

    def _parse_entry(self, header: Json, number: int, data: object) -> Entry:
        entry = parse_entry(data, self.layouts)
        if entry.uid is None and not entry.layout.is_link:
            raise limits.invalid_field("uid", "is missing")
        entry.line = number
        entry.author = entry.author or header["author"]
        return entry

    def _find_boundary(self) -> Boundary | None:
        inside = records_inside(self.db, self.transfer, self.layouts, self.place)
        if inside is None:
            return None
        return Boundary(inside, self.place.scope)

    def _admit_from_team(self, rules: MergeRules, entries: list[Entry]) -> list[Entry]:
        """The entries that a team's place may bring."""
        entries = [entry for entry in entries if self._may_come_from_team(rules, entry)]
        if self.place.names:
            uids = set(self.place.uids)
            entries = rules.admit_entries(self.db, entries, self.place.names, uids)
            self.place.uids = sorted(uids)
            settings.save_place(self.db, self.place)
        return entries

    def _may_come_from_team(self, rules: MergeRules, entry: Entry) -> bool:
        if entry.values.get(PRIVATE):
            return False
        # It would be global, and so show in every project.
        if "scope" in entry.values and not self.place.scope:
            return False
        return rules.may_share(entry)

    def _react_to_moves(self, reporter: ChangeReporter) -> None:
        """Hide each record that a teammate has moved out, and note the moves of those that came."""
        moves = teammate_moves.list_new_moves(self.db, self.layouts)
        if not moves:
            return
        # No boundary: these edits are this copy's own.
        merger = self._make_merger(None)
        reactions = []
        with atomic(self.db):
            for move in moves:
                entry = teammate_moves.handle_move(self.db, self.layouts, move)
                if entry is None:
                    continue
                merger.write_entries(merger.find_changes([entry], []))
                if not move["is_arrival"]:
                    reactions.append(Reaction("left", entry))
        self._add_to_report(merger)
        reporter.add_reactions(reactions)

    def _find_arrivals_to_follow(
        self, scope: str, moves: Iterable[Move]
    ) -> dict[int, tuple[int, ...]]:
        """By uid, the stamps of the moves that bring a record here from another shared project."""
        scope = registry.current_name(self.db, scope)
        arrivals = {}
        for move in moves:
            if not move.is_arrival:
                continue
            if stamps := teammate_moves.find_stamps_to_follow(self.db, self.layouts, scope, move):
                arrivals[move.uid] = stamps
        return arrivals

    def _follow_arrivals(
        self, arrivals: dict[int, tuple[int, ...]], entries: list[Entry], reporter: ChangeReporter
    ) -> None:
        """Move the records here by merging this team's lines of them, whose texts then hold."""
        boundary = self._find_boundary()
        if boundary is None:
            return
        boundary.arrivals = arrivals
        # Copies, as a merge clears the references to records that aren't here yet.
        records = [entry.copy() for entry in entries if entry.uid in arrivals]
        records = self._admit_from_team(self.transfer.make_rules(), records)
        merger = self._make_merger(boundary)
        with atomic(self.db):
            for record in records:
                kind = record.layout.kind
                if record_id := teammate_moves.find_record_id(self.db, kind, record.uid or 0):
                    record.id = record_id
                    boundary.inside[kind].add(record_id)
            changes = merger.find_changes(records, [])
            merger.write_entries(changes)
        self._add_to_report(merger)
        reporter.add_reactions(Reaction("moved", record) for record in changes)

    def _lines_of_unfollowed_arrivals(
        self, parsed: _ParsedLines, boundary: Boundary | None
    ) -> set[int]:
        """They are read again, as word of the record's departure may come later."""
        numbers = set()
        for move, number in parsed.moves.items():
            if boundary is None or not move.is_arrival:
                continue
            record_id = teammate_moves.find_record_id(self.db, move.kind, move.uid)
            if record_id and record_id not in boundary.inside[move.kind]:
                numbers.add(number)
        return numbers

    def _make_merger(self, boundary: Boundary | None) -> Merger:
        rules = self.transfer.make_rules()
        indexes = self.transfer.schema.indexes
        return Merger(self.db, self.layouts, rules, indexes, self.now, boundary)

    def _add_to_report(self, merger: Merger) -> None:
        report = self.report
        added = Counter(report.added)
        changed = Counter(report.changed)
        for result in merger.results:
            if result.status == "added":
                added[result.entry.layout.kind] += 1
            elif result.status == "changed":
                changed[result.entry.layout.kind] += 1
        erased = Counter(record.kind for record in merger.eraser.erased_records)
        report.added = dict(added)
        report.changed = dict(changed)
        report.erased = dict(Counter(report.erased) + erased)
        report.clashes.extend(merger.clashes)


def _lines_outside(parsed: _ParsedLines, merger: Merger) -> set[int]:
    """The lines that weren't admitted, or that the merger found to be outside the boundary."""
    numbers = {entry.line for entry in parsed.entries}
    numbers -= {result.entry.line for result in merger.results if result.status != "outside"}
    numbers |= {parsed.tombstones[tombstone] for tombstone in merger.eraser.refused_tombstones}
    return numbers
