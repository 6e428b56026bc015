"""How two copies of the souls become one. Each side's identity stays as a version."""

import re
import sqlite3
from collections.abc import Sequence

from ghostpaw_core import storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.merge.entries import Entry, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.merge.store import IdsByKind
from ghostpaw_core.merge.tables import Layouts
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._changes.erasure import erase_shard_rows
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_record import find_active_soul, get_soul
from ghostpaw_souls._merging.integrity import find_violations
from ghostpaw_souls._merging.settlement import settle_identity, settle_name
from ghostpaw_souls._schema import upgrades


class SoulsRules(MergeRules):
    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        upgrades.upgrade_lines(lines, version)
        return []

    def rank(self, kind: str, name: str, values: Values) -> tuple[float, ...]:
        return (values[name] or 0,) if name == "last_attuned_at" else ()

    def mend(self, db: sqlite3.Connection, kind: str, values: Values, held: Values | None) -> None:
        if kind == "soul" and not (
            held and all(held[n] == values[n] for n in ("name", "retired_at"))
        ):
            # Two souls may have one name until they are settled.
            values["name_key"] = None
        if kind == "version" and not held:
            storage.execute(db, "INSERT OR IGNORE INTO souls_merging VALUES (1)")
            last = "SELECT coalesce(max(number), 0) FROM souls_versions WHERE soul_id = ?"
            values["number"] = max(
                values["number"] or 0, storage.scalar(db, last, (values["soul_id"],)) + 1
            )

    def erase(self, db: sqlite3.Connection, kind: str, ids: list[int]) -> bool:
        if kind != "shard":
            raise ConstraintError(f"A {kind} can't be erased; only observations can.")
        erase_shard_rows(db, ids)
        return True

    def settle(self, batch: MergeBatch) -> None:
        storage.execute(batch.db, "DELETE FROM souls_merging")
        contests = dict(batch.take("soul", "head_id"))
        if not (touched := batch.touched["soul"]):
            return
        for soul_id in sorted(touched - batch.arrived["soul"]):
            settle_identity(batch, get_soul(batch.db, soul_id), contests.get(soul_id))
        for violation in find_violations(batch.db):
            raise ConstraintError(violation, recovery="Nothing of it was merged.")
        for soul_id in storage.column(
            batch.db, "SELECT id FROM souls_souls WHERE name_key IS NULL"
        ):
            settle_name(batch, get_soul(batch.db, soul_id))

    def named(self, db: sqlite3.Connection, name: str) -> tuple[str, int] | None:
        soul = find_active_soul(db, name)
        return ("soul", soul.id) if soul else None

    def members(self, db: sqlite3.Connection, named: IdsByKind) -> IdsByKind:
        souls = named.get("soul", set())
        sql = f"""SELECT id FROM souls_shard_souls JOIN souls_shards ON id = shard_id
            WHERE NOT sealed AND soul_id {storage.among()}"""
        return {"soul": souls, "shard": set(storage.column(db, sql, (storage.json_list(souls),)))}

    def admitted(
        self, db: sqlite3.Connection, entries: list[Entry], names: Sequence[str], uids: set[int]
    ) -> list[Entry]:
        def is_held(entry: Entry) -> bool:
            return bool(
                storage.scalar(db, "SELECT 1 FROM ghostpaw_uids WHERE uid = ?", (entry.uid,))
            )

        wanted = set(map(fold_label, names))
        for soul in (each for each in entries if each.layout.kind == "soul" and not is_held(each)):
            name = fold_label(soul.values["name"] or "")
            if name in wanted or re.sub(r" \(\d+\)$", "", name) in wanted:
                uids.add(soul.uid or 0)
        links = (each.values for each in entries if each.layout.kind == "shard_soul")
        shared = uids | {link["shard_id"] for link in links if link["soul_id"] in uids}
        return [
            each for each in entries if each.layout.owner or each.uid in shared or is_held(each)
        ]


def project_records(db: sqlite3.Connection, layouts: Layouts, scope: str | None) -> IdsByKind:
    """The soul that a project uses, with its observations."""
    sql = "SELECT id, soul_id FROM souls_choices WHERE scope IS ? ORDER BY created_at DESC, id DESC"
    choices = [each for each in storage.rows(db, sql, (scope,))[:1] if each[1]]
    souls = {"soul": {each[1] for each in choices}}
    return {"choice": {each[0] for each in choices}, **SoulsRules().members(db, souls)}
