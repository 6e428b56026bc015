"""One sync with one place: merge what the other copies published, then publish this one."""

import sqlite3
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import compress

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import ConstraintError, InvalidInputError
from ghostpaw_core.merge import lines, project_names, store, triggers, writing
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.merger import Boundary, Merger, groups_of
from ghostpaw_core.merge.tables import Layouts, layouts_of
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import among, atomic, json_list, rows, snapshot
from ghostpaw_core.storage.uids import uid_of
from ghostpaw_core.sync import settings, state_file
from ghostpaw_core.sync.carriers import Carrier, UnreachableError
from ghostpaw_core.sync.reports import SyncReport
from ghostpaw_core.sync.settings import Memory, Settings
from ghostpaw_core.sync.state_file import State, line_hash
from ghostpaw_core.transfer import Transfer

# Writing takes turns with other agents. SQLite lets a waiting one look only ten times a second.
_TURN_SECONDS, _PAUSE_SECONDS = 0.25, 0.11
# After the version of a file that told of records outside the place, which may yet move back in.
_IN_PART = " in part"


def records_inside(
    db: sqlite3.Connection, transfer: Transfer, layouts: Layouts, place: Settings
) -> dict[str, set[int]] | None:
    """What may go to the place, and be changed from it. None is everything."""
    if place.scope:
        place.scope = registry.find_project_by_mark(db, "name", place.scope) or place.scope
        return store.with_parts(db, layouts, store.in_project(db, layouts, place.scope))
    if not place.names:
        return None
    # A record may get its name, or arrive through another place, after this one was added.
    called = filter(None, (transfer.rules().named(db, name) for name in place.names))
    place.uids = sorted({*place.uids, *(uid_of(db, *each) or 0 for each in called)})
    named: dict[str, set[int]] = {}
    sql = f"SELECT kind, id FROM ghostpaw_uids WHERE uid {among()}"
    for kind, record_id in rows(db, sql, (json_list(place.uids),)):
        named.setdefault(kind, set()).add(record_id)
    return store.with_parts(db, layouts, transfer.rules().members(db, named))


