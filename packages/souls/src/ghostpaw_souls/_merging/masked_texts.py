"""A teammate's versions repeat this copy's secrets in masked form. This puts the whole texts back.

The rows of a soul and its traits keep their whole texts in a merge. But the prompt comes from the
latest version, and each version that a teammate makes is a new record.
"""

import sqlite3
from collections.abc import Set

from ghostpaw_core import storage
from ghostpaw_core.text.secrets import MASK, mask_secrets


def restore_secrets_in_versions(
    db: sqlite3.Connection, soul_id: int, version_ids: Set[int]
) -> None:
    """Those of the versions that are the soul's are changed in place, so no version is added."""
    params = {"soul": soul_id, "versions": storage.json_list(version_ids), "mask": MASK}
    among_versions = storage.in_json_list(":versions")
    for column in ("name", "description", "essence"):
        sql = f"""SELECT v.id, v.{column}, s.{column}
            FROM souls_versions AS v JOIN souls_souls AS s ON s.id = v.soul_id
            WHERE s.id = :soul AND v.id {among_versions} AND instr(v.{column}, :mask)"""
        for version_id, text, whole_text in storage.fetch_rows(db, sql, params):
            if _is_masked_form(text, whole_text):
                storage.update(db, "souls_versions", version_id, **{column: whole_text})

    for column in ("principle", "provenance"):
        sql = f"""SELECT v.version_id, t.id, v.{column}, t.{column}
            FROM souls_version_traits AS v JOIN souls_traits AS t ON t.id = v.trait_id
            WHERE t.soul_id = :soul AND v.version_id {among_versions}
                AND instr(v.{column}, :mask)"""
        update_sql = (
            f"UPDATE souls_version_traits SET {column} = ? WHERE version_id = ? AND trait_id = ?"
        )
        for version_id, trait_id, text, whole_text in storage.fetch_rows(db, sql, params):
            if _is_masked_form(text, whole_text):
                storage.execute(db, update_sql, (whole_text, version_id, trait_id))


def _is_masked_form(text: str, whole_text: str) -> bool:
    return text != whole_text and text == mask_secrets(whole_text)
