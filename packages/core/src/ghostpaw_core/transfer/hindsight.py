"""What release 0.1.0 erased or undid in this file after it wrote an export.

That release left neither uids nor stamps, so a merge would bring it all back. But it never gave an
id out twice, so ids and times tell whether an export is an earlier state of this very file.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence

from ghostpaw_core.merge import store, writing
from ghostpaw_core.merge.entries import Entry
from ghostpaw_core.merge.merger import Merger, Outcome
from ghostpaw_core.merge.tables import EVERY_FIELD, Layout
from ghostpaw_core.storage import rows, scalar
from ghostpaw_core.storage.uids import uid_of


def outlived(
    merger: Merger, product: str, entries: Sequence[Entry], exported_at: int
) -> Iterator[tuple[Entry, Outcome]]:
    """The entries of an export without uids that must not be merged, and why."""
    db = merger.db
    sql = """SELECT min(applied_at), max(applied_at) FROM ghostpaw_migrations
        WHERE product = ? AND version <= 2"""
    [(made_at, upgraded_at)] = rows(db, sql, (product,))
    if not made_at <= exported_at <= upgraded_at:
        return
    held = {each.uid: each for each in store.Contents(db, merger.layouts, None) if each.uid}
    changed = set(_changed_between(held, exported_at, upgraded_at))
    records = [each for each in entries if each.uid and not writing.was_erased(db, each, None)]
    absent = [each for each in records if each.uid not in held]
    erased = {each.uid for each in absent}
    is_own_past = _were_deleted(db, absent) and all(
        merger.rules.may_follow(db, held[each.uid], each)
        if each.uid in changed
        else _stamp(each) in held[each.uid].seen(EVERY_FIELD)
        for each in records
        if each.uid in held
    )
    for entry in entries if is_own_past else ():
        layout = entry.layout
        ends = {entry.values[name] for name in layout.key if name in layout.references}
        if erased & {entry.uid, *ends}:
            yield entry, "erased"
        elif changed & {entry.uid, *ends}:
            yield entry, "held"


def _stamp(entry: Entry) -> int:
    return max(entry.edits.get(EVERY_FIELD, ()), default=0)


def _changed_between(held: dict[int, Entry], start: int, end: int) -> Iterator[int]:
    """The records that were edited then, or that got a part, such as an event."""
    for uid, entry in held.items():
        if _stamp(entry) > start * 1000:
            yield uid
        times = (
            entry.values[name]
            for name in entry.layout.table.identity_columns
            if name.endswith("_at")
        )
        if entry.layout.owner and any(start < at <= end for at in times):
            yield from filter(None, [entry.values[entry.layout.owner]])


def _were_deleted(db: sqlite3.Connection, absent: Sequence[Entry]) -> bool:
    """Whether each one's id was given out here, to a record that is gone without a trace."""
    ever_erased = scalar(db, "SELECT 1 FROM sqlite_sequence WHERE name = 'ghostpaw_erasures'")
    counts = Counter(each.layout for each in absent)
    return all(count <= _untraced(db, layout) for layout, count in counts.items()) and all(
        (ever_erased or each.layout.owner)
        and (each.id or 0) <= writing.last_id(db, each.layout)
        and uid_of(db, each.layout.kind, each.id or 0) is None
        for each in absent
    )


def _untraced(db: sqlite3.Connection, layout: Layout) -> int:
    sql = """SELECT (SELECT count(*) FROM ghostpaw_uids WHERE kind = :kind)
        + (SELECT count(*) FROM ghostpaw_erased WHERE kind = :kind)"""
    return writing.last_id(db, layout) - int(scalar(db, sql, {"kind": layout.kind}))
