"""After a merge: settling on one identity for each soul, and on distinct names."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ghostpaw_core import storage
from ghostpaw_core.merge.entries import Contest, Values
from ghostpaw_core.merge.rules import MergeBatch
from ghostpaw_core.storage.uids import uid_from
from ghostpaw_core.text import clip, format_count
from ghostpaw_souls._entities.labels import fold_label
from ghostpaw_souls._entities.souls.soul_fields import soul_text_columns
from ghostpaw_souls._entities.souls.soul_record import (
    Soul,
    find_active_soul,
    get_soul,
    next_free_name,
)
from ghostpaw_souls._entities.traits.trait import principle_key, update_trait_texts
from ghostpaw_souls._entities.versions.version import (
    Identity,
    TraitState,
    append_version,
    load_identity,
)


def settle_identity(batch: MergeBatch, soul: Soul, contest: Contest | None) -> None:
    """Become the version that the merge has made the head, with what the other side added."""
    db = batch.db
    head = storage.scalar(db, "SELECT head_id FROM souls_souls WHERE id = ?", (soul.id,))
    identity = load_identity(db, soul, _number_of(db, soul, head))
    others = [_number_of(db, soul, side["head_id"]) for side in contest.lost] if contest else []
    rivals = {n: other for n in others if (other := load_identity(db, soul, n)) != identity}
    added = _added_traits(batch, identity, list(rivals.values()))
    kept = added[: max(0, soul.trait_limit - len(identity.active_traits))]
    _write_identity(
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


def settle_name(batch: MergeBatch, soul: Soul) -> None:
    """Of two active souls with one name, the later one is numbered."""
    db = batch.db
    holder = None if soul.dormant else find_active_soul(db, soul.name)
    if holder:
        later = max(holder, soul, key=lambda each: (each.created_at, batch.uid("soul", each.id)))
        name = next_free_name(db, later.name)
        _write_identity(
            batch,
            later,
            replace(load_identity(db, later), name=name),
            "Numbered, as another copy had a soul of this name",
        )
        storage.update(db, "souls_souls", later.id, name_key=fold_label(name))
        batch.report(
            "soul", later.id, "name", "Two souls had one name, so the later is numbered.", kept=name
        )
    storage.update(db, "souls_souls", soul.id, name_key=fold_label(get_soul(db, soul.id).name))


def _write_identity(batch: MergeBatch, soul: Soul, identity: Identity, reason: str) -> None:
    """Write only what differs, and make a version only if the latest isn't this identity."""
    db = batch.db
    columns: Values = soul_text_columns(identity.name, identity.description, identity.essence)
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
            update_trait_texts(db, trait.id, trait.principle, trait.provenance, **rest)
    if identity != load_identity(db, soul):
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
