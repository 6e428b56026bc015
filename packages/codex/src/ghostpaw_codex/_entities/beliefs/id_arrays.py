"""Sets of beliefs as numpy arrays, so that no step makes a Python object for each row."""

import sqlite3
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ghostpaw_core.embeddings.interface import Floats
from ghostpaw_core.storage import fetch_value

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]


def parse_ids(comma_separated: str | None) -> Ids:
    return np.fromstring(comma_separated or "", np.int64, sep=",")


def ids_where(db: sqlite3.Connection, condition: str, params: Mapping[str, object]) -> Ids:
    sql = f"SELECT group_concat(id) FROM codex_beliefs WHERE {condition}"
    return parse_ids(fetch_value(db, sql, params))


def top_positions(scores: Floats, among: Mask, count: int) -> Ids:
    """The positions of the `count` highest scores within the mask, in no order."""
    positions = np.flatnonzero(among)
    if len(positions) <= count:
        return positions
    return positions[np.argpartition(scores[positions], -count)[-count:]]
