"""How two copies of the souls become one. Each side's identity stays as a version."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ghostpaw_core import storage
from ghostpaw_core.errors import ConstraintError
from ghostpaw_core.merge.entries import Contest, Entry, Values
from ghostpaw_core.merge.rules import MergeBatch, MergeRules
from ghostpaw_core.merge.store import IdsByKind
from ghostpaw_core.merge.tables import Layouts
from ghostpaw_core.storage.uids import uid_from
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls._evidence.observing import erase_shard_rows
from ghostpaw_souls._formats.integrity import violations
from ghostpaw_souls._identity.lifecycle import text_columns
from ghostpaw_souls._identity.roster import Soul, active_soul_named, fold_label, free_name, get_soul
from ghostpaw_souls._identity.traits import principle_key, update_wording
from ghostpaw_souls._identity.versions import Identity, TraitState, append_version, identity_of


class SoulsRules(MergeRules):
    def upgrade_lines(self, lines: Sequence[Json], version: int) -> list[Json]:
        if version > 1:
            return []
        versions = [each for each in lines if each.get("type") == "version"]
        versions.sort(
            key=lambda each: number if isinstance(number := each.get("number"), int) else 0
        )
        heads = {ascii(each.get("soulId")): each.get("id") for each in versions}
        for soul in (each for each in lines if each.get("type") == "soul"):
            soul.setdefault("headId", heads.get(ascii(soul.get("id"))))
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
            _take_identity(batch, get_soul(batch.db, soul_id), contests.get(soul_id))
        for violation in violations(batch.db):
            raise ConstraintError(violation, recovery="Nothing of it was merged.")
        for soul_id in storage.column(
            batch.db, "SELECT id FROM souls_souls WHERE name_key IS NULL"
        ):
            _take_name(batch, get_soul(batch.db, soul_id))

    def named(self, db: sqlite3.Connection, name: str) -> tuple[str, int] | None:
        soul = active_soul_named(db, name)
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


def _take_identity(batch: MergeBatch, soul: Soul, contest: Contest | None) -> None:
    """Become the version that the merge has made the head, with what the other side added."""
    db = batch.db
    head = storage.scalar(db, "SELECT head_id FROM souls_souls WHERE id = ?", (soul.id,))
    identity = identity_of(db, soul, _number_of(db, soul, head))
    others = [_number_of(db, soul, side["head_id"]) for side in contest.lost] if contest else []
    rivals = {n: other for n in others if (other := identity_of(db, soul, n)) != identity}
    added = _added_traits(batch, identity, list(rivals.values()))
    kept = added[: max(0, soul.trait_limit - len(identity.active_traits))]
    _become(
        batch, soul, replace(identity, traits=(*identity.traits, *kept)), "Merged with another copy"
    )
    for number in rivals:
        settled = f"The later identity holds, and version {number} keeps the other."
        settled += f" {format_count(len(kept), 'trait')} that it added stayed." * bool(kept)
        left_out = "; ".join(trait.principle for trait in added[len(kept) :])
        batch.report("soul", soul.id, "identity", settled, lost=clip(left_out, 400) or None)


def _number_of(db: sqlite3.Connection, soul: Soul, version_id: int | None) -> int:
    sql = "SELECT number FROM souls_versions WHERE id = ? AND soul_id = ?"
    return storage.scalar(db, sql, (version_id, soul.id)) or soul.version


def _added_traits(
    batch: MergeBatch, later: Identity, others: Sequence[Identity]
) -> list[TraitState]:
    """The others' traits that the later identity never had, oldest first."""
    known = {trait.id for trait in later.traits}
    said = {principle_key(trait.principle) for trait in later.active_traits}
    # A trait that the later side reverted is no longer active in its own row.
    sql = (
        f"SELECT id, created_at FROM souls_traits WHERE status = 'active' AND id {storage.among()}"
    )
    traits = {t.id: t for other in others for t in other.active_traits if t.id not in known}
    found = storage.rows(batch.db, sql, (storage.json_list(traits),))
    added = []
    for trait_id, _ in sorted(found, key=lambda each: (each[1], batch.uid("trait", each[0]))):
        if (key := principle_key(traits[trait_id].principle)) not in said:
            said.add(key)
            added.append(traits[trait_id])
    return added


def _take_name(batch: MergeBatch, soul: Soul) -> None:
    """Of two active souls with one name, the later one is numbered."""
    db = batch.db
    holder = None if soul.dormant else active_soul_named(db, soul.name)
    if holder:
        later = max(holder, soul, key=lambda each: (each.created_at, batch.uid("soul", each.id)))
        name = free_name(db, later.name)
        _become(
            batch,
            later,
            replace(identity_of(db, later), name=name),
            "Numbered, as another copy had a soul of this name",
        )
        storage.update(db, "souls_souls", later.id, name_key=fold_label(name))
        batch.report(
            "soul", later.id, "name", "Two souls had one name, so the later is numbered.", kept=name
        )
    storage.update(db, "souls_souls", soul.id, name_key=fold_label(get_soul(db, soul.id).name))


def _become(batch: MergeBatch, soul: Soul, identity: Identity, reason: str) -> None:
    """Write only what differs, and make a version only if the latest isn't this identity."""
    db = batch.db
    columns: Values = text_columns(identity.name, identity.description, identity.essence)
    columns |= {
        "level": identity.level,
        "trait_limit": max(soul.trait_limit, len(identity.active_traits)),
    }
    if columns.pop("name_key") != fold_label(soul.name):
        columns["name_key"] = None
    storage.update(db, "souls_souls", soul.id, **columns)
    wanted = {trait.id: trait for trait in identity.traits}
    sql = f"SELECT {', '.join(TraitState._fields)} FROM souls_traits WHERE soul_id = ?"
    for held in map(TraitState._make, storage.rows(db, sql, (soul.id,))):
        trait = wanted.get(held.id) or held._replace(status="reverted", merged_into=None)
        if trait != held:
            rest = {
                "generation": trait.generation,
                "status": trait.status,
                "merged_into": trait.merged_into,
            }
            update_wording(db, trait.id, trait.principle, trait.provenance, **rest)
    if identity != identity_of(db, soul):
        versions = storage.rows(
            db, "SELECT id, created_at FROM souls_versions WHERE soul_id = ?", (soul.id,)
        )
        append_version(db, soul.id, identity, reason, max(each[1] for each in versions))
        # Copies that settle the same versions in the same way make one version of it.
        before = sorted(batch.uid("version", each[0]) for each in versions)
        texts = [(batch.uid("trait", t.id), *t[1:-1]) for t in identity.traits]
        made = storage.scalar(db, "SELECT head_id FROM souls_souls WHERE id = ?", (soul.id,))
        uid = uid_from(
            before, identity.name, identity.description, identity.essence, identity.level, texts
        )
        batch.name("version", made, uid)
