"""The file that a copy publishes: a header with a digest of the rest, then a line for each row."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from ghostpaw_core import clock, limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.merge import lines, project_names, store
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.rules import MergeRules
from ghostpaw_core.merge.tables import Layouts
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import Schema
from ghostpaw_core.sync.settings import Settings
from ghostpaw_core.text import secrets
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.transfer.archive import format_name
from ghostpaw_core.transfer.restore import checked_header

_SUFFIX = "-sync"


class State(NamedTuple):
    header: Json
    lines: list[bytes]


def line_hash(line: bytes) -> bytes:
    return blake2b(line, digest_size=8).digest()


def encode(
    schema: Schema,
    place: Settings,
    body: Sequence[bytes],
    now: datetime,
    origins: Sequence[str] = (),
) -> tuple[bytes, str]:
    """The file, and its digest."""
    rest = b"\n".join([*body, b""])
    header = {
        "format": format_name(schema) + _SUFFIX,
        "version": schema.version,
        "holds": place.holds,
        "origins": list(origins),
        "author": place.author,
        "publishedAt": clock.to_ms(now),
        "digest": _digest(rest),
    }
    return lines.line_of(header).encode() + rest, str(header["digest"])


def decode(schema: Schema, place: Settings, data: bytes) -> State:
    first, _, rest = data.partition(b"\n")
    header = checked_header(parsed(first), schema, _SUFFIX)
    if header.get("digest") != _digest(rest):
        raise InvalidInputError("Its file is incomplete or damaged; it may still be arriving.")
    if header.get("holds") != place.holds:
        raise InvalidInputError(
            f"It holds {header.get('holds')!s:.40}, and this place {place.holds}."
        )
    limits.text(header.get("author"), "author", limits.TITLE)
    limits.integer(header.get("publishedAt"), "publishedAt", *clock.MS_RANGE)
    return State(header, rest.split(b"\n")[:-1])


def origins_of(db: sqlite3.Connection, place: Settings) -> list[str]:
    """Signs of the project's origins. Unlike a repository, a folder doesn't say whose it is."""
    known = place.scope and place.via == "folder" and registry.find(db, place.scope)
    origins = registry.marks_of(db, known["scope"], "origin") if known else []
    # A path names one repository differently on each machine.
    return [line_hash(each.encode()).hex() for each in origins if not Path(each).is_absolute()]


def check_project(state: State, origins: Sequence[str]) -> None:
    theirs = state.header.get("origins")
    if origins and theirs and isinstance(theirs, list) and not any(o in theirs for o in origins):
        raise InvalidInputError(
            "It holds a project with another origin. Give each project a folder of its own."
        )


def parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise InvalidInputError("Its file is incomplete or damaged: this is not JSON.") from None


def own_lines(
    db: sqlite3.Connection,
    layouts: Layouts,
    place: Settings,
    inside: dict[str, set[int]] | None,
    rules: MergeRules,
) -> tuple[list[bytes], list[tuple[str, int]]]:
    """This copy's state, and the records that were held back from it. Call in a snapshot."""
    held_back: set[tuple[str, int]] = set()
    if inside is None:
        entries = list(store.Contents(db, layouts, None))
        projects = project_names.describe(db, (each.values.get("scope") for each in entries))
    else:
        entries, projects = (
            [*filter(rules.may_share, _shareable(db, layouts, inside, held_back))],
            [],
        )
    for entry in entries:
        if entry.uid is not None:
            entry.author = entry.author or place.author
        if inside is not None and "scope" in entry.values:
            entry.drop_field("scope")
    erased = store.erasures(db, layouts, place.scope)
    values = [
        *({"type": "project", **each} for each in projects),
        *({"type": "erased", "record": [kind, lines.format_uid(uid)]} for kind, uid in erased),
        *map(lines.as_json, entries),
    ]
    return [lines.line_of(value)[:-1].encode() for value in values], sorted(held_back)


def _shareable(
    db: sqlite3.Connection,
    layouts: Layouts,
    inside: dict[str, set[int]],
    held_back: set[tuple[str, int]],
) -> list[Entry]:
    """The entries inside, less those with a secret, their parts, and what can't do without them."""
    contents = store.Contents(db, layouts, inside)
    entries = list(contents)
    risky = [entry for entry in entries if any(map(secrets.looks_secret, _texts(entry)))]
    if not risky:
        return entries
    by_uid = {entry.uid: entry for entry in entries}
    left = {kind: set(ids) for kind, ids in inside.items()}
    for entry in risky:
        whole = entry
        while whole.layout.owner:
            whole = by_uid[whole.values[whole.layout.owner]]
        held_back.add((whole.layout.kind, whole.id or 0))
        dropped = whole if whole.layout.table.is_whole else entry
        left[dropped.layout.kind].discard(dropped.id or 0)
    narrowed = {kind: ids & left[kind] for kind, ids in store.with_parts(db, layouts, left).items()}
    kept = store.Contents(db, layouts, narrowed)
    return [e for e in kept if not (e.layout.is_link and any(map(secrets.looks_secret, _texts(e))))]


def _texts(entry: Entry) -> Iterator[str]:
    rivals = (value for each in entry.rivals.values() for rival in each for value in rival.values)
    every = (*entry.values.values(), *rivals, *(text for _, text in entry.lost))
    return (value for value in every if isinstance(value, str))


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()
