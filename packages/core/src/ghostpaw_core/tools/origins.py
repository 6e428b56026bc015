"""Keys and authors in tools' inputs and replies."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.storage import column, uids
from ghostpaw_core.text import camel_case, clip
from ghostpaw_core.tools.envelope import Envelope, Json

_ID_FIELDS = ("id", "blockedBy", "beliefA", "beliefB")
_DEEPEST = 3
_LOST_CHARS, _MOST_LOST = 2_000, 5


def with_ids(db: sqlite3.Connection, given: Mapping[str, Any], depth: int = 0) -> Json:
    """The input, with the id in place of each key that stands where an id goes."""

    def replaced(name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return with_ids(db, value, depth + 1) if depth < _DEEPEST else value
        return _id_for(db, str(name), value, given)

    return {
        name: [replaced(name, item) for item in value]
        if isinstance(value, list)
        else replaced(name, value)
        for name, value in given.items()
    }


def _id_for(db: sqlite3.Connection, name: str, value: Any, beside: Mapping[str, Any]) -> Any:
    if not (uids.is_key(value) and (name.endswith(("Id", "Ids")) or name in _ID_FIELDS)):
        return value
    kind, record_id = uids.get_by_key(db, value)
    # `toQuestId` names its kind, and `id` has it beside it.
    wanted = beside.get("kind") if name == "id" else _kind_in(db, name)
    if wanted not in (None, kind):
        raise limits.invalid(name, f"is the key of a {kind}, not of a {wanted}")
    return record_id


def add_origins(db: sqlite3.Connection, envelope: Envelope, *, in_detail: bool) -> None:
    """Name the author of each row from elsewhere; for one record, also its key and what it lost."""
    data = envelope["data"]
    rows: dict[str, dict[int, Json]] = defaultdict(dict)
    for item in (*data.get("items", ()), *data.get("maybe", ())):
        # A version's row has its number for an id.
        if "kind" in item and "id" in item and item["kind"] != "version":
            rows[item["kind"]][item["id"]] = item
    if in_detail and envelope["entities"]:
        kind, record_id = envelope["entities"][0]["kind"], envelope["entities"][0]["id"]
        rows[kind][record_id] = data
        data["key"] = uids.key_of(db, kind, record_id)
        if lost := uids.lost_texts(db, kind, record_id)[:_MOST_LOST]:
            data["lostInSync"] = [
                {"field": camel_case(f), "text": clip(t, _LOST_CHARS)} for f, t in lost
            ]
    for kind, by_id in rows.items():
        for record_id, author in uids.authors_of(db, kind, by_id).items():
            by_id[record_id]["author"] = author


def _kind_in(db: sqlite3.Connection, field: str) -> str | None:
    kinds = column(db, "SELECT DISTINCT kind FROM ghostpaw_uids")
    subject = field.lower().removesuffix("s").removesuffix("id")
    named = (kind for kind in kinds if subject.endswith(kind.replace("_", "")))
    return max(named, key=len, default="quest" if field == "blockedBy" else None)
