"""The uids of imported records. Copies that import one file into one project derive the same ones.

Changing how they are derived would double records, and bring erased ones back.
"""

import re
import sqlite3
from collections.abc import Sequence
from zlib import crc32

from ghostpaw_core.projects import registry
from ghostpaw_core.storage.uids import derive_uid

# An id that no other file gives to something else has a UUID in it, or a long run of letters and
# digits before a domain, as in `7kukuqrfedlm2f9t@google.com`. `bd-1` is no such id.
_WORLDWIDE_ID = r"(?i)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|[0-9a-z]{16}@"
# A uid outlives an erasure, so it takes too little from a text to confirm a guess at that text.
_TEXT_HASH_RANGE = 4096


def project_keys_of(db: sqlite3.Connection, scope: str | None) -> Sequence[registry.Mark]:
    """What every copy knows the project by. An import derives its uids from the first."""
    if scope is None:
        return [("global", "")]
    return registry.keys_of(db, scope) or [("name", scope)]


def derive_import_uid(
    project_key: registry.Mark, kind: str, external_id: str, title: str, created_at: int | None
) -> int:
    """`created_at` is the file's own, if it gives one."""
    facts = ("import", *project_key, kind, external_id)
    if re.search(_WORLDWIDE_ID, external_id):
        return derive_uid(*facts)
    # Unrelated files may have the same id, so something else must tell their records apart.
    if created_at is not None:
        return derive_uid(*facts, "created", created_at)
    return derive_uid(*facts, "title", _short_hash(title))


def derive_note_uid(quest_uid: int, text: str, created_at: int | None) -> int:
    return derive_uid("imported note", quest_uid, created_at, _short_hash(text))


def _short_hash(text: str) -> int:
    return crc32(text.encode()) % _TEXT_HASH_RANGE
