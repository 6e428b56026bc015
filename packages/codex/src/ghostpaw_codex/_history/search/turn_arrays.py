"""What ranking needs to know of every turn, kept in memory until turns come or go."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ghostpaw_codex._history.file import History
from ghostpaw_core.storage import fetch_rows

Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


class TurnArrays(NamedTuple):
    """A turn has the same row in each array, and a conversation's turns are adjacent.

    The last two arrays give that row, by an id.
    """

    ids: Integers
    conversation_ids: Integers
    place_ids: Integers
    times: Integers
    chars: Integers
    row_of_turn: Integers
    row_of_command: Integers

    def select(self, place_ids: Sequence[int] | None, since: int | None, until: int | None) -> Mask:
        is_selected = np.ones(len(self.ids), bool)
        if place_ids is not None:
            is_selected &= np.isin(self.place_ids, place_ids)
        if since is not None:
            is_selected &= self.times >= since
        if until is not None:
            is_selected &= self.times <= until
        return is_selected


# Ids are never reused, so this changes with every new or erased turn, and every new command. The
# key tells a file from an earlier one at its path.
_VERSION_SQL = """SELECT (SELECT count(*) FROM history_turns),
    (SELECT max(id) FROM history_turns), (SELECT max(id) FROM history_commands),
    (SELECT key FROM history_turns ORDER BY id DESC LIMIT 1)"""

_latest: dict[tuple[Path, tuple[int, ...]], TurnArrays] = {}


def load_turn_arrays(history: History) -> TurnArrays:
    """Call it in the snapshot whose ids are to be looked up."""
    (version,) = fetch_rows(history.db, _VERSION_SQL)
    key = (history.path, tuple(version))
    arrays = _latest.get(key)
    if arrays is None:
        arrays = _read_arrays(history.db)
        _latest.clear()
        _latest[key] = arrays
    return arrays


def parse_integers(text: str | None) -> Integers:
    """From SQL's `group_concat`, which is several times quicker than fetching rows."""
    return np.fromstring(text or "", np.int64, sep=",")


def _read_arrays(db: sqlite3.Connection) -> TurnArrays:
    # With CROSS JOIN, the turns come by conversation, and from the index alone.
    sql = """SELECT group_concat(t.id), group_concat(c.id), group_concat(place_id),
            group_concat(at), group_concat(chars)
        FROM history_conversations c CROSS JOIN history_turns t ON t.conversation_id = c.id"""
    (columns,) = fetch_rows(db, sql)
    ids, conversation_ids, place_ids, times, chars = map(parse_integers, columns)
    row_of_turn = _index_by_id(ids, np.arange(len(ids)))
    sql = "SELECT group_concat(id), group_concat(turn_id) FROM history_commands"
    (columns,) = fetch_rows(db, sql)
    command_ids, turn_ids = map(parse_integers, columns)
    row_of_command = _index_by_id(command_ids, row_of_turn[turn_ids])
    return TurnArrays(ids, conversation_ids, place_ids, times, chars, row_of_turn, row_of_command)


def _index_by_id(ids: Integers, values: Integers) -> Integers:
    by_id = np.zeros(ids.max(initial=0) + 1, np.int64)
    by_id[ids] = values
    return by_id
