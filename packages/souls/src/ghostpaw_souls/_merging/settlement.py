"""After a merge: settling on one identity for each soul, and on distinct names."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

from ghostpaw_core import storage
from ghostpaw_core.merge.entries import FieldConflict, Values
from ghostpaw_core.merge.rules import MergeBatch
from ghostpaw_core.storage.uids import derive_uid
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.secrets import MASK, mask_secrets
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
from ghostpaw_souls._merging.masked_texts import restore_secrets_in_rows

_LOST_TRAITS_CHARS = 400


def settle_identity(batch: MergeBatch, soul: Soul, contest: FieldConflict | None) -> None:
    """Give the soul the identity of its head version, plus the traits that the other side added."""
    db = batch.db
    head_number = _version_number(db, soul, _head_id(db, soul.id))
    winner = load_identity(db, soul, head_number)
    losers = _losing_identities(db, soul, contest, winner)
    added_traits = _traits_added_by_losers(batch, winner, list(losers.values()))
    free_slots = max(0, soul.trait_limit - len(winner.active_traits))
    kept_traits = added_traits[:free_slots]
    merged_identity = replace(winner, traits=(*winner.traits, *kept_traits))
    _write_identity(batch, soul, merged_identity, "Merged with another copy")

    lost_principles = "; ".join(trait.principle for trait in added_traits[free_slots:])
    lost = clip(lost_principles, _LOST_TRAITS_CHARS) or None
    for number in losers:
        outcome = f"The later identity holds, and version {number} keeps the other."
        if kept_traits:
            outcome += f" {format_count(len(kept_traits), 'trait')} that it added stayed."
        batch.report_clash("soul", soul.id, "identity", outcome, lost=lost)


def settle_name(batch: MergeBatch, soul: Soul) -> None:
    """Give the soul its `name_key` back. Of two active souls with one name, number the later."""
    db = batch.db
    if not soul.dormant:
        namesake = find_active_soul(db, soul.name)
        if namesake:
            _number_later_soul(batch, namesake, soul)
    final_name = get_soul(db, soul.id).name
    storage.update(db, "souls_souls", soul.id, name_key=fold_label(final_name))


def _head_id(db: sqlite3.Connection, soul_id: int) -> int:
    head_id: int = storage.fetch_value(
        db, "SELECT head_id FROM souls_souls WHERE id = ?", (soul_id,)
    )
    return head_id


def _version_number(db: sqlite3.Connection, soul: Soul, version_id: int | None) -> int:
    """The number of this version, or of the latest if the soul has no such version."""
    sql = "SELECT number FROM souls_versions WHERE id = ? AND soul_id = ?"
    return storage.fetch_value(db, sql, (version_id, soul.id)) or soul.version


def _losing_identities(
    db: sqlite3.Connection, soul: Soul, contest: FieldConflict | None, winner: Identity
) -> dict[int, Identity]:
    """The heads that lost the contest and differ from the winner, by version number."""
    if not contest:
        return {}
    losers = {}
    for side in contest.lost:
        number = _version_number(db, soul, side["head_id"])
        identity = load_identity(db, soul, number)
        if identity != winner:
            losers[number] = identity
    return losers


def _traits_added_by_losers(
    batch: MergeBatch, winner: Identity, losers: Sequence[Identity]
) -> list[TraitState]:
    """The losers' active traits that the winner never had, oldest first and without repeats."""
    winner_ids = {trait.id for trait in winner.traits}
    candidates = {}
    for loser in losers:
        for trait in loser.active_traits:
            if trait.id not in winner_ids:
                candidates[trait.id] = trait
    # This leaves out a trait that the winning side reverted: its own row is no longer active.
    sql = f"""SELECT id, created_at FROM souls_traits
        WHERE status = 'active' AND id {storage.in_json_list()}"""
    rows = storage.fetch_rows(batch.db, sql, (storage.json_list(candidates),))
    principle_keys = {principle_key(trait.principle) for trait in winner.active_traits}
    added_traits = []
    for row in sorted(rows, key=lambda row: (row["created_at"], batch.uid_of("trait", row["id"]))):
        trait = candidates[row["id"]]
        key = principle_key(trait.principle)
        # To a teammate, two secrets look the same. Every copy must keep the same traits.
        has_secret = MASK in mask_secrets(trait.principle)
        if has_secret or key not in principle_keys:
            principle_keys.add(key)
            added_traits.append(trait)
    return added_traits


