"""Refreshing: replacing a source's entries with what it holds now, all or nothing."""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ghostpaw_core import clock, limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_souls.ether._parsing import ParsedCatalogue, ParsedEntry, parse_catalogue
from ghostpaw_souls.ether._sources import Source, SourceError, get_source, list_sources

TIMEOUT_SECONDS = 30.0
MAX_BYTES = 32 * 1024 * 1024
_MIN_TIMEOUT_SECONDS = 0.001
_MAX_TIMEOUT_SECONDS = 86_400

# Names repeat and rows move, so a fetched entry is matched to an old one by these keys, in turn.
_MATCH_KEYS: tuple[Callable[[ParsedEntry], object], ...] = (
    lambda entry: (entry.name, entry.prompt),
    lambda entry: entry.name,
    lambda entry: entry.prompt,
)


@dataclass(frozen=True, slots=True)
class Refresh:
    """What became of one source. `skipped` names each row that was no usable prompt, and why."""

    source_id: str
    status: Literal["updated", "unchanged", "failed"]
    entry_count: int
    added: int = 0
    changed: int = 0
    removed: int = 0
    skipped: tuple[str, ...] = ()
    error: str | None = None


def refresh_source(
    db: sqlite3.Connection,
    source_id: str,
    *,
    force: bool = False,
    timeout: float = TIMEOUT_SECONDS,
    max_bytes: int = MAX_BYTES,
    now: datetime | None = None,
) -> Refresh:
    """Fetch one source; with `force`, even if its server says that nothing changed.

    `timeout` is in seconds, and `max_bytes` limits the download.

    Raises:
        NotFoundError: No source has that id.
        SourceError: Fetching failed or gave no prompts. The old entries are kept.
    """
    from ghostpaw_souls.ether._fetching import fetch_source

    source = get_source(db, source_id)
    timeout = limits.number(timeout, "timeout", _MIN_TIMEOUT_SECONDS, _MAX_TIMEOUT_SECONDS)
    max_bytes = limits.integer(max_bytes, "max_bytes", 1)
    catalogue = None
    etag = source.etag
    try:
        download = fetch_source(source, timeout=timeout, max_bytes=max_bytes, conditional=not force)
        if download:
            catalogue = parse_catalogue(download.content)
            etag = download.etag
    except SourceError as error:
        with storage.atomic(db):
            sql = "UPDATE ether_catalogues SET last_error = ? WHERE id = ?"
            storage.execute(db, sql, (error.message, source.id))
        raise SourceError(f"Can't refresh {source.id}. {error.message}") from None
    with storage.atomic(db):
        if get_source(db, source.id).location != source.location:
            raise SourceError(f"{source.id} was given another location while it was fetched.")
        storage.execute(
            db,
            "UPDATE ether_catalogues SET etag = ?, refreshed_at = ?, last_error = NULL"
            " WHERE id = ?",
            (etag, clock.to_ms(clock.now(now)), source.id),
        )
        if catalogue is None:
            return Refresh(source.id, "unchanged", source.entry_count)
        return _replace_entries(db, source, catalogue)


def refresh_all(
    db: sqlite3.Connection,
    *,
    force: bool = False,
    timeout: float = TIMEOUT_SECONDS,
    max_bytes: int = MAX_BYTES,
    now: datetime | None = None,
) -> list[Refresh]:
    """Refresh every registered source. One that fails is reported, and doesn't stop the others."""
    results = []
    for source in list_sources(db):
        try:
            result = refresh_source(
                db, source.id, force=force, timeout=timeout, max_bytes=max_bytes, now=now
            )
        except (SourceError, NotFoundError) as error:
            result = Refresh(source.id, "failed", source.entry_count, error=error.message)
        results.append(result)
    return results


def _replace_entries(db: sqlite3.Connection, source: Source, catalogue: ParsedCatalogue) -> Refresh:
    columns = ", ".join(ParsedEntry._fields)
    sql = f"SELECT id, {columns} FROM ether_prompts WHERE source_id = ? ORDER BY id"
    old_entries = {}
    for entry_id, *values in storage.fetch_rows(db, sql, (source.id,)):
        old_entries[entry_id] = ParsedEntry(*values)
    matches, new_entries = _match_entries(old_entries, catalogue.entries)

    removed_ids = old_entries.keys() - matches.keys()
    sql = f"DELETE FROM ether_prompts WHERE id {storage.in_json_list()}"
    storage.execute(db, sql, (storage.json_list(removed_ids),))
    changed_count = 0
    for entry_id, entry in matches.items():
        if entry != old_entries[entry_id]:
            storage.update(db, "ether_prompts", entry_id, **_entry_columns(entry))
            changed_count += 1
    for entry in new_entries:
        storage.insert(db, "ether_prompts", source_id=source.id, **_entry_columns(entry))
    return Refresh(
        source.id,
        status="updated" if new_entries or changed_count or removed_ids else "unchanged",
        entry_count=len(catalogue.entries),
        added=len(new_entries),
        changed=changed_count,
        removed=len(removed_ids),
        skipped=tuple(catalogue.skipped),
    )


def _match_entries(
    old_entries: dict[int, ParsedEntry], fetched_entries: list[ParsedEntry]
) -> tuple[dict[int, ParsedEntry], list[ParsedEntry]]:
    """The fetched entries that continue an old one, by its id, and those that are new."""
    matches: dict[int, ParsedEntry] = {}
    unmatched = fetched_entries
    for match_key in _MATCH_KEYS:
        free_ids_by_key = defaultdict[object, deque[int]](deque)
        for entry_id in sorted(old_entries.keys() - matches.keys()):
            free_ids_by_key[match_key(old_entries[entry_id])].append(entry_id)
        still_unmatched = []
        for entry in unmatched:
            free_ids = free_ids_by_key.get(match_key(entry))
            if free_ids:
                matches[free_ids.popleft()] = entry
            else:
                still_unmatched.append(entry)
        unmatched = still_unmatched
    return matches, unmatched


def _entry_columns(entry: ParsedEntry) -> dict[str, str | None]:
    terms = storage.extra_terms(entry.name, entry.description, entry.prompt)
    return entry._asdict() | {"terms": terms}
