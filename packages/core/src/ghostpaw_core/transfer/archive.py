"""A product's own export format: a header, then one JSON line for each row of its tables."""

import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime

from ghostpaw_core import clock
from ghostpaw_core.merge import lines, project_names, store
from ghostpaw_core.merge.store import IdsByKind
from ghostpaw_core.merge.tables import Layouts, Table
from ghostpaw_core.merge.writing import last_id
from ghostpaw_core.storage import Schema, scalar


def format_name(schema: Schema) -> str:
    return f"ghostpaw-{schema.product}"


def counts(db: sqlite3.Connection, tables: Sequence[Table]) -> dict[str, int]:
    return {table.kind: scalar(db, f"SELECT count(*) FROM {table.name}") for table in tables}


def archive_lines(
    db: sqlite3.Connection,
    schema: Schema,
    layouts: Layouts,
    now: datetime,
    chosen: IdsByKind | None = None,
    scope: str | None = None,
) -> Iterator[str]:
    """Everything, or the `chosen` records of the project `scope` with their parts."""
    inside = None if chosen is None else store.with_parts(db, layouts, chosen)
    contents = store.Contents(db, layouts, inside)
    body, removed, scopes = [], [], set()
    for entry in contents:
        line = lines.as_json(entry, contents.ids)
        scopes.add(entry.values.get("scope"))
        if entry.layout.table.is_pair:
            key = [entry.layout.columns[name].json_name for name in entry.layout.key]
            line |= zip(key, sorted(map(line.__getitem__, key)), strict=True)
        if entry.exists:
            body.append(lines.line_of(line))
        else:
            removed.append(line)
    erased = store.erasures(db, layouts, scope) if scope or chosen is None else []
    last_ids = {kind: last_id(db, each) for kind, each in layouts.items() if not each.is_link}
    # What is no record stays in the header, where a program that reads records won't meet it.
    more = {
        "projects": project_names.describe(db, scopes),
        "removed": removed,
        "erased": [[kind, lines.format_uid(uid)] for kind, uid in erased],
    }
    yield lines.line_of(
        {
            "format": format_name(schema),
            "version": schema.version,
            "exportedAt": clock.to_ms(now),
            "records": len(body),
            "lastIds": {kind: last for kind, last in last_ids.items() if last and chosen is None},
            **{name: listed for name, listed in more.items() if listed},
        }
    )
    yield from body
