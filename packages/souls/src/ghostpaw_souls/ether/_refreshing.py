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

# Names repeat and rows move, so a row is recognised by the most that it shares with an old one.
_LIKENESSES: tuple[Callable[[ParsedEntry], object], ...] = (
    lambda draft: (draft.name, draft.prompt),
    lambda draft: draft.name,
    lambda draft: draft.prompt,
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
    timeout = limits.number(timeout, "timeout", 0.001, 86_400)
    max_bytes = limits.integer(max_bytes, "max_bytes", 1)
    try:
        fetched = fetch_source(source, timeout=timeout, max_bytes=max_bytes, conditional=not force)
        catalogue = fetched and parse_catalogue(fetched.content)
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
            (fetched.etag if fetched else source.etag, clock.to_ms(clock.now(now)), source.id),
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
    old = {row[0]: ParsedEntry(*row[1:]) for row in storage.rows(db, sql, (source.id,))}
    kept, added = _recognised(old, catalogue.entries)
    changed = {entry_id: draft for entry_id, draft in kept.items() if draft != old[entry_id]}
    removed = old.keys() - kept.keys()
    storage.execute(
        db, f"DELETE FROM ether_prompts WHERE id {storage.among()}", (storage.json_list(removed),)
    )
    for entry_id, draft in changed.items():
        storage.update(db, "ether_prompts", entry_id, **_columns(draft))
    for draft in added:
        storage.insert(db, "ether_prompts", source_id=source.id, **_columns(draft))
    return Refresh(
        source.id,
        "updated" if added or changed or removed else "unchanged",
        len(catalogue.entries),
        len(added),
        len(changed),
        len(removed),
        tuple(catalogue.skipped),
    )


def _recognised(
    old: dict[int, ParsedEntry], drafts: list[ParsedEntry]
) -> tuple[dict[int, ParsedEntry], list[ParsedEntry]]:
    """The drafts that continue an old entry, by its id, and those that are new."""
    kept: dict[int, ParsedEntry] = {}
    for likeness in _LIKENESSES:
        free = defaultdict[object, deque[int]](deque)
        for entry_id in sorted(old.keys() - kept.keys()):
            free[likeness(old[entry_id])].append(entry_id)
        unmatched = []
        for draft in drafts:
            if ids := free.get(likeness(draft)):
                kept[ids.popleft()] = draft
            else:
                unmatched.append(draft)
        drafts = unmatched
    return kept, drafts


def _columns(draft: ParsedEntry) -> dict[str, str | None]:
    terms = storage.extra_terms(draft.name, draft.description, draft.prompt)
    return draft._asdict() | {"terms": terms}
