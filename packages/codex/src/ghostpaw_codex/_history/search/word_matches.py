"""Which turns have each word of a query.

Asking how often takes several times as long, so it is only done for the best few, without vectors.
"""

import sqlite3
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ghostpaw_codex._history.schema import COMMAND_INDEX, TURN_INDEX
from ghostpaw_codex._history.search.turn_arrays import Integers, Mask, TurnArrays, parse_integers
from ghostpaw_core.storage import FullText, fetch_rows, fetch_value, in_json_list, json_list
from ghostpaw_core.storage.fulltext import match_any, match_each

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


def score_with_counts(db: sqlite3.Connection, turn_ids: list[int], query: str) -> list[float]:
    """FTS5's own BM25 of these turns. It takes a word's rarity from all projects."""
    name = TURN_INDEX.name
    # With the plus, FTS5 runs the query once, and not for each id.
    sql = f"""SELECT rowid, -bm25({name}) AS score FROM {name}
        WHERE {name} MATCH ? AND +rowid {in_json_list()}"""
    rows = fetch_rows(db, sql, (match_any(query), json_list(turn_ids)))
    scores = {row["rowid"]: row["score"] for row in rows}
    return [scores.get(turn_id, 0) for turn_id in turn_ids]


def _find_ids(db: sqlite3.Connection, index: FullText, clause: str) -> Integers:
    sql = f"SELECT group_concat(rowid) FROM {index.name} WHERE {index.name} MATCH ?"
    return parse_integers(fetch_value(db, sql, (clause,)))
