"""Entries as JSON, and back. What is read is checked, as anyone may have written it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge.entries import Edits, Entry, Rival, clear_defaults, with_defaults
from ghostpaw_core.merge.moves import Move
from ghostpaw_core.merge.tables import (
    EVERY_FIELD,
    PRESENCE,
    LayoutsByKind,
    TableLayout,
    is_time_column,
)
from ghostpaw_core.merge.tombstones import Tombstone
from ghostpaw_core.storage.moved_rows import MOVED
from ghostpaw_core.storage.uids import UID_RANGE
from ghostpaw_core.tools.envelope import Json, dumps

# Readers that split on Unicode's line breaks would cut a record at these, so they are escaped.
_LINE_BREAK_ESCAPES = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_UID = re.compile("[0-9a-f]{16}")
# The keys of an entry's JSON that aren't columns.
_RESERVED_KEYS = {"type", "id", "uid", "removed", "edits", "rivals", "lost", "madeBy"}
_MAX_COUNTER_STEP = 2**31

# Checks a reference, given its JSON value and its name: a uid in sync, and an id in an export.
ParseReference = Callable[[Any, str], int]


def format_line(value: Json) -> str:
    """One line of JSON Lines, with its line feed."""
    text = dumps(value)
    if not text.isascii():
        text = text.translate(_LINE_BREAK_ESCAPES)
    return text + "\n"


def format_uid(uid: int) -> str:
    return f"{uid:016x}"


def tombstone_to_json(tombstone: Tombstone) -> list[str | int]:
    data: list[str | int] = [tombstone.kind, format_uid(tombstone.uid)]
    if tombstone.scope:
        data.append(tombstone.scope)
        if tombstone.move_stamp is not None:
            data.append(tombstone.move_stamp)
    return data


def move_to_json(move: Move) -> Json:
    line_type = "arrived" if move.is_arrival else "left"
    return {"type": line_type, "record": [move.kind, format_uid(move.uid)], "stamp": move.stamp}


def entry_to_sync_json(entry: Entry) -> Json:
    """It has no id, and its references are uids."""
    data: Json = {"type": entry.layout.kind}
    _add_columns(data, entry.layout, entry.values, format_uid)
    _add_history(data, entry)
    return data


def entry_to_export_json(entry: Entry, ids_by_uid: Mapping[int, int]) -> Json:
    """It looks like the table's row: it has an id, and its references are ids."""
    layout = entry.layout
    data: Json = {"type": layout.kind}
    if not layout.is_link:
        data["id"] = entry.id
    _add_columns(data, layout, with_defaults(layout, entry.values), ids_by_uid.__getitem__)
    if layout.spec.is_pair:
        # The entry has the lower uid first, and the row the lower id.
        first, second = (layout.columns[name].json_name for name in layout.key)
        data[first], data[second] = sorted([data[first], data[second]])
    _add_history(data, entry)
    return data


def rivals_to_json(entry: Entry, name: str) -> list[list[Any]]:
    """Each rival as `[stamp, value, …]`. Its references are uids, also in an export."""
    layout = entry.layout
    listed = []
    for rival in entry.rivals[name]:
        item: list[Any] = [rival.stamp]
        for column, value in zip(layout.fields[name], rival.values, strict=True):
            if column in layout.references and value is not None:
                item.append(format_uid(value))
            else:
                item.append(value)
        listed.append(item)
    return listed


def _add_columns(
    data: Json,
    layout: TableLayout,
    values: Mapping[str, Any],
    format_reference: Callable[[int], object],
) -> None:
    for name, column in layout.columns.items():
        value = values[name]
        if value is None:
            continue
        if column.references:
            value = format_reference(value)
        data[column.json_name] = value


def _add_history(data: Json, entry: Entry) -> None:
    if entry.uid is not None:
        data["uid"] = format_uid(entry.uid)
    if not entry.exists:
        data["removed"] = True
    if entry.edits:
        data["edits"] = {name: _edits_to_json(entry.edits[name]) for name in sorted(entry.edits)}
    if entry.rivals:
        data["rivals"] = {name: rivals_to_json(entry, name) for name in sorted(entry.rivals)}
    if entry.lost:
        data["lost"] = sorted(entry.lost)
    if entry.author:
        data["madeBy"] = entry.author


def _edits_to_json(edits: Edits) -> list[int | list[int]]:
    """Each edit is its stamp, or for a counter `[stamp, amount]`."""
    listed: list[int | list[int]] = []
    for stamp, amount in sorted(edits.items()):
        if amount is None:
            listed.append(stamp)
        else:
            listed.append([stamp, amount])
    return listed


def parse_uid(data: object, name: str) -> int:
    if isinstance(data, str) and _UID.fullmatch(data):
        uid = int(data, 16)
        if uid < UID_RANGE:
            return uid
    raise limits.invalid_field(name, "is not a uid")