def _number_later_soul(batch: MergeBatch, first: Soul, second: Soul) -> None:
    """Rename whichever was created later, as in "Poet (2)"."""
    db = batch.db
    later = max(first, second, key=lambda soul: (soul.created_at, batch.uid_of("soul", soul.id)))
    name = next_free_name(db, later.name)
    identity = replace(load_identity(db, later), name=name)
    _write_identity(batch, later, identity, "Numbered, as another copy had a soul of this name")
    storage.update(db, "souls_souls", later.id, name_key=fold_label(name))
    outcome = "Two souls had one name, so the later is numbered."
    batch.report_clash("soul", later.id, "name", outcome, kept=name)


def _write_identity(batch: MergeBatch, soul: Soul, identity: Identity, reason: str) -> None:
    """Make the soul's rows match the identity, and add a version unless the latest matches too."""
    restore_secrets_in_rows(batch.db, soul, identity)
    _write_soul_row(batch.db, soul, identity)
    _write_trait_rows(batch.db, soul, identity)
    if identity != load_identity(batch.db, soul):
        _append_merged_version(batch, soul, identity, reason)


def _write_soul_row(db: sqlite3.Connection, soul: Soul, identity: Identity) -> None:
    columns: Values = soul_text_columns(identity.name, identity.description, identity.essence)
    columns["level"] = identity.level
    columns["trait_limit"] = max(soul.trait_limit, len(identity.active_traits))
    # A new name may be taken, so its key is left for `settle_name` to set.
    name_key = columns.pop("name_key")
    if name_key != fold_label(soul.name):
        columns["name_key"] = None
    storage.update(db, "souls_souls", soul.id, **columns)


def _write_trait_rows(db: sqlite3.Connection, soul: Soul, identity: Identity) -> None:
    """Update the traits that differ from the identity's, and revert those that it lacks."""
    traits_by_id = {trait.id: trait for trait in identity.traits}
    sql = f"SELECT {', '.join(TraitState._fields)} FROM souls_traits WHERE soul_id = ?"
    for row in storage.fetch_rows(db, sql, (soul.id,)):
        old_trait = TraitState(*row)
        trait = traits_by_id.get(old_trait.id)
        if trait is None:
            trait = old_trait._replace(status="reverted", merged_into=None)
        if trait != old_trait:
            update_trait_texts(
                db,
                trait.id,
                trait.principle,
                trait.provenance,
                generation=trait.generation,
                status=trait.status,
                merged_into=trait.merged_into,
            )


def _append_merged_version(batch: MergeBatch, soul: Soul, identity: Identity, reason: str) -> None:
    """Add a version whose time and uid follow from its content and the versions before it.

    Copies that settle the same versions in the same way then make one version, not one each.
    The uid comes from the masked texts, as a teammate has only those.
    """
    db = batch.db
    sql = "SELECT id, created_at FROM souls_versions WHERE soul_id = ?"
    earlier_versions = storage.fetch_rows(db, sql, (soul.id,))
    created_at = max(version["created_at"] for version in earlier_versions)
    append_version(db, soul.id, identity, reason, created_at)
    earlier_uids = sorted(batch.uid_of("version", version["id"]) for version in earlier_versions)
    traits = []
    for trait in identity.traits:
        trait_uid = batch.uid_of("trait", trait.id)
        principle = mask_secrets(trait.principle)
        provenance = mask_secrets(trait.provenance)
        traits.append((trait_uid, principle, provenance, trait.generation, trait.status))
    texts = [mask_secrets(text) for text in (identity.name, identity.description, identity.essence)]
    uid = derive_uid(earlier_uids, *texts, identity.level, traits)
    batch.assign_uid("version", _head_id(db, soul.id), uid)
