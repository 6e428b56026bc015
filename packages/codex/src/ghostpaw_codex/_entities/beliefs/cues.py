"""Cues: a writer's few phrases for when a belief matters, which are searched with its claim."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_codex._schema.tables import MOST_CUE_CHARS
from ghostpaw_core import limits
from ghostpaw_core.storage import execute_many, extra_terms, fetch_column, in_json_list, json_list
from ghostpaw_core.storage.moved_rows import link_went_along_sql

_MOST_CUES = 8
CUE_WENT_ALONG = link_went_along_sql("cue", "belief", ("belief_id", "cue"))


def check_cues(value: object, field: str) -> tuple[str, ...]:
    """The distinct cues of a caller's list."""
    if value is None:
        return ()
    phrases = limits.batch(value, field)  # type: ignore[arg-type, var-annotated]
    cues = tuple(dict.fromkeys(limits.text(phrase, field, MOST_CUE_CHARS) for phrase in phrases))
    if len(cues) > _MOST_CUES:
        raise limits.invalid_field(field, f"has {len(cues):,} phrases; the limit is {_MOST_CUES}")
    return cues


def add_cues(db: sqlite3.Connection, cues: Iterable[tuple[int, str]]) -> None:
    """Give each belief its cue, unless it has it."""
    sql = """INSERT INTO codex_cues (belief_id, cue, terms) SELECT :id, :cue, :terms
        WHERE NOT EXISTS (SELECT 1 FROM codex_cues WHERE belief_id = :id AND cue = :cue)"""
    params = ({"id": belief_id, "cue": cue, "terms": extra_terms(cue)} for belief_id, cue in cues)
    execute_many(db, sql, params)


def remove_cues(db: sqlite3.Connection, belief_id: int, cues: Iterable[str]) -> None:
    sql = "DELETE FROM codex_cues WHERE belief_id = ? AND cue = ?"
    execute_many(db, sql, ((belief_id, cue) for cue in cues))


def cues_of(db: sqlite3.Connection, ids: Iterable[int]) -> tuple[str, ...]:
    sql = f"SELECT cue FROM codex_cues WHERE belief_id {in_json_list()} ORDER BY id"
    return tuple(dict.fromkeys(fetch_column(db, sql, (json_list(ids),))))


def inherit_cues(db: sqlite3.Connection, ids: Iterable[int]) -> tuple[str, ...]:
    """The cues of earlier beliefs, less those that were written for a project that they left."""
    sql = f"""SELECT cue FROM codex_cues
        WHERE belief_id {in_json_list()} AND {CUE_WENT_ALONG} ORDER BY id"""
    return tuple(dict.fromkeys(fetch_column(db, sql, (json_list(ids),))))
