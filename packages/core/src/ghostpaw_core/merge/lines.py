"""Entries as JSON, and back. What is read is checked, as anyone may have written it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge.entries import Entry, Rival, Values
from ghostpaw_core.merge.tables import EVERY_FIELD, PRESENCE, Layout, Layouts
from ghostpaw_core.storage.uids import UID_RANGE
from ghostpaw_core.tools.envelope import Json, dumps

# Readers that split on Unicode's line breaks would cut a record at these.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_UID = re.compile("[0-9a-f]{16}")
_OWN_NAMES = {"type", "id", "uid", "removed", "edits", "rivals", "lost", "madeBy"}


class Erased(NamedTuple):
    kind: str
    uid: int


def line_of(value: Json) -> str:
    text = dumps(value)
    return (text if text.isascii() else text.translate(_LINE_BREAKS)) + "\n"


def format_uid(uid: int) -> str:
    return f"{uid:016x}"


def as_json(entry: Entry, ids: Mapping[int, int] | None = None) -> Json:
    """With the `ids` of the uids, as an export has it. Without, as sync does."""
    layout, values = entry.layout, entry.values
    line: Json = {"type": layout.kind}
    if ids is not None:
        values = with_echoes(layout, values)
        line |= {} if layout.is_link else {"id": entry.id}
    for name, column in layout.columns.items():
        if (value := values[name]) is not None:
            reference = column.references and (format_uid(value) if ids is None else ids[value])
            line[column.json_name] = reference or value
    if entry.uid is not None:
        line["uid"] = format_uid(entry.uid)
    if not entry.exists:
        line["removed"] = True
    if entry.edits:
        line["edits"] = {
            name: [
                stamp if added is None else [stamp, added] for stamp, added in sorted(seen.items())
            ]
            for name, seen in sorted(entry.edits.items())
        }
    if entry.rivals:
        line["rivals"] = {name: rivals_json(entry, name) for name in sorted(entry.rivals)}
    if entry.lost:
        line["lost"] = sorted(entry.lost)
    if entry.author:
        line["madeBy"] = entry.author
    return line


def rivals_json(entry: Entry, name: str) -> list[list[Any]]:
    is_uid = [column in entry.layout.references for column in entry.layout.fields[name]]
    return [
        [
            stamp,
            *(
                format_uid(v) if uid and v is not None else v
                for uid, v in zip(is_uid, values, strict=True)
            ),
        ]
        for stamp, values in entry.rivals[name]
    ]


def with_echoes(layout: Layout, values: Values) -> Values:
    echoes = layout.table.defaults_from.items()
    return values | {name: values[echoed] for name, echoed in echoes if values[name] is None}


def without_echoes(layout: Layout, values: Values) -> Values:
    for name, echoed in layout.table.defaults_from.items():
        if values[name] == values[echoed]:
            values[name] = None
    return values


def read_erased(given: object, layouts: Layouts) -> Erased:
    if not (isinstance(given, list) and len(given) == 2):
        raise limits.invalid("erased", "must be a kind and a uid")
    return Erased(limits.choice(given[0], "record type", layouts), read_uid(given[1], "erased"))


def read_uid(given: object, name: str) -> int:
    if not (isinstance(given, str) and _UID.fullmatch(given) and int(given, 16) < UID_RANGE):
        raise limits.invalid(name, "is not a uid")
    return int(given, 16)


def read_entry(
    given: object, layouts: Layouts, reference: Callable[[Any, str], int] = read_uid
) -> Entry:
    if not isinstance(given, dict):
        raise InvalidInputError("A record must be a JSON object.")
    layout = layouts[limits.choice(given.get("type"), "record type", layouts)]
    if stray := given.keys() - layout.by_json_name.keys() - _OWN_NAMES:
        raise limits.unknown(f"{layout.kind} field", min(stray), layout.by_json_name)
    values = {
        name: _value(layout, name, given.get(column.json_name), reference)
        for name, column in layout.columns.items()
    }
    entry = Entry(layout, None, without_echoes(layout, values))
    if layout.is_link:
        values[PRESENCE] = None if given.get("removed") else 1
    elif "uid" in given:
        entry.uid = read_uid(given["uid"], "uid")
    entry.author = limits.optional_text(given.get("madeBy"), "madeBy", limits.TITLE)
    try:
        _read_history(entry, given)
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        if isinstance(error, InvalidInputError):
            raise
        raise InvalidInputError("Its edits, rivals or lost texts are malformed.") from None
    return entry


def read_rivals(layout: Layout, name: str, given: Any) -> list[Rival]:
    return [
        Rival(
            limits.integer(stamp, "A stamp"),
            tuple(
                _value(layout, *pair, read_uid)
                for pair in zip(layout.fields[name], values, strict=True)
            ),
        )
        for stamp, *values in given
    ]


def _read_history(entry: Entry, given: Json) -> None:
    layout = entry.layout
    for name, seen in given.get("edits", {}).items():
        limits.choice(name, "edited field", [*layout.fields, *layout.columns, EVERY_FIELD])
        pairs = (each if isinstance(each, list) else (each, None) for each in seen)
        entry.edits[name] = {
            limits.integer(stamp, "A stamp", 1): added
            and limits.integer(added, name, -(2**31), 2**31)
            for stamp, added in pairs
        }
    entry.rivals = {
        name: read_rivals(layout, name, v) for name, v in given.get("rivals", {}).items() if v
    }
    for name, text in given.get("lost", ()):
        entry.lost.add((limits.choice(name, "lost field", layout.table.prose), _text(text, name)))


def _value(layout: Layout, name: str, value: Any, reference: Callable[[Any, str], int]) -> Any:
    if name == PRESENCE:
        return 1 if value else None
    column = layout.columns[name]
    if value is None:
        if name in layout.key:
            raise limits.invalid(column.json_name, "is missing")
        return None
    if column.references:
        return reference(value, column.json_name)
    if column.type == "TEXT":
        return _text(value, column.json_name)
    if column.type == "REAL":
        return limits.number(value, column.json_name)
    if name.endswith(("_at", "_until")):
        return limits.integer(value, column.json_name, *clock.MS_RANGE)
    return limits.integer(value, column.json_name, -limits.MAX_INTEGER)


def _text(value: Any, name: str) -> str:
    if value != "":
        limits.text(value, name, limits.IMPORT_BYTES)
    return str(value)
