"""The records that a query means without being all in their text: by an id, or by some words."""

import re
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from ghostpaw_core import storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage import uids
from ghostpaw_core.text.words import STOP_WORDS, fold, words
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND, Kind

RecordKey = tuple[Kind, int]

_VISIBLE = f"(q.deleted_at IS NULL OR :hidden) AND {scopes.visible_sql('q.scope')}"

_OWN_ID = re.compile(r"#([0-9]{1,15})")
# Taskwarrior shows the first eight digits of a UUID.
_UUID_START = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){0,3}")
_MOST_WORDS = 24
# The stemmer leaves this much of a word's start alone.
_STEADY_LETTERS = 3


def find_by_id(
    db: sqlite3.Connection, query: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> list[RecordKey]:
    """The quest `#12`, the record with this key, or those with this id where they came from."""
    if " " in query:
        return []
    if keyed := uids.is_key(query) and uids.find_by_key(db, query):
        return [(kind, keyed[1]) for kind in kinds if kind == keyed[0]]
    own, lowered = _OWN_ID.fullmatch(query), query.lower()
    short = lowered if _UUID_START.fullmatch(lowered) else None
    wanted = {**params, "id": own and int(own[1]), "query": query, "low": lowered, "short": short}
    found: list[RecordKey] = []
    for kind in (kind for kind in kinds if kind != "rumor"):
        sql = f"""SELECT id FROM {TABLES_BY_KIND[kind].name} q WHERE {_VISIBLE} AND (
            external_id IN (:query, :low) OR external_id BETWEEN :short || '-' AND :short || '.'
            {"OR id = :id" * (kind == "quest")}) ORDER BY id"""
        found += ((kind, record_id) for record_id in storage.column(db, sql, wanted))
    return found


def find_by_words(
    db: sqlite3.Connection,
    query: str,
    kinds: Sequence[Kind],
    params: Mapping[str, Any],
    *,
    word_starts: bool,
) -> dict[RecordKey, tuple[str, ...]]:
    """The records that have most of the words, each with those that it lacks.

    Those with the rarer words come first. Records that have every word whole are left out.
    """
    chunks = [chunk for chunk in dict.fromkeys(query.split()) if words(chunk)]
    telling = [chunk for chunk in chunks if not STOP_WORDS.issuperset(words(chunk))] or chunks
    whole = {chunk: _having(db, chunk, kinds, params) for chunk in telling[:_MOST_WORDS]}
    having = {
        chunk: keys | _starting(db, chunk, kinds, params) if word_starts else keys
        for chunk, keys in whole.items()
    }
    counts = Counter(chain.from_iterable(having.values()))
    most = max(counts.values(), default=0)
    best = {key for key, count in counts.items() if count == most}
    if word_starts and whole:
        best -= set.intersection(*whole.values())

    def rank(key: RecordKey) -> tuple[float, int, str]:
        rarity = sum(1 / len(keys) for keys in having.values() if key in keys)
        return -rarity, -key[1], key[0]

    return {
        key: tuple(chunk for chunk in telling if key not in having.get(chunk, ()))
        for key in sorted(best, key=rank)
    }


def text_sql(kind: Kind) -> str:
    return " || ' ' || ".join(
        f"coalesce(q.{name}, '')" for name in TABLES_BY_KIND[kind].index.columns
    )


def _having(
    db: sqlite3.Connection, chunk: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> set[RecordKey]:
    wanted = {**params, "match": storage.match_all(chunk)}
    return {
        (kind, record_id)
        for kind in kinds
        for record_id in storage.column(db, f"SELECT q.id {from_matches_sql(kind)}", wanted)
    }


def _starting(
    db: sqlite3.Connection, chunk: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> set[RecordKey]:
    """The index has only stems, so it finds the candidates, and their text decides."""
    wanted = {**params, "match": f'"{words(chunk)[0][:_STEADY_LETTERS]}"*'}
    start = re.compile(rf"(?<!\w){re.escape(fold(chunk))}")
    return {
        (kind, record_id)
        for kind in kinds
        for record_id, text in storage.rows(
            db, f"SELECT q.id, {text_sql(kind)} {from_matches_sql(kind)}", wanted
        )
        if start.search(fold(text))
    }


def from_matches_sql(kind: Kind) -> str:
    index = TABLES_BY_KIND[kind].index
    return f"""FROM {index.name} CROSS JOIN {index.table} q ON q.id = {index.name}.rowid
        WHERE {index.name} MATCH :match AND {_VISIBLE}"""
