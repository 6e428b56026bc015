"""One copy's rows, read as entries."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial
from typing import Any

from ghostpaw_core.merge import lines
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.lines import Erased
from ghostpaw_core.merge.tables import PRESENCE, Layout, Layouts
from ghostpaw_core.merge.triggers import ANY_SCOPE
from ghostpaw_core.projects import registry
from ghostpaw_core.storage import among, column, json_list, rows
from ghostpaw_core.storage.uids import uid_of

# The ids of some records, by their kind.
IdsByKind = Mapping[str, Set[int]]
# Where a row is in this copy: a record's id and "", or a link's key.
Address = tuple[int, Any]
_UidOf = Callable[[str, int], int | None]


def in_project(db: sqlite3.Connection, layouts: Layouts, scope: str | None) -> IdsByKind:
    """A project's own records; for None, the global ones."""
    return {
        kind: set(column(db, f"SELECT id FROM {layout.name} WHERE scope IS ?", (scope,)))
        for kind, layout in layouts.items()
        if "scope" in layout.columns
    }


def with_parts(db: sqlite3.Connection, layouts: Layouts, chosen: IdsByKind) -> dict[str, set[int]]:
    whole = {kind: set(chosen.get(kind, ())) for kind in layouts}
    for kind, layout in layouts.items():
        if layout.owner and not layout.is_link:
            owners = whole[layout.references[layout.owner]]
            parts = rows(db, f"SELECT id, {layout.owner} FROM {layout.name}")
            whole[kind] = {part for part, owner in parts if owner in owners}
    return whole


def erasures(db: sqlite3.Connection, layouts: Layouts, scope: str | None = None) -> list[Erased]:
    """What was erased: anywhere, or in one project."""
    names = [ANY_SCOPE, scope, *registry.marks_of(db, scope, "name")] if scope else []
    where = f"scope {among(':names')}" if scope else "NOT hearsay"
    sql = f"SELECT kind, uid FROM ghostpaw_erased WHERE kind {among(':kinds')} AND {where}"
    params = {"kinds": json_list(layouts), "names": json_list(filter(None, names))}
    return [Erased(*each) for each in rows(db, f"{sql} ORDER BY uid", params)]


def load(db: sqlite3.Connection, layout: Layout, address: Address) -> Entry | None:
    return next(_entries(db, layout, lambda kind, at: uid_of(db, kind, at), address), None)


class Contents:
    """Everything, or the records `inside` with their links. No others show, even as references."""

    def __init__(self, db: sqlite3.Connection, layouts: Layouts, inside: IdsByKind | None) -> None:
        self._db, self._layouts = db, layouts
        self._uids: dict[str, dict[int, int]] = {}
        for kind in layouts:
            named = rows(db, "SELECT id, uid FROM ghostpaw_uids WHERE kind = ?", (kind,))
            self._uids[kind] = {
                at: uid for at, uid in named if inside is None or at in inside[kind]
            }
        self.ids = {uid: at for named in self._uids.values() for at, uid in named.items()}

    def __iter__(self) -> Iterator[Entry]:
        for layout in self._layouts.values():
            for entry in _entries(self._db, layout, lambda kind, at: self._uids[kind].get(at)):
                for name in layout.references if entry.rivals else ():
                    entry.translate(name, lambda uid: uid if uid in self.ids else None)
                yield entry


def _entries(
    db: sqlite3.Connection, layout: Layout, find_uid: _UidOf, only: Address | None = None
) -> Iterator[Entry]:
    """By address, and links that were removed last."""
    history = _History(db, layout, only)
    key = layout.key if layout.is_link else ("id", "''")
    where = f"WHERE {key[0]} = ? AND {key[1]} = ?" if only else ""
    sql = f"SELECT {', '.join([*key, *layout.columns])} FROM {layout.name} {where} ORDER BY 1, 2"
    for a, b, *stored in rows(db, sql, only or ()):
        values = dict(zip(layout.columns, stored, strict=True))
        if layout.is_link:
            values[PRESENCE] = 1
        yield from history.entry((a, b), lines.without_echoes(layout, values), find_uid)
    for address in list(history.edits) if layout.is_link else ():
        values = dict.fromkeys([*layout.columns, PRESENCE]) | dict(zip(key, address, strict=True))
        yield from history.entry(address, values, find_uid)


class _History:
    """What is kept beside one table's rows, or beside one row."""

    def __init__(self, db: sqlite3.Connection, layout: Layout, only: Address | None) -> None:
        def read(select: str, test: str) -> list[sqlite3.Row]:
            where = f"kind = :kind AND {test if only else 'TRUE'}"
            a, b = only or (0, "")
            return rows(db, f"SELECT {select} AND {where}", {"kind": layout.kind, "a": a, "b": b})

        self._db, self._layout = db, layout
        self.edits: dict[Address, dict[str, dict[int, int | None]]] = {}
        own = "a = :a AND b = :b"
        for a, b, name, stamp, added in read(
            "a, b, field, stamp, added FROM ghostpaw_edits WHERE 1", own
        ):
            self.edits.setdefault((a, b), {}).setdefault(name, {})[stamp] = added
        self._rivals: dict[Address, dict[str, str]] = defaultdict(dict)
        for a, b, name, rivals in read("a, b, field, rivals FROM ghostpaw_rivals WHERE 1", own):
            self._rivals[a, b][name] = rivals
        self._lost: dict[int, set[tuple[str, str]]] = defaultdict(set)
        if layout.table.prose:
            for a, name, text in read("a, field, text FROM ghostpaw_lost WHERE 1", "a = :a"):
                self._lost[a].add((name, text))
        authors = read("id, author FROM ghostpaw_uids WHERE author NOT NULL", "id = :a")
        self._authors = {each[0]: each[1] for each in authors}

    def entry(self, address: Address, values: dict[str, Any], find_uid: _UidOf) -> Iterator[Entry]:
        """The row's entry, unless the row, or a record that it can't do without, isn't shown."""
        layout, (a, _) = self._layout, address
        entry = Entry(layout, None, values, self.edits.pop(address, {}))
        if not layout.is_link:
            entry.uid, entry.id, entry.author = find_uid(layout.kind, a), a, self._authors.get(a)
            if entry.uid is None:
                return
        for name, kind in layout.references.items():
            if values[name] is not None:
                entry.translate(name, partial(find_uid, kind))
                if values[name] is None and layout.columns[name].required:
                    return
        if layout.table.is_pair:
            values |= zip(layout.key, sorted(values[name] for name in layout.key), strict=True)
        entry.lost = self._lost.get(a) or entry.lost
        for name, rivals in self._rivals.get(address, {}).items():
            entry.rivals[name] = lines.read_rivals(layout, name, json.loads(rivals))
        if "scope" in entry.rivals:
            entry.translate(
                "scope", lambda old: registry.find_project_by_mark(self._db, "name", old) or old
            )
        yield entry