def parse_tombstone(data: object, layouts: LayoutsByKind) -> Tombstone:
    match data:
        case [kind, uid, str() as scope]:
            record = _parse_record([kind, uid], "erased", layouts)
            return Tombstone(*record, _parse_text(scope, "scope"))
        case [kind, uid, str() as scope, move_stamp]:
            tombstone = parse_tombstone([kind, uid, scope], layouts)
            return tombstone._replace(move_stamp=limits.integer(move_stamp, "A stamp"))
        case _:
            return Tombstone(*_parse_record(data, "erased", layouts))


def parse_move(data: Json, layouts: LayoutsByKind) -> Move:
    kind, uid = _parse_record(data.get("record"), data["type"], layouts)
    stamp = limits.integer(data.get("stamp"), "A stamp", 1)
    return Move(kind, uid, stamp, is_arrival=data["type"] == "arrived")


def _parse_record(data: object, name: str, layouts: LayoutsByKind) -> tuple[str, int]:
    if not isinstance(data, list) or len(data) != 2:
        raise limits.invalid_field(name, "must be a kind and a uid")
    kind, uid = data
    return limits.choice(kind, "record type", layouts), parse_uid(uid, name)


def parse_entry(
    data: object, layouts: LayoutsByKind, parse_reference: ParseReference = parse_uid
) -> Entry:
    """The entry's `id` and `line` are left to the caller."""
    if not isinstance(data, dict):
        raise InvalidInputError("A record must be a JSON object.")
    layout = layouts[limits.choice(data.get("type"), "record type", layouts)]
    unknown_keys = data.keys() - layout.by_json_name.keys() - _RESERVED_KEYS
    if unknown_keys:
        raise limits.unknown_name(f"{layout.kind} field", min(unknown_keys), layout.by_json_name)

    values = {
        name: _parse_value(layout, name, data.get(column.json_name), parse_reference)
        for name, column in layout.columns.items()
    }
    clear_defaults(layout, values)
    entry = Entry(layout, None, values)
    if layout.is_link:
        values[PRESENCE] = _presence(not data.get("removed"))
    elif "uid" in data:
        entry.uid = parse_uid(data["uid"], "uid")
    entry.author = limits.optional_text(data.get("madeBy"), "madeBy", limits.TITLE)
    try:
        _parse_history(entry, data)
    except InvalidInputError:
        raise
    except (TypeError, KeyError, AttributeError, ValueError):
        raise InvalidInputError("Its edits, rivals or lost texts are malformed.") from None
    return entry


def parse_rivals(layout: TableLayout, name: str, data: Any) -> list[Rival]:
    rivals = []
    for stamp, *json_values in data:
        stamp = limits.integer(stamp, "A stamp")
        values = [
            _parse_value(layout, column, value, parse_uid)
            for column, value in zip(layout.fields[name], json_values, strict=True)
        ]
        rivals.append(Rival(stamp, tuple(values)))
    return rivals


def _parse_history(entry: Entry, data: Json) -> None:
    layout = entry.layout
    for name, edits in data.get("edits", {}).items():
        limits.choice(name, "edited field", [*layout.fields, *layout.columns, EVERY_FIELD, MOVED])
        entry.edits[name] = _parse_edits(name, edits)
    for name, rivals in data.get("rivals", {}).items():
        if rivals:
            entry.rivals[name] = parse_rivals(layout, name, rivals)
    for name, text in data.get("lost", ()):
        column = limits.choice(name, "lost field", layout.text_columns)
        entry.lost.add((column, _parse_text(text, name)))


def _parse_edits(name: str, data: Any) -> Edits:
    edits: Edits = {}
    for edit in data:
        if isinstance(edit, list):
            stamp, amount = edit
        else:
            stamp = edit
            amount = None
        stamp = limits.integer(stamp, "A stamp", 1)
        if amount is not None:
            amount = limits.integer(amount, name, -_MAX_COUNTER_STEP, _MAX_COUNTER_STEP)
        edits[stamp] = amount
    return edits


def _parse_value(
    layout: TableLayout, name: str, value: Any, parse_reference: ParseReference
) -> Any:
    if name == PRESENCE:
        return _presence(bool(value))
    column = layout.columns[name]
    if value is None:
        if name in layout.key:
            raise limits.invalid_field(column.json_name, "is missing")
        return None
    if column.references:
        return parse_reference(value, column.json_name)
    if column.type == "TEXT":
        return _parse_text(value, column.json_name)
    if column.type == "REAL":
        return limits.number(value, column.json_name)
    if is_time_column(name):
        return limits.integer(value, column.json_name, *clock.MS_RANGE)
    return limits.integer(value, column.json_name, -limits.MAX_INTEGER)


def _parse_text(value: Any, name: str) -> str:
    """The text exactly as it is, even if empty, so that every copy holds the same."""
    if value != "":
        limits.text(value, name, limits.IMPORT_BYTES)
    return str(value)


def _presence(exists: bool) -> int | None:
    return 1 if exists else None
