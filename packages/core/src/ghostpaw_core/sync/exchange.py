"""One sync with one place: merge what the other copies published, then publish this one."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from ghostpaw_core import clock
from ghostpaw_core.errors import ConstraintError, InvalidInputError
from ghostpaw_core.merge.tables import LayoutsByKind, read_layouts
from ghostpaw_core.merge.triggers import change_serial
from ghostpaw_core.storage import snapshot
from ghostpaw_core.sync import admission, known_copies, preview, settings, state_file
from ghostpaw_core.sync.boundary import note_records_at_place
from ghostpaw_core.sync.carriers import Carrier, UnreachableError
from ghostpaw_core.sync.incoming import Receiver
from ghostpaw_core.sync.known_copies import KnownCopy
from ghostpaw_core.sync.outgoing import collect_state
from ghostpaw_core.sync.reports import SyncReport
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import FIRST_BODY_LINE, StateFile, line_hash
from ghostpaw_core.sync.team_links import note_links_at_place
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer import Transfer

# Is appended to the remembered version of a file that had lines outside the place. Such a file is
# read again after any change here, as their records may have moved back in.
_PARTLY_MERGED = " in part"


@dataclass
class Exchange:
    """It changes `place` as it goes, and the caller saves that afterwards."""

    db: sqlite3.Connection
    transfer: Transfer
    place: StoredPlace
    carrier: Carrier
    now: datetime
    report: SyncReport
    # Tells this database file from a copy of it.
    file_identity: str
    _last_file: dict[str, bytes] = field(default_factory=dict, init=False)

    def run(self, *, confirm: bool) -> None:
        """`confirm` is the user's yes to whatever would stop the sync."""
        place = self.place
        if not self.report.dry_run:
            self.carrier.restrict_access()
        versions = self.carrier.list_versions()
        self.report.conflict_copies = self.carrier.list_conflict_copies()
        self._ensure_own_copy_name(versions)
        copies = self._copies_to_read(versions)
        self._check_admission(copies, confirm=confirm)
        if place.doubt:
            return
        for copy in copies:
            self._receive(copy, versions[copy])
        is_published = place.copy in versions
        has_same_origins = place.published_origins == admission.origins_to_publish(self.db, place)
        is_header_current = is_published and has_same_origins
        if not is_header_current or place.serial != change_serial(self.db):
            self._publish(is_header_current=is_header_current)
        self.report.held_back = [(kind, record_id) for kind, record_id in place.held_back]

    def _check_admission(self, copies: list[str], *, confirm: bool) -> None:
        """Set the place's `doubt`, or accept what was in doubt."""
        place = self.place
        headers: Iterable[Json] = ()
        if not self._has_accepted_copy(except_for=copies):
            headers = state_file.read_headers(self._read_file, copies)
        doubts = admission.find_doubts(self.db, place, headers, self.carrier.has_branches)
        place.doubt = None
        if not confirm:
            place.doubt = " ".join(doubts.reasons) or None
        elif doubts.reasons or settings.has_unconfirmed_merge(self.db, place):
            admission.accept_doubts(self.db, place, doubts)
            settings.accept_merges(self.db, place)
        else:
            # Nothing was asked, so the yes is for the copies that are skipped for their origin.
            for header in state_file.read_headers(self._read_file, copies):
                admission.join_origins(self.db, place, admission.origins_in_header(header))

    def _has_accepted_copy(self, *, except_for: list[str]) -> bool:
        """Whether another copy's file was merged, and hasn't changed since."""
        known = known_copies.load_copies(self.db, self.place.key)
        return bool(known.keys() - {self.place.copy, *except_for})

    def _read_file(self, copy: str) -> bytes:
        """The last file is kept, as the one whose header admits this copy is merged next."""
        if copy not in self._last_file:
            self._last_file = {copy: self.carrier.read(copy)}
        return self._last_file[copy]

    @cached_property
    def _layouts(self) -> LayoutsByKind:
        return read_layouts(self.db, self.transfer.tables)

    @cached_property
    def _line_hashes(self) -> dict[str, set[bytes]]:
        """By copy, the lines that were merged from it, or that this copy has published."""
        return known_copies.load_line_hashes(self.db, self.place.key)

    def _all_line_hashes(self) -> set[bytes]:
        return set().union(*self._line_hashes.values())

    def _read_state(self, copy: str) -> StateFile:
        return state_file.decode(self.transfer.schema, self.place, self._read_file(copy))

    def _ensure_own_copy_name(self, versions: dict[str, str]) -> None:
        """A copied or restored file takes a new name, or it would overwrite its original's file."""
        place = self.place
        is_same_file = place.file_identity == self.file_identity
        if not (is_same_file and self._reclaim_published_file(versions.get(place.copy))):
            known_copies.forget_copy(self.db, place.key, place.copy)
            place.take_new_copy_name(self.file_identity)

    def _reclaim_published_file(self, version: str | None) -> bool:
        """False if the file under our name holds a state that we don't remember publishing.

        Its version may also have changed as a file service touched it, or a sync was killed.
        """
        place = self.place
        if version is None or version == place.version:
            return True
        try:
            digest = self._read_state(place.copy).header["digest"]
        except InvalidInputError:
            # It is damaged. With no digest to match, it is published again.
            place.digests = []
        else:
            if digest not in place.digests:
                return False
            place.digests = [digest]
        place.version = version
        place.serial = None
        return True

    def _copies_to_read(self, versions: dict[str, str]) -> list[str]:
        """The other copies whose files may hold something new. Forgets those that are gone."""
        place = self.place
        known = known_copies.load_copies(self.db, place.key)
        for copy in known.keys() - versions.keys():
            known_copies.forget_copy(self.db, place.key, copy)

        has_local_changes = place.serial != change_serial(self.db)
        copies = []
        for copy, version in versions.items():
            merged_version = known.get(copy, KnownCopy()).version
            if copy == place.copy or merged_version == version:
                continue
            if merged_version == version + _PARTLY_MERGED and not has_local_changes:
                continue
            copies.append(copy)
        return copies

    def _receive(self, copy: str, version: str) -> None:
        """Merge one copy's file, or note why it was skipped."""
        try:
            details, merged_hashes = self._merge_file(copy, version)
        except (InvalidInputError, ConstraintError, UnreachableError) as error:
            problem = error.message
            if "line" in error.details:
                problem = f"Line {error.details['line']}: {problem}"
            self.report.skipped[copy] = problem
            # Without a version, it is read again at the next sync.
            details = KnownCopy(problem=problem)
            merged_hashes = self._line_hashes.get(copy, set())
        self._line_hashes[copy] = merged_hashes
        known_copies.save_copy(self.db, self.place.key, copy, details, merged_hashes)

    def _merge_file(self, copy: str, version: str) -> tuple[KnownCopy, set[bytes]]:
        """Returns what to remember of the file, and the lines that needn't be read again."""
        state = self._read_state(copy)
        admission.check_same_project(self.db, self.place, state.header)
        hashes = [line_hash(line) for line in state.body]
        known_hashes = self._all_line_hashes()
        new_lines = (
            (FIRST_BODY_LINE + index, state.body[index])
            for index, digest in enumerate(hashes)
            if digest not in known_hashes
        )
        receiver = Receiver(
            self.db, self.transfer, self._layouts, self.place, self.now, self.report
        )
        lines_outside = receiver.merge_lines(state, new_lines)

        if lines_outside:
            version += _PARTLY_MERGED
        details = KnownCopy(version, state.header["author"], state.header["publishedAt"])
        hashes_outside = {hashes[number - FIRST_BODY_LINE] for number in lines_outside}
        return details, set(hashes) - hashes_outside

    def _publish(self, *, is_header_current: bool) -> None:
        place = self.place
        with snapshot(self.db):
            if settings.has_unconfirmed_merge(self.db, place):
                return
            serial = change_serial(self.db)
            state = collect_state(self.db, self.transfer, self._layouts, place)
            origins = admission.origins_to_publish(self.db, place)
        body = state.body
        place.held_back = state.held_back
        data, digest = state_file.encode(
            self.transfer.schema, place, body, self.now, origins, state.long_text_digests
        )
        # The changes may all have been outside the place.
        if not is_header_current or place.digests != [digest]:
            hashes = [line_hash(line) for line in body]
            sent = self._count_new_lines(body, hashes)
            if self.report.dry_run:
                self.report.leaving = preview.list_texts(state, self._all_line_hashes())
            else:
                note_records_at_place(self.db, place, state.entries)
                self._write_file(data, digest, set(hashes))
                # Not before, as a push may be refused. After a kill, teammates' files tell of them.
                note_links_at_place(self.db, place, state.entries)
                place.published_origins = origins
            self.report.sent = dict(Counter(self.report.sent) + sent)
        place.serial = serial

    def _write_file(self, data: bytes, digest: str, line_hashes: set[bytes]) -> None:
        place = self.place
        if place.is_for_team and place.copy_name_says_more_than_author:
            self._give_up_copy_name()
        # If we are killed around the write, the next sync must know either file as our own.
        place.digests.append(digest)
        settings.save_place(self.db, place)
        place.version = self.carrier.write(place.copy, data)
        place.digests = [digest]
        details = KnownCopy(place.version, place.author, clock.to_ms(self.now))
        known_copies.save_copy(self.db, place.key, place.copy, details, line_hashes)

    def _give_up_copy_name(self) -> None:
        """The old file goes first, as nothing would remember it after a kill."""
        place = self.place
        if place.version:
            self.carrier.remove(place.copy)
        known_copies.forget_copy(self.db, place.key, place.copy)
        place.take_new_copy_name(self.file_identity)

    def _count_new_lines(self, body: Sequence[bytes], hashes: Sequence[bytes]) -> Counter[str]:
        """By type, the lines that no copy at the place has published before."""
        known_hashes = self._all_line_hashes()
        counts: Counter[str] = Counter()
        erased_parts = 0
        for line, digest in zip(body, hashes, strict=True):
            if digest in known_hashes:
                continue
            line_type = state_file.type_of_own_line(line)
            if line_type in ("project", "arrived"):
                continue
            if line_type == "erased" and self._is_tombstone_of_part(line):
                erased_parts += 1
            else:
                counts[line_type] += 1
        # An erased record counts once, without the parts that went with it.
        if erased_parts and "erased" not in counts:
            counts["erased"] = erased_parts
        return counts

    def _is_tombstone_of_part(self, line: bytes) -> bool:
        kind = state_file.parse_line(line)["record"][0]
        return self._layouts[kind].owner is not None
