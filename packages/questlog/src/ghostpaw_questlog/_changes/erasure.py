"""Erasing a record for good, and choosing what goes with it."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Literal, get_args

from ghostpaw_core import limits, storage
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.records.frozen import record
from ghostpaw_questlog._changes.belongings import BELONGINGS, with_belongings
from ghostpaw_questlog._changes.erased_rows import PART_TABLES, erase_rows
from ghostpaw_questlog._entities.claims.stepping_in import check_not_held
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._entities.shared.checks import check_flag
from ghostpaw_questlog._entities.shared.record_table import (
    QUESTS,
    REPEATABLES,
    TABLES_BY_KIND,
    RecordTable,
)
from ghostpaw_questlog._entities.shared.times import now_ms
from ghostpaw_questlog._schema.tables import TABLES

ErasableKind = Literal["quest", "questline", "repeatable_quest", "rumor", "reward", "note"]
KindAndId = tuple[ErasableKind, int]

_KINDS: tuple[ErasableKind, ...] = get_args(ErasableKind)


@record
class Erasure:
    """What was erased, or would be in a dry run, as pairs of a kind and an id.

    `records` begins with the one that was named. `spared` belonged to those, and stay. `pending`
    means that an open transaction keeps the old bytes in the file until the next write.
    """

    records: tuple[KindAndId, ...]
    spared: tuple[KindAndId, ...]
    dry_run: bool
    pending: bool


def erase_record(
    db: sqlite3.Connection,
    kind: ErasableKind,
    record_id: int,
    *,
    include_quests: bool = False,
    dry_run: bool = False,
    force: bool = False,
    worker: Worker | None = None,
    now: datetime | None = None,
) -> Erasure:
    """Erase a record from the file, its log and the search index, and by sync from other copies.

    A quest takes its notes, rewards and unlocks along, and a repeatable all of its quests. What
    belongs to a questline or came of a rumor stays, unless `include_quests` takes what is in the
    same project. An erasure can't be undone; `dry_run` only tells what would go.

    Raises:
        NotFoundError: The record doesn't exist. It may be hidden.
        ConflictError: Someone else holds one of the quests, and there is no `force`.
    """
    timestamp = now_ms(now)
    kind = limits.choice(kind, "kind", _KINDS)
    check_flag(include_quests, "include_quests")
    transaction = storage.atomic(db)
    if check_flag(dry_run, "dry_run"):
        transaction = storage.snapshot(db)
    with transaction:
        records = _list_records(db, kind, record_id, include_quests)
        spared = _list_spared(db, records)
        if not dry_run:
            check_not_held(db, fetch_quests(db, records), worker, force=force)
            if kind == "note":
                _end_clashes_of_quest(db, fetch_part(db, kind, record_id)["quest_id"])
            _erase_by_kind(db, records, timestamp)
    is_pending = not dry_run and storage.erasure_pending(db)
    return Erasure(tuple(records), tuple(spared), dry_run, is_pending)


def fetch_part(db: sqlite3.Connection, kind: str, part_id: int) -> sqlite3.Row:
    """The row of a note or a reward."""
    limits.integer(part_id, f"{kind}_id", -limits.MAX_INTEGER)
    row = storage.fetch_row(db, f"SELECT * FROM {PART_TABLES[kind]} WHERE id = ?", (part_id,))
    if row is None:
        raise NotFoundError(
            f"{kind.capitalize()} {part_id} does not exist.", recovery="Inspect its quest in full."
        )
    return row


def fetch_quests(db: sqlite3.Connection, records: Iterable[KindAndId]) -> list[sqlite3.Row]:
    """The rows of the quests among these records."""
    quest_ids = [record_id for kind, record_id in records if kind == "quest"]
    return [QUESTS.fetch(db, quest_id, hidden=True) for quest_id in quest_ids]


def title_of(db: sqlite3.Connection, kind: ErasableKind, record_id: int) -> str:
    """What a person knows it by: a title, a reward's name or a note's text."""
    if kind == "note":
        return str(fetch_part(db, kind, record_id)["text"])
    if kind == "reward":
        return str(fetch_part(db, kind, record_id)["name"])
    return str(TABLES_BY_KIND[kind].fetch(db, record_id, hidden=True)["title"])


def _list_records(
    db: sqlite3.Connection, kind: ErasableKind, record_id: int, include_quests: bool
) -> list[KindAndId]:
    if kind == "note" or kind == "reward":
        fetch_part(db, kind, record_id)
        return [(kind, record_id)]
    table = TABLES_BY_KIND[kind]
    row = table.fetch(db, record_id, hidden=True)
    chosen = [(table, record_id)]
    if include_quests:
        chosen = list(with_belongings(db, table, row))
    records: list[KindAndId] = []
    for chosen_table, chosen_id in chosen:
        records.append((chosen_table.kind, chosen_id))
        if chosen_table is REPEATABLES:
            # Its quests repeat its words, in whichever project they are now.
            records += _list_direct_belongings(db, REPEATABLES, chosen_id)
    return list(dict.fromkeys(records))


def _list_spared(db: sqlite3.Connection, records: list[KindAndId]) -> list[KindAndId]:
    belongings: list[KindAndId] = []
    for kind, record_id in records:
        if kind == "questline" or kind == "rumor":
            belongings += _list_direct_belongings(db, TABLES_BY_KIND[kind], record_id)
    return sorted(set(belongings) - set(records))


def _list_direct_belongings(
    db: sqlite3.Connection, table: RecordTable, record_id: int
) -> list[KindAndId]:
    records: list[KindAndId] = []
    for owned_table, column in BELONGINGS[table]:
        sql = f"SELECT id FROM {owned_table.name} WHERE {column} = ? ORDER BY id"
        for owned_id in storage.fetch_column(db, sql, (record_id,)):
            records.append((owned_table.kind, owned_id))
    return records


def _end_clashes_of_quest(db: sqlite3.Connection, quest_id: int) -> None:
    """A note may repeat an outcome that lost a clash, which the merge would otherwise keep."""
    from ghostpaw_core.merge.moves import keep_present_wording

    keep_present_wording(db, TABLES, "quest", [quest_id])


def _erase_by_kind(db: sqlite3.Connection, records: list[KindAndId], now: int) -> None:
    for kind in _KINDS:
        ids = [record_id for record_kind, record_id in records if record_kind == kind]
        if ids:
            erase_rows(db, kind, ids, now)
