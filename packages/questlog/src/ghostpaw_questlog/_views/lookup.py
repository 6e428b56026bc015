"""Searching beyond exact matches: by an id, by the starts of words, or by most of the words."""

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

# Such as "#12".
_QUEST_ID = re.compile(r"#([0-9]{1,15})")
# Such as "5f3a9c1e" or "5f3a9c1e-77b2": Taskwarrior shows the first eight digits of a UUID.
_UUID_START = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){0,3}")
# "." is the character after "-", so the range holds the ids that go on with a hyphen.
_HAS_EXTERNAL_ID = """external_id IN (:query, :lowercase)
    OR external_id BETWEEN :uuid_start || '-' AND :uuid_start || '.'"""
_MAX_KEYWORDS = 24
# The stemmer leaves this much of a word's start alone.
_UNSTEMMED_LETTERS = 3


def find_by_id(
    db: sqlite3.Connection, query: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> list[RecordKey]:
    """The quest `#12`, the record with this key, or those with this id where they came from."""
    if " " in query:
        return []
    if uids.is_key(query):
        key_match = uids.find_by_key(db, query)
        if key_match:
            matched_kind, record_id = key_match
            return [(kind, record_id) for kind in kinds if kind == matched_kind]

    lowercase = query.lower()
    id_params = {**params, "query": query, "lowercase": lowercase, "id": None, "uuid_start": None}
    id_match = _QUEST_ID.fullmatch(query)
    if id_match:
        id_params["id"] = int(id_match[1])
    if _UUID_START.fullmatch(lowercase):
        id_params["uuid_start"] = lowercase

    keys: list[RecordKey] = []
    for kind in kinds:
        if kind == "rumor":
            # Rumors have no external id.
            continue
        condition = _HAS_EXTERNAL_ID
        if kind == "quest":
            condition += " OR id = :id"
        sql = f"""SELECT id FROM {TABLES_BY_KIND[kind].name} q
            WHERE {_VISIBLE} AND ({condition}) ORDER BY id"""
        keys.extend((kind, record_id) for record_id in storage.fetch_column(db, sql, id_params))
    return keys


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
    keywords = _split_keywords(query)
    exact_matches: list[set[RecordKey]] = []
    matches: dict[str, set[RecordKey]] = {}
    for keyword in keywords[:_MAX_KEYWORDS]:
        keys = _find_by_whole_word(db, keyword, kinds, params)
        exact_matches.append(keys)
        if word_starts:
            keys = keys | _find_by_word_start(db, keyword, kinds, params)
        matches[keyword] = keys

    keyword_counts = Counter(chain.from_iterable(matches.values()))
    highest_count = max(keyword_counts.values(), default=0)
    best_keys = {key for key, count in keyword_counts.items() if count == highest_count}
    if word_starts and exact_matches:
        best_keys -= set.intersection(*exact_matches)

    def rarest_then_newest(key: RecordKey) -> tuple[float, int, str]:
        kind, record_id = key
        rarity = sum(1 / len(keys) for keys in matches.values() if key in keys)
        return -rarity, -record_id, kind

    return {
        key: tuple(keyword for keyword in keywords if key not in matches.get(keyword, ()))
        for key in sorted(best_keys, key=rarest_then_newest)
    }


def _split_keywords(query: str) -> list[str]:
    """The query's distinct parts between spaces, without stop words unless it has only those."""
    parts = [part for part in dict.fromkeys(query.split()) if words(part)]
    keywords = [part for part in parts if not STOP_WORDS.issuperset(words(part))]
    return keywords or parts


def text_sql(kind: Kind) -> str:
    """SQL for all the indexed text of the record `q`, as one string."""
    columns = TABLES_BY_KIND[kind].index.columns
    return " || ' ' || ".join(f"coalesce(q.{column}, '')" for column in columns)


def _find_by_whole_word(
    db: sqlite3.Connection, keyword: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> set[RecordKey]:
    match_params = {**params, "match": storage.match_all(keyword)}
    return {
        (kind, record_id)
        for kind in kinds
        for record_id in storage.fetch_column(
            db, f"SELECT q.id {from_matches_sql(kind)}", match_params
        )
    }


def _find_by_word_start(
    db: sqlite3.Connection, keyword: str, kinds: Sequence[Kind], params: Mapping[str, Any]
) -> set[RecordKey]:
    """The index has only stems, so it finds the candidates, and their text decides."""
    prefix = words(keyword)[0][:_UNSTEMMED_LETTERS]
    match_params = {**params, "match": f'"{prefix}"*'}
    word_start = re.compile(rf"(?<!\w){re.escape(fold(keyword))}")
    keys: set[RecordKey] = set()
    for kind in kinds:
        sql = f"SELECT q.id, {text_sql(kind)} {from_matches_sql(kind)}"
        for record_id, text in storage.fetch_rows(db, sql, match_params):
            if word_start.search(fold(text)):
                keys.add((kind, record_id))
    return keys


def from_matches_sql(kind: Kind) -> str:
    """FROM and WHERE for the visible records `q` that the index finds for `:match`."""
    index = TABLES_BY_KIND[kind].index
    return f"""FROM {index.name} CROSS JOIN {index.table} q ON q.id = {index.name}.rowid
        WHERE {index.name} MATCH :match AND {_VISIBLE}"""
