"""Choosing what this copy publishes at a place."""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.loading import StoredEntries
from ghostpaw_core.merge.project_names import projects_to_json
from ghostpaw_core.merge.selection import IdsByKind, with_parts
from ghostpaw_core.merge.tables import LayoutsByKind
from ghostpaw_core.merge.tombstones import list_tombstones
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import format_body
from ghostpaw_core.text import secrets
from ghostpaw_core.transfer import Transfer


class OutgoingState(NamedTuple):
    # The lines of the state file, after its header.
    body: list[bytes]
    # The kind and id of each record that was left out, whole or in part, because of a secret.
    held_back: list[tuple[str, int]]


def collect_state(
    db: sqlite3.Connection, transfer: Transfer, layouts: LayoutsByKind, place: StoredPlace
) -> OutgoingState:
    """Call this in a snapshot."""
    inside = records_inside(db, transfer, layouts, place)
    if inside is None:
        entries = list(StoredEntries(db, layouts, None))
        projects = projects_to_json(db, (entry.values.get("scope") for entry in entries))
        held_back: list[tuple[str, int]] = []
    else:
        entries, held_back = _load_without_secrets(db, layouts, inside)
        rules = transfer.make_rules()
        entries = [entry for entry in entries if rules.may_share(entry)]
        # A team isn't told what the project is called here, or where else a record has been.
        projects = []
        for entry in entries:
            if "scope" in entry.values:
                entry.reset_field("scope")

    for entry in entries:
        if not entry.layout.is_link and not entry.author:
            entry.author = place.author
    tombstones = list_tombstones(db, layouts, place.scope)
    return OutgoingState(format_body(projects, tombstones, entries), held_back)


def _load_without_secrets(
    db: sqlite3.Connection, layouts: LayoutsByKind, inside: IdsByKind
) -> tuple[list[Entry], list[tuple[str, int]]]:
    """The entries inside, less those with a secret and all that depends on them.

    Also returns the kind and id of each record that is reported for it.
    """
    entries = list(StoredEntries(db, layouts, inside))
    with_secret = [entry for entry in entries if _holds_secret(entry)]
    if not with_secret:
        return entries, []

    entries_by_uid = {entry.uid: entry for entry in entries}
    safe_ids = {kind: set(ids) for kind, ids in inside.items()}
    held_back = set()
    for entry in with_secret:
        top = _top_owner(entry, entries_by_uid)
        held_back.add((top.layout.kind, top.id or 0))
        if top.layout.spec.is_indivisible:
            safe_ids[top.layout.kind].discard(top.id or 0)
        elif entry.id is not None:
            safe_ids[entry.layout.kind].discard(entry.id)

    # `with_parts` drops the parts of what was dropped, but adds back a part with a secret.
    for kind, ids in with_parts(db, layouts, safe_ids).items():
        safe_ids[kind] &= ids
    # Loading anew also clears every reference to what was dropped.
    safe_entries = []
    for entry in StoredEntries(db, layouts, safe_ids):
        # A link has no id by which to drop it.
        if not (entry.layout.is_link and _holds_secret(entry)):
            safe_entries.append(entry)
    return safe_entries, sorted(held_back)


def _top_owner(entry: Entry, entries_by_uid: Mapping[int | None, Entry]) -> Entry:
    """The record that the entry is a part or a link of, or the entry itself if there is none."""
    while entry.layout.owner:
        entry = entries_by_uid[entry.values[entry.layout.owner]]
    return entry


def _holds_secret(entry: Entry) -> bool:
    for value in _published_values(entry):
        if isinstance(value, str) and secrets.looks_secret(value):
            return True
    return False


def _published_values(entry: Entry) -> Iterator[Any]:
    yield from entry.values.values()
    for rivals in entry.rivals.values():
        for rival in rivals:
            yield from rival.values
    for _, text in entry.lost:
        yield text
