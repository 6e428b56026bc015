"""Choosing what this copy publishes at a place."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.loading import StoredEntries
from ghostpaw_core.merge.masking import mask_entry
from ghostpaw_core.merge.moved_parts import without_parts_left_behind
from ghostpaw_core.merge.moves import Move, list_moves, move_stamps
from ghostpaw_core.merge.project_lines import projects_to_json, scopes_in
from ghostpaw_core.merge.selection import IdsByKind
from ghostpaw_core.merge.tables import MOVE_FIELDS, LayoutsByKind, top_owner
from ghostpaw_core.merge.text_limits import digest_long_texts
from ghostpaw_core.merge.tombstones import Tombstone, list_tombstones
from ghostpaw_core.storage.moved_rows import MOVED
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.sync.state_file import format_body, line_hash
from ghostpaw_core.sync.team_links import without_unknown_removals
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer import Transfer


class RecordTexts(NamedTuple):
    """A record's texts as they are published, with those of its parts and links."""

    kind: str
    id: int
    texts: list[str]


class OutgoingState(NamedTuple):
    # The lines of the state file, after its header.
    body: list[bytes]
    # The kind and id of each record that goes without a secret that it holds.
    held_back: list[tuple[str, int]]
    # What the last lines of `body` are made from.
    entries: list[Entry]
    # For the header of an `--all` file. See `text_limits`.
    long_text_digests: list[str]

    def texts(self, known_hashes: Set[bytes]) -> Iterator[RecordTexts]:
        """By record, the texts in the lines that don't have one of these hashes."""
        entries_by_uid = {entry.uid: entry for entry in self.entries}
        entry_lines = self.body[len(self.body) - len(self.entries) :]
        texts_by_record: dict[tuple[str, int], list[str]] = defaultdict(list)
        for entry, line in zip(self.entries, entry_lines, strict=True):
            if line_hash(line) in known_hashes:
                continue
            record = record_of(entry, entries_by_uid)
            texts = texts_by_record[record.layout.kind, record.id or 0]
            for column, text in entry.list_texts():
                if column in entry.layout.written_columns:
                    texts.append(text)
        for (kind, record_id), texts in texts_by_record.items():
            yield RecordTexts(kind, record_id, list(dict.fromkeys(texts)))


def collect_state(
    db: sqlite3.Connection, transfer: Transfer, layouts: LayoutsByKind, place: StoredPlace
) -> OutgoingState:
    """Call this in a snapshot. It writes nothing."""
    inside = records_inside(db, transfer, layouts, place)
    projects: list[Json] = []
    moves: list[Move] = []
    held_back: list[tuple[str, int]] = []
    long_text_digests: list[str] = []
    if inside is None:
        entries = list(StoredEntries(db, layouts, None))
        _sign_entries(entries, place)
        long_text_digests = sorted(digest_long_texts(entries))
        tombstones = list_tombstones(db, layouts)
        scopes = {scope for entry in entries for scope in scopes_in(entry)}
        scopes.update(tombstone.scope for tombstone in tombstones if tombstone.scope)
        projects = projects_to_json(db, scopes)
    else:
        entries, held_back = entries_for_team(db, transfer, layouts, place, inside)
        tombstones = _tombstones_for_team(db, layouts, place)
        if place.scope:
            moves = list_moves(db, layouts, place.scope, inside)
    body = format_body(projects, tombstones, moves, entries)
    return OutgoingState(body, held_back, entries, long_text_digests)


def entries_for_team(
    db: sqlite3.Connection,
    transfer: Transfer,
    layouts: LayoutsByKind,
    place: StoredPlace,
    inside: IdsByKind,
) -> tuple[list[Entry], list[tuple[str, int]]]:
    """The records `inside` as a team gets them, and the kind and id of each that had a secret."""
    rules = transfer.make_rules()
    entries = without_parts_left_behind(layouts, list(StoredEntries(db, layouts, inside)))
    entries = [entry for entry in entries if rules.may_share(entry)]
    entries = without_unknown_removals(db, place, entries)
    for entry in entries:
        rules.mask_for_team(entry)
    _remove_earlier_history(entries)
    _sign_entries(entries, place)
    return _withhold_secrets(entries)


def _sign_entries(entries: list[Entry], place: StoredPlace) -> None:
    for entry in entries:
        if not entry.layout.is_link and not entry.author:
            entry.author = place.author


def _remove_earlier_history(entries: list[Entry]) -> None:
    """A team isn't told the project's name here, where else a record was, or what it said there."""
    entries_by_uid = {entry.uid: entry for entry in entries}
    for entry in entries:
        if entry.lost and _has_been_elsewhere(record_of(entry, entries_by_uid)):
            entry.lost = set()
    for entry in entries:
        entry.edits.pop(MOVED, None)
        for name in MOVE_FIELDS:
            if name in entry.values:
                entry.reset_field(name)


def _has_been_elsewhere(record: Entry) -> bool:
    """Rivals without a stamp come of two teams' places having brought it to two copies."""
    return bool(move_stamps(record)) or any(name in record.rivals for name in MOVE_FIELDS)


def _withhold_secrets(entries: list[Entry]) -> tuple[list[Entry], list[tuple[str, int]]]:
    """The entries with their secrets masked, and the kind and id of each record that had one."""
    entries_by_uid = {entry.uid: entry for entry in entries}
    safe_entries = []
    held_back = set()
    for entry in entries:
        masked_columns = mask_entry(entry)
        if masked_columns:
            record = record_of(entry, entries_by_uid)
            held_back.add((record.layout.kind, record.id or 0))
        # With a masked key it would be another link, and come back as a second one.
        if masked_columns.isdisjoint(entry.layout.key):
            safe_entries.append(entry)
    return safe_entries, sorted(held_back)


def _tombstones_for_team(
    db: sqlite3.Connection, layouts: LayoutsByKind, place: StoredPlace
) -> list[Tombstone]:
    """Those of the place's project, without its name, and those of kinds that have no project."""
    tombstones = []
    if place.scope:
        tombstones.extend(list_tombstones(db, layouts, place.scope))
    if place.names:
        without_project = {
            kind: layout
            for kind, layout in layouts.items()
            if "scope" not in top_owner(layouts, layout).columns
        }
        tombstones.extend(list_tombstones(db, without_project))
    return [Tombstone(tombstone.kind, tombstone.uid) for tombstone in tombstones]


def record_of(entry: Entry, entries_by_uid: Mapping[int | None, Entry]) -> Entry:
    """The record that the entry is a part or a link of, or the entry itself if there is none."""
    while entry.layout.owner and entry.values[entry.layout.owner] is not None:
        entry = entries_by_uid[entry.values[entry.layout.owner]]
    return entry
