"""The texts that a place would get, to show them to its user before they leave."""

import sqlite3
from collections.abc import Set

from ghostpaw_core.merge.tables import read_layouts
from ghostpaw_core.storage import snapshot
from ghostpaw_core.sync.known_copies import load_line_hashes
from ghostpaw_core.sync.outgoing import OutgoingState, collect_state
from ghostpaw_core.sync.reports import LeavingRecord
from ghostpaw_core.sync.settings import StoredPlace
from ghostpaw_core.transfer import Transfer


def collect_unsent_texts(
    db: sqlite3.Connection, transfer: Transfer, place: StoredPlace
) -> list[LeavingRecord]:
    """What the place would get now. This doesn't reach out to it."""
    layouts = read_layouts(db, transfer.tables)
    with snapshot(db):
        state = collect_state(db, transfer, layouts, place)
        hashes_by_copy = load_line_hashes(db, place.key)
    return list_texts(state, set().union(*hashes_by_copy.values()))


def list_texts(state: OutgoingState, known_hashes: Set[bytes]) -> list[LeavingRecord]:
    return [
        LeavingRecord(kind=record.kind, id=record.id, texts=tuple(record.texts))
        for record in state.texts(known_hashes)
        if record.texts
    ]
