"""A teammate's copy repeats this copy's secrets in masked form. This puts the whole texts back.

Each text is both in the row of a soul or a trait, and in a version. A merge may bring the masked
form to either, and the other then still has the whole one.
"""

import sqlite3
from collections.abc import Set

from ghostpaw_core import storage
from ghostpaw_core.merge.loading import Address, load_entry
from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.merge.writing import write_entry
from ghostpaw_core.text.secrets import MASK, mask_secrets
from ghostpaw_souls._entities.souls.soul_record import Soul
from ghostpaw_souls._entities.traits.trait import list_traits, update_trait_texts
from ghostpaw_souls._entities.versions.version import Identity
from ghostpaw_souls._schema.tables import TABLES

_SOUL_COLUMNS = ("name", "description", "essence")
_TRAIT_COLUMNS = ("principle", "provenance")


def restore_secrets_in_versions(
    db: sqlite3.Connection, soul_id: int, version_ids: Set[int]
) -> None:
    """Those of the versions that are the soul's are changed in place, so no version is added."""
    params = {"soul": soul_id, "versions": storage.json_list(version_ids), "mask": MASK}
    among_versions = storage.in_json_list(":versions")
    for column in _SOUL_COLUMNS:
        sql = f"""SELECT v.id, v.{column}, s.{column}
            FROM souls_versions AS v JOIN souls_souls AS s ON s.id = v.soul_id
            WHERE s.id = :soul AND v.id {among_versions} AND instr(v.{column}, :mask)"""
        for version_id, text, whole_text in storage.fetch_rows(db, sql, params):
            _restore_text(db, "version", (version_id, ""), column, text, whole_text)

    for column in _TRAIT_COLUMNS:
        sql = f"""SELECT v.version_id, t.id, v.{column}, t.{column}
            FROM souls_version_traits AS v JOIN souls_traits AS t ON t.id = v.trait_id
            WHERE t.soul_id = :soul AND v.version_id {among_versions}
                AND instr(v.{column}, :mask)"""
        for version_id, trait_id, text, whole_text in storage.fetch_rows(db, sql, params):
            _restore_text(db, "version_trait", (version_id, trait_id), column, text, whole_text)


def restore_secrets_in_rows(db: sqlite3.Connection, soul: Soul, identity: Identity) -> None:
    """Where the soul's or a trait's row has a text of the identity masked, make it whole."""
    for column in _SOUL_COLUMNS:
        whole_text = getattr(identity, column)
        _restore_text(db, "soul", (soul.id, ""), column, getattr(soul, column), whole_text)

    state_by_id = {state.id: state for state in identity.traits}
    for trait in list_traits(db, soul.id, status=None):
        state = state_by_id.get(trait.id)
        if state is None or MASK not in trait.principle + trait.provenance:
            continue
        for column in _TRAIT_COLUMNS:
            whole_text = getattr(state, column)
            _restore_text(db, "trait", (trait.id, ""), column, getattr(trait, column), whole_text)
        # This brings the trait's search terms up to date.
        update_trait_texts(db, trait.id, state.principle, state.provenance)


def _restore_text(
    db: sqlite3.Connection, kind: str, address: Address, column: str, text: str, whole_text: str
) -> None:
    """Replace `text` if it is the masked form of `whole_text`.

    That must leave no stamp. Otherwise two copies that each have a secret in the row would
    overwrite each other's with a mask, and restore their own, for ever.
    """
    if MASK not in text or text == whole_text or text != mask_secrets(whole_text):
        return
    entry = load_entry(db, read_layouts(db, TABLES)[kind], address)
    if entry is not None:
        entry.convert_column(column, lambda value: whole_text if value == text else value)
        write_entry(db, entry, address, {column: whole_text}, {column: text})
