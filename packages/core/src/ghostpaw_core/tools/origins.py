"""What a reply says about where its records come from: authors, keys, and texts lost in a sync."""

import sqlite3
from collections import defaultdict

from ghostpaw_core.storage import uids
from ghostpaw_core.text import camel_case, clip
from ghostpaw_core.tools.envelope import Envelope, Json

_MAX_LOST_TEXTS = 5
_LOST_TEXT_CHARS = 2_000


def add_origins(db: sqlite3.Connection, envelope: Envelope, *, in_detail: bool) -> None:
    """Name the author of each row from another copy. A record in detail also gets its key."""
    data = envelope["data"]
    rows_by_kind: dict[str, dict[int, Json]] = defaultdict(dict)
    for row in (*data.get("items", ()), *data.get("maybe", ())):
        # A version's `id` is its number, which isn't the id of a record.
        if "kind" in row and "id" in row and row["kind"] != "version":
            rows_by_kind[row["kind"]][row["id"]] = row

    if in_detail and envelope["entities"]:
        subject = envelope["entities"][0]
        rows_by_kind[subject["kind"]][subject["id"]] = data
        _add_key_and_lost_texts(db, data, subject["kind"], subject["id"])

    for kind, rows in rows_by_kind.items():
        for record_id, author in uids.authors_of(db, kind, rows).items():
            rows[record_id]["author"] = author


def _add_key_and_lost_texts(db: sqlite3.Connection, data: Json, kind: str, record_id: int) -> None:
    if key := uids.key_of(db, kind, record_id):
        data["key"] = key
    lost_texts = uids.lost_texts(db, kind, record_id)[:_MAX_LOST_TEXTS]
    if lost_texts:
        data["lostInSync"] = [
            {"field": camel_case(field), "text": clip(text, _LOST_TEXT_CHARS)}
            for field, text in lost_texts
        ]