@dataclass
class Exchange:
    db: sqlite3.Connection
    transfer: Transfer
    place: Settings
    carrier: Carrier
    now: datetime
    report: SyncReport
    # Tells this database file from a copy of it.
    home: str

    def run(self) -> None:
        place, versions = self.place, self.carrier.versions()
        self._check_name(versions)
        memories = settings.memories(self.db, place)
        for copy in memories.keys() - versions.keys():
            settings.forget(self.db, place, copy)
        is_unchanged = place.serial == triggers.change_serial(self.db)
        for copy, version in versions.items():
            read = (version, version + _IN_PART * is_unchanged)
            if copy != place.copy and memories.get(copy, Memory()).version not in read:
                self._receive(copy, version)
        if place.serial != triggers.change_serial(self.db) or place.copy not in versions:
            self._publish(is_there=place.copy in versions)
        self.report.held_back = [(kind, record_id) for kind, record_id in place.held_back]

    @cached_property
    def _layouts(self) -> Layouts:
        return layouts_of(self.db, self.transfer.tables)

    @cached_property
    def _hashes(self) -> dict[str, set[bytes]]:
        return settings.known_hashes(self.db, self.place)

    def _check_name(self, versions: dict[str, str]) -> None:
        """A copied or restored file must not write over the file of the one that it came from."""
        place = self.place
        is_ours = place.home == self.home
        if is_ours and versions.get(place.copy, place.version) != place.version:
            try:
                found = self._read(place.copy).header["digest"]
            except InvalidInputError:
                found = None
            is_ours = found is None or found in place.digests
            place.version, place.digests, place.serial = versions[place.copy], [str(found)], None
        if not is_ours:
            settings.forget(self.db, place, place.copy)
            place.take_new_name(self.home)

    def _read(self, copy: str) -> State:
        return state_file.decode(self.transfer.schema, self.place, self.carrier.read(copy))

    def _receive(self, copy: str, version: str) -> None:
        try:
            state = self._read(copy)
            state_file.check_project(state, state_file.origins_of(self.db, self.place))
            hashes = list(map(line_hash, state.lines))
            left = self._merge(state, hashes)
            settled = set(hashes) - {hashes[line - 2] for line in left}
            version += _IN_PART * bool(left)
            memory = Memory(version, state.header["author"], state.header["publishedAt"])
        except (InvalidInputError, ConstraintError, UnreachableError) as error:
            line = f"Line {error.details['line']}: " if "line" in error.details else ""
            self.report.skipped[copy] = line + error.message
            memory, settled = Memory(problem=line + error.message), self._hashes.get(copy, set())
        self._hashes[copy] = settled
        settings.remember(self.db, self.place, copy, memory, settled)

    def _merge(self, state: State, hashes: Sequence[bytes]) -> set[int]:
        """Returns the numbers of the lines that were outside the place."""
        db, place = self.db, self.place
        known = set().union(*self._hashes.values())
        entries, erased, projects = self._parse(state, [each not in known for each in hashes])
        if not (entries or erased or projects):
            return set()
        inside = records_inside(db, self.transfer, self._layouts, place)
        merger = self.transfer.merger(db, self.now)
        merger.boundary = None if inside is None else Boundary(inside, place.scope)
        if projects and inside is None:
            with atomic(db):
                project_names.learn(db, projects)
        project_names.localize(db, entries)
        admitted = entries if inside is None else list(filter(merger.rules.may_share, entries))
        if place.names:
            named = set(place.uids)
            admitted = merger.rules.admitted(db, admitted, place.names, named)
            place.uids = sorted(named)
            place.save(db)
        try:
            with snapshot(db):
                news = merger.news(admitted, [*erased])
            self._write(merger, news, [*erased])
        finally:
            self._tally(merger)
        stale = [each.uid for each, became, _ in merger.outcomes if became == "erased" and each.uid]
        if stale and place.scope:
            with atomic(db):
                writing.spread_erasures(db, stale)
        done = {entry.line for entry, outcome, _ in merger.outcomes if outcome != "outside"}
        return {entry.line for entry in entries} - done | {erased[each] for each in merger.spared}

    def _parse(
        self, state: State, is_new: Sequence[bool]
    ) -> tuple[list[Entry], dict[lines.Erased, int], list[project_names.Described]]:
        entries, erased, projects = [], {}, []
        is_older = state.header["version"] < self.transfer.schema.version
        for number, line in compress(enumerate(state.lines, 2), is_new):
            try:
                match given := state_file.parsed(line):
                    case {"type": "erased"}:
                        erased[lines.read_erased(given.get("record"), self._layouts)] = number
                    case {"type": "project"}:
                        projects += project_names.read([given])
                    case _:
                        if is_older and isinstance(given, dict):
                            self.transfer.rules().upgrade_lines([given], state.header["version"])
                        entries.append(entry := lines.read_entry(given, self._layouts))
                        entry.line, entry.author = number, entry.author or state.header["author"]
                        if entry.uid is None and not entry.layout.is_link:
                            raise limits.invalid("uid", "is missing")
            except InvalidInputError as error:
                error.details["line"] = number
                raise
        order = {kind: at for at, kind in enumerate(self._layouts)}
        return sorted(entries, key=lambda entry: order[entry.layout.kind]), erased, projects

    def _write(self, merger: Merger, news: Sequence[Entry], erased: Sequence[lines.Erased]) -> None:
        if not (news or erased):
            return
        with atomic(self.db):
            merger.erase(erased)
            merger.reserve_ids(news)
        waiting = deque(groups_of(news))

        def one_turn() -> Iterator[list[Entry]]:
            end = time.monotonic() + _TURN_SECONDS
            while waiting and time.monotonic() < end:
                yield waiting.popleft()

        while waiting:
            with merger.all_or_nothing():
                merger.apply(one_turn())
            time.sleep(_PAUSE_SECONDS if waiting and not self.report.dry_run else 0)

    def _tally(self, merger: Merger) -> None:
        report = self.report
        for name, counts in (("added", report.added), ("changed", report.changed)):
            kinds = Counter(
                entry.layout.kind for entry, outcome, _ in merger.outcomes if outcome == name
            )
            counts |= Counter(counts) + kinds
        report.erased = dict(Counter(report.erased) + merger.erased)
        report.clashes += merger.clashes

    def _publish(self, *, is_there: bool) -> None:
        db, place = self.db, self.place
        with snapshot(db):
            serial = triggers.change_serial(db)
            inside = records_inside(db, self.transfer, self._layouts, place)
            body, place.held_back = state_file.own_lines(
                db, self._layouts, place, inside, self.transfer.rules()
            )
            origins = state_file.origins_of(db, place)
        data, digest = state_file.encode(self.transfer.schema, place, body, self.now, origins)
        if not is_there or place.digests != [digest]:
            hashes, known = list(map(line_hash, body)), set().union(*self._hashes.values())
            new = (line for line, each in zip(body, hashes, strict=True) if each not in known)
            sent = Counter(filter(None, map(self._counted_as, new)))
            if not self.report.dry_run:
                # Killed after the next step, this copy must still know the file for its own.
                place.digests.append(digest)
                place.save(db)
                place.version, place.digests = self.carrier.write(place.copy, data), [digest]
                memory = Memory(place.version, place.author, clock.to_ms(self.now))
                settings.remember(db, place, place.copy, memory, set(hashes))
            self.report.sent = dict(Counter(self.report.sent) + sent)
        place.serial = serial

    def _counted_as(self, line: bytes) -> str | None:
        """A line starts with its type: {"type":"quest",… An erased record counts without parts."""
        kind = line[9 : line.index(b'"', 9)].decode()
        is_part = kind == "erased" and self._layouts[state_file.parsed(line)["record"][0]].owner
        return None if is_part or kind == "project" else kind
