"""Cues: a writer's few phrases for when a belief matters, which are searched with its claim."""

import sqlite3
from collections.abc import Iterable

from ghostpaw_core import limits
from ghostpaw_core.storage import among, column, execute_many, extra_terms, json_list

_MOST_CUES = 8
_LONGEST = 200


def check_cues(given: object, field: str) -> tuple[str, ...]:
    listed = limits.batch(() if given is None else given, field)  # type: ignore[arg-type, var-annotated]
    cues = tuple(dict.fromkeys(limits.text(cue, field, _LONGEST) for cue in listed))
    if len(cues) > _MOST_CUES:
        raise limits.invalid(field, f"has {len(cues):,} phrases; the limit is {_MOST_CUES}")
    return cues


def add_cues(db: sqlite3.Connection, cues: Iterable[tuple[int, str]]) -> None:
    """Give each belief its cue, unless it has it."""
    sql = """INSERT INTO codex_cues (belief_id, cue, terms) SELECT :id, :cue, :terms
        WHERE NOT EXISTS (SELECT 1 FROM codex_cues WHERE belief_id = :id AND cue = :cue)"""
    execute_many(db, sql, ({"id": key, "cue": cue, "terms": extra_terms(cue)} for key, cue in cues))


def cues_of(db: sqlite3.Connection, ids: Iterable[int]) -> tuple[str, ...]:
    sql = f"SELECT cue FROM codex_cues WHERE belief_id {among()} ORDER BY id"
    return tuple(dict.fromkeys(column(db, sql, (json_list(ids),))))
