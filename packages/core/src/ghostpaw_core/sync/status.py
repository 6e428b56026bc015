"""Describing a place for its user, from what the file knows. Nothing here runs git."""

import sqlite3
from pathlib import Path
from typing import cast

from ghostpaw_core import clock
from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.merge.triggers import change_serial
from ghostpaw_core.storage import fetch_value, snapshot
from ghostpaw_core.sync.boundary import records_inside
from ghostpaw_core.sync.carriers import FolderCarrier
from ghostpaw_core.sync.known_copies import load_copies
from ghostpaw_core.sync.reports import Copy, Place, Via
from ghostpaw_core.sync.settings import StoredPlace, pending_question
from ghostpaw_core.transfer import Transfer


def describe_place(db: sqlite3.Connection, transfer: Transfer, place: StoredPlace) -> Place:
    with snapshot(db):
        leaving = _count_records_inside(db, transfer, place)
        other_copies = _list_other_copies(db, place)
        serial = change_serial(db)
        question = pending_question(db, place)
    return Place(
        name=place.name,
        via=cast(Via, place.via),
        address=place.address,
        scope=place.scope,
        names=tuple(place.names),
        auto=place.auto,
        author=place.author,
        copy=place.copy,
        synced_at=clock.from_ms(place.synced_at),
        problem=place.problem,
        has_unsent_changes=place.serial != serial,
        leaving=leaving,
        copies=tuple(other_copies),
        question=question,
        conflict_copies=tuple(_list_conflict_copies(place)),
    )


def _list_conflict_copies(place: StoredPlace) -> list[str]:
    if place.via != "folder":
        return []
    carrier = FolderCarrier(Path(place.address), place.product, is_for_team=place.is_for_team)
    return carrier.list_conflict_copies()


def _count_records_inside(
    db: sqlite3.Connection, transfer: Transfer, place: StoredPlace
) -> dict[str, int]:
    """By kind, without parts and links, and without the kinds of which there are none."""
    layouts = read_layouts(db, transfer.tables)
    inside = records_inside(db, transfer, layouts, place)
    counts = {}
    for kind, layout in layouts.items():
        if layout.owner is not None:
            continue
        if inside is None:
            count = fetch_value(db, f"SELECT count(*) FROM {layout.name}")
        else:
            count = len(inside[kind])
        if count:
            counts[kind] = count
    return counts


def _list_other_copies(db: sqlite3.Connection, place: StoredPlace) -> list[Copy]:
    return [
        Copy(
            name=name,
            author=details.author,
            published_at=clock.from_ms(details.published_at),
            problem=details.problem,
        )
        for name, details in load_copies(db, place.key).items()
        if name != place.copy
    ]
