"""Which turns have each word of a query.

How often a turn has it isn't asked: that took three times as long, and ranked no better.
"""

import sqlite3
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ghostpaw_codex._history.schema import COMMAND_INDEX, TURN_INDEX
from ghostpaw_codex._history.search.turn_arrays import Integers, Mask, TurnArrays, parse_integers
from ghostpaw_core.storage import FullText, fetch_value
from ghostpaw_core.storage.fulltext import match_each

Matches: TypeAlias = NDArray[np.float32]

# An agent's commands name much that the turn wasn't about.
_COMMAND_WEIGHT = 0.25
# A word that so many turns have isn't sought in commands too.
_COMMON_WORD_TURNS = 500


def match_words(
    db: sqlite3.Connection, arrays: TurnArrays, is_selected: Mask, query: str
) -> Matches:
    """A row for each word, and a column for each selected turn: 1 or less if it has the word."""
    clauses = match_each(query)
    matches = np.zeros((len(clauses), np.count_nonzero(is_selected)), np.float32)
    for number, clause in enumerate(clauses):
        weights = np.zeros(len(arrays.ids), np.float32)
        rows = arrays.row_of_turn[_find_ids(db, TURN_INDEX, clause)]
        if np.count_nonzero(is_selected[rows]) < _COMMON_WORD_TURNS:
            weights[arrays.row_of_command[_find_ids(db, COMMAND_INDEX, clause)]] = _COMMAND_WEIGHT
        weights[rows] = 1
        matches[number] = weights[is_selected]
    return matches


def _find_ids(db: sqlite3.Connection, index: FullText, clause: str) -> Integers:
    sql = f"SELECT group_concat(rowid) FROM {index.name} WHERE {index.name} MATCH ?"
    return parse_integers(fetch_value(db, sql, (clause,)))
