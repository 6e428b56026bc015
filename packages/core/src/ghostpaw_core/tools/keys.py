"""Records' keys in a tool's input. A key names the same record in every copy, and an id doesn't."""

import sqlite3
from collections.abc import Mapping
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.storage import fetch_column, uids
from ghostpaw_core.tools.envelope import Json

# The fields that take an id though their names don't end in "Id" or "Ids".
_OTHER_ID_FIELDS = ("id", "blockedBy", "beliefA", "beliefB", "replaces")
# No tool's input nests deeper. Validation refuses what does.
_MAX_DEPTH = 3


def replace_keys_with_ids(
    db: sqlite3.Connection, values: Mapping[str, Any], depth: int = 0
) -> Json:
    """A copy of the input, with the id in place of each key that stands where an id goes."""

    def replace(name: str, value: Any) -> Any:
        if isinstance(value, Mapping) and depth < _MAX_DEPTH:
            return replace_keys_with_ids(db, value, depth + 1)
        if uids.is_key(value) and _takes_id(name):
            return _resolve_key(db, name, value, values)
        return value

    result: Json = {}
    for name, value in values.items():
        if isinstance(value, list):
            result[name] = [replace(str(name), item) for item in value]
        else:
            result[name] = replace(str(name), value)
    return result


def _takes_id(field: str) -> bool:
    return field.endswith(("Id", "Ids")) or field in _OTHER_ID_FIELDS


def _resolve_key(db: sqlite3.Connection, field: str, key: str, siblings: Mapping[str, Any]) -> int:
    """The id of the key's record, which must be of the kind that the field takes."""
    kind, record_id = uids.get_by_key(db, key)
    # `toQuestId` names its kind, and `id` has it in the field beside it.
    expected_kind = siblings.get("kind") if field == "id" else _kind_named_by(db, field)
    if expected_kind not in (None, kind):
        raise limits.invalid_field(field, f"is the key of a {kind}, not of a {expected_kind}")
    return record_id


def _kind_named_by(db: sqlite3.Connection, field: str) -> str | None:
    """The longest kind with which the name ends: `repeatable_quest` for `repeatableQuestId`."""
    subject = field.lower().removesuffix("s").removesuffix("id")
    kinds = fetch_column(db, "SELECT DISTINCT kind FROM ghostpaw_uids")
    matching: list[str] = [kind for kind in kinds if subject.endswith(kind.replace("_", ""))]
    if matching:
        return max(matching, key=len)
    if field == "blockedBy":
        return "quest"
    return None
