"""How two copies of the souls become one. Each side's identity stays as a version."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence, Set

from ghostpaw_core import storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._changes.erasure import erase_shard_rows
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_record import (
    find_active_soul,
    get_soul,
    without_number_suffix,
)
from ghostpaw_souls._merging.integrity import find_violations
from ghostpaw_souls._merging.masked_texts import restore_secrets_in_versions
from ghostpaw_souls._merging.settlement import settle_identity, settle_name
from ghostpaw_souls._schema import upgrades


class SoulsRules(MergeRules):
    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        upgrades.upgrade_lines(lines, version)
        return []

    def rank_rival(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        if name == "last_attuned_at":
            return (values[name] or 0,)
        return ()

    def prepare_row(
        self, db: sqlite3.Connection, kind: str, values: Values, old_row: Values | None
    ) -> None:
        if kind == "soul" and _may_name_clash(values, old_row):
            # Without a key, the unique index lets two souls share a name until `settle_name` runs.
            values["name_key"] = None
        if kind == "version" and not old_row:
            # While this row exists, the trigger doesn't make a new version its soul's head.
            storage.execute(db, "INSERT OR IGNORE INTO souls_merging VALUES (1)")
            sql = "SELECT coalesce(max(number), 0) FROM souls_versions WHERE soul_id = ?"
            last_number = storage.fetch_value(db, sql, (values["soul_id"],))
            values["number"] = max(values["number"] or 0, last_number + 1)

    def erase_records(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        if kind != "shard":
            raise ConstraintError(f"A {kind} can't be erased; only observations can.")
        erase_shard_rows(db, ids)
        return True

    def restore_invariants(self, batch: MergeBatch) -> None:
        storage.execute(batch.db, "DELETE FROM souls_merging")
        contests = dict(batch.take_conflicts("soul", "head_id"))
        version_ids = batch.changed_ids["version"]
        # A version's traits may change without the soul, as when a masked text becomes whole.
        sql = f"SELECT soul_id FROM souls_versions WHERE id {storage.in_json_list()}"
        touched_ids = set(storage.fetch_column(batch.db, sql, (storage.json_list(version_ids),)))
        touched_ids |= batch.changed_ids["soul"]
        if not touched_ids:
            return
        for soul_id in sorted(touched_ids - batch.new_ids["soul"]):
            restore_secrets_in_versions(batch.db, soul_id, version_ids)
            settle_identity(batch, get_soul(batch.db, soul_id), contests.get(soul_id))
        for violation in find_violations(batch.db):
            raise ConstraintError(violation, recovery="Nothing of it was merged.")
        sql = "SELECT id FROM souls_souls WHERE name_key IS NULL"
        for soul_id in storage.fetch_column(batch.db, sql):
            settle_name(batch, get_soul(batch.db, soul_id))

    def find_named_record(self, db: sqlite3.Connection, name: str) -> tuple[str, int] | None:
        soul = find_active_soul(db, name)
        if soul is None:
            return None
        return "soul", soul.id

    def with_shared_records(self, db: sqlite3.Connection, named: IdsByKind) -> IdsByKind:
        # Core then keeps only the shards of the place's project that aren't private.
        return _with_unsealed_shards(db, named.get("soul", set()))

    def admit_entries(
        self, db: sqlite3.Connection, entries: list[Entry], names: Sequence[str], uids: set[int]
    ) -> list[Entry]:
        shared_names = {fold_label(name) for name in names}
        for entry in entries:
            if entry.layout.kind == "soul" and not _is_stored(db, entry):
                name = fold_label(entry.values["name"] or "")
                if name in shared_names or without_number_suffix(name) in shared_names:
                    uids.add(entry.uid or 0)
        shard_uids = set()
        for entry in entries:
            if entry.layout.kind == "shard_soul" and entry.values["soul_id"] in uids:
                shard_uids.add(entry.values["shard_id"])
        shared_uids_by_kind = {"soul": uids, "shard": shard_uids}
        admitted_entries = []
        for entry in entries:
            is_shared = entry.uid in shared_uids_by_kind.get(entry.layout.kind, ())
            if entry.layout.owner or is_shared or _is_stored(db, entry):
                admitted_entries.append(entry)
        return admitted_entries


def project_records(db: sqlite3.Connection, layouts: LayoutsByKind, scope: str | None) -> IdsByKind:
    """The soul that a project uses, and the project's own unsealed shards."""
    choice_ids = set()
    chosen_soul_ids = set()
    sql = "SELECT id, soul_id FROM souls_choices WHERE scope IS ? ORDER BY created_at DESC, id DESC"
    choice = storage.fetch_row(db, sql, (scope,))
    if choice is not None and choice["soul_id"]:
        choice_ids.add(choice["id"])
        chosen_soul_ids.add(choice["soul_id"])

    soul_ids_by_shard = defaultdict(set)
    sql = """SELECT id, soul_id FROM souls_shard_souls JOIN souls_shards ON id = shard_id
        WHERE NOT sealed AND scope IS ?"""
    for shard_id, soul_id in storage.fetch_rows(db, sql, (scope,)):
        soul_ids_by_shard[shard_id].add(soul_id)
    soul_ids = set(chosen_soul_ids)
    for observed_soul_ids in soul_ids_by_shard.values():
        # A shard needs a soul, so one that isn't about the project's brings its own.
        if observed_soul_ids.isdisjoint(chosen_soul_ids):
            soul_ids |= observed_soul_ids
    return {"choice": choice_ids, "soul": soul_ids, "shard": set(soul_ids_by_shard)}


def _with_unsealed_shards(db: sqlite3.Connection, soul_ids: Set[int]) -> IdsByKind:
    sql = f"""SELECT id FROM souls_shard_souls JOIN souls_shards ON id = shard_id
        WHERE NOT sealed AND soul_id {storage.in_json_list()}"""
    shard_ids = storage.fetch_column(db, sql, (storage.json_list(soul_ids),))
    return {"soul": soul_ids, "shard": set(shard_ids)}


def _may_name_clash(values: Values, old_row: Values | None) -> bool:
    """Whether the soul is new here, or has been renamed, retired or awakened."""
    if not old_row:
        return True
    return any(old_row[column] != values[column] for column in ("name", "retired_at"))


def _is_stored(db: sqlite3.Connection, entry: Entry) -> bool:
    return bool(storage.fetch_value(db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (entry.uid,)))
