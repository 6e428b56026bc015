"""What tombstones do in a merge: erase records here, and keep erased ones from coming back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ghostpaw_core.merge import tombstones, writing
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.id_map import IdMap
from ghostpaw_core.merge.moves import latest_move_stamp
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.selection import IdsByKind, with_parts
from ghostpaw_core.merge.tables import PRIVATE, LayoutsByKind
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.storage import fetch_row, fetch_value
from ghostpaw_core.storage.uids import key_of, uid_of


class ErasedRecord(NamedTuple):
    kind: str
    id: int
    key: str | None


class Eraser:
    """It serves one `Merger`."""

    def __init__(self, layouts: LayoutsByKind, rules: MergeRules, ids: IdMap) -> None:
        # Without the records' parts.
        self.erased_records: list[ErasedRecord] = []
        # The tombstones that weren't applied, as their records are outside the team's project.
        self.refused_tombstones: set[Tombstone] = set()
        self._db = ids.db
        self._layouts = layouts
        self._rules = rules
        self._ids = ids
        self._boundary = ids.boundary
        self._place_scope = ids.boundary.scope if ids.boundary else None
        # The records that come back although a team has erased them here, and their parts.
        self._revived_uids: set[int] = set()

    def uids_to_erase(self, erased: Sequence[Tombstone]) -> set[int]:
        return {tombstone.uid for tombstone in erased if not self._is_outlived(tombstone)}

    def stays_erased(self, entry: Entry) -> bool:
        """Whether a tombstone here keeps the entry out. Ask about an owner before its parts."""
        if entry.uid is None or not self._is_revived(entry):
            return tombstones.was_erased(self._db, entry, self._place_scope)
        if tombstones.is_confirmed(self._db, entry.uid):
            return True
        self._revived_uids.add(entry.uid)
        return False

    def delete_outlived_tombstone(self, entry: Entry) -> None:
        if entry.uid is not None and entry.uid in self._revived_uids:
            tombstones.delete_tombstone(self._db, entry.uid)

    def apply_tombstones(self, erased: Sequence[Tombstone]) -> None:
        # With their ids: those that a team has erased, those that the user has erased in the
        # project that they are shared in here, and the others.
        by_team: dict[Tombstone, int] = {}
        in_place: dict[Tombstone, int] = {}
        others: dict[Tombstone, int] = {}
        for tombstone in erased:
            record_id = self._ids.stored_id(tombstone.kind, tombstone.uid)
            if record_id is None:
                continue
            if not self._ids.is_inside(tombstone.kind, record_id) or self._is_outlived(tombstone):
                self.refused_tombstones.add(tombstone)
            elif self._boundary or tombstone.move_stamp is not None:
                by_team[tombstone] = record_id
            elif self._is_shared_in(tombstone, record_id):
                in_place[tombstone] = record_id
            else:
                others[tombstone] = record_id

        if by_team:
            self._erase_for_team(by_team)
        self._erase_records(in_place)
        if others:
            # The other copy may have moved them, or made them private, before it erased them.
            # Their tombstones get the project that it gives, and not the one that they have here.
            with tombstones.erasing_for_no_team(self._db):
                self._erase_records(others)
        for tombstone in erased:
            self._save_tombstone(tombstone)

    def _is_revived(self, entry: Entry) -> bool:
        if self._boundary:
            return False
        if entry.layout.owner:
            return entry.values[entry.layout.owner] in self._revived_uids
        return tombstones.outlives_team_erasure(self._db, entry)

    def _is_outlived(self, tombstone: Tombstone) -> bool:
        """Whether a team has erased the record on another copy, after it had left on this one."""
        if tombstone.move_stamp is None:
            return False
        record_id = self._ids.stored_id(tombstone.kind, tombstone.uid)
        if record_id is None or self._is_shared_in(tombstone, record_id):
            return False
        return latest_move_stamp(self._db, tombstone.kind, record_id) > tombstone.move_stamp

    def _is_shared_in(self, tombstone: Tombstone, record_id: int) -> bool:
        """Whether the record is in the tombstone's project here, and isn't private."""
        layout = self._layouts[tombstone.kind]
        if "scope" not in layout.columns or tombstone.scope is None:
            return False
        sql = f"SELECT 1 FROM {layout.name} WHERE id = ? AND scope = ?"
        if PRIVATE in layout.columns:
            sql += f" AND NOT {PRIVATE}"
        return bool(fetch_value(self._db, sql, (record_id, tombstone.scope)))

    def _erase_for_team(self, ids_by_tombstone: Mapping[Tombstone, int]) -> None:
        """The records that have a project leave tombstones that a later move outlives."""
        ids: dict[str, set[int]] = defaultdict(set)
        team_tombstones = []
        for tombstone, record_id in ids_by_tombstone.items():
            kind = tombstone.kind
            if "scope" in self._layouts[kind].columns:
                ids[kind].add(record_id)
                scope = self._place_scope or tombstone.scope
                move_stamp = latest_move_stamp(self._db, kind, record_id)
                team_tombstones.append(Tombstone(kind, tombstone.uid, scope, move_stamp))
        uids = self._uids_with_parts(ids)
        self._erase_records(ids_by_tombstone)
        # The trigger has left tombstones as for an erasure by the user.
        for uid in uids:
            tombstones.delete_tombstone(self._db, uid)
        for tombstone in team_tombstones:
            tombstones.save_tombstone(self._db, tombstone, unconfirmed=True)

    def _uids_with_parts(self, ids: IdsByKind) -> list[int]:
        uids: list[int] = []
        for kind, record_ids in with_parts(self._db, self._layouts, ids).items():
            uids.extend(uid_of(self._db, kind, record_id) or 0 for record_id in record_ids)
        return uids

    def _erase_records(self, ids_by_tombstone: Mapping[Tombstone, int]) -> None:
        for kind, layout in self._layouts.items():
            ids = [
                record_id
                for tombstone, record_id in ids_by_tombstone.items()
                if tombstone.kind == kind
            ]
            if not ids:
                continue
            records = [
                ErasedRecord(kind, record_id, key_of(self._db, kind, record_id))
                for record_id in ids
            ]
            if not self._rules.erase_records(self._db, kind, ids):
                writing.delete_records(self._db, layout, ids)
            # A part that went with its owner has no key any more, and isn't counted again.
            self.erased_records.extend(record for record in records if record.key)

    def _save_tombstone(self, tombstone: Tombstone) -> None:
        # A record that still has the uid is outside the boundary, or is of another kind.
        if fetch_row(self._db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (tombstone.uid,)):
            return
        from_team = self._boundary is not None or tombstone.move_stamp is not None
        if self._boundary:
            tombstone = Tombstone(tombstone.kind, tombstone.uid, self._place_scope)
        tombstones.save_tombstone(self._db, tombstone, unconfirmed=from_team)
