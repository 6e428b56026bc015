"""What came of earlier quests that were like this one."""

import sqlite3
from collections import Counter
from datetime import datetime

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text.words import STOP_WORDS, character_pairs, is_unspaced, words
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms

_MOST_WORDS = 12
# A word in more titles than this says nothing about what a quest is about.
_MOST_TITLES_WITH_WORD = 200
# Titles are alike if they share two words, and this much of the shorter one.
_SHARED_WORDS = 2
_SHARED_FRACTION = 0.4

_WITH_WORD = f"""SELECT rowid FROM questlog_quests_fts WHERE questlog_quests_fts MATCH ?
    ORDER BY rowid DESC LIMIT {_MOST_TITLES_WITH_WORD + 1}"""
_RESOLVED = f"""SELECT id, title FROM questlog_quests
    WHERE id {storage.in_json_list(":ids")} AND resolved_at IS NOT NULL AND deleted_at IS NULL
    AND {scopes.visible_sql()} ORDER BY resolved_at DESC"""
_LAST_OF_REPEATABLE = """SELECT id FROM questlog_quests
    WHERE spawned_from_repeatable_id = ? AND id != ? AND resolved_at IS NOT NULL
    AND deleted_at IS NULL ORDER BY spawned_for_at DESC LIMIT 1"""


def list_similar_quests(
    db: sqlite3.Connection, quest_id: int, *, limit: int = 3, now: datetime | None = None
) -> list[Quest]:
    """Resolved quests with a title like this one's, the most alike and then the latest first.

    They come from its own project, or are global. Of a repeatable's quests, only the last counts.

    Raises:
        NotFoundError: The quest doesn't exist, or is hidden.
    """
    limits.integer(limit, "limit")
    with storage.snapshot(db):
        row = QUESTS.fetch(db, quest_id)
        ids = storage.fetch_column(
            db, _LAST_OF_REPEATABLE, (row["spawned_from_repeatable_id"], quest_id)
        )
        if not ids:
            ids = _find_similar_ids(db, row)
        return load_quests(db, ids[:limit], now_ms(now))


def _find_similar_ids(db: sqlite3.Connection, quest: sqlite3.Row) -> list[int]:
    keywords = _extract_keywords(quest["title"])[:_MOST_WORDS]
    shared_counts = _count_shared_words(db, keywords)
    needed = min(_SHARED_WORDS, len(keywords))
    candidates = [quest_id for quest_id, count in shared_counts.items() if count >= needed]
    params = {"ids": storage.json_list(candidates), "scope": quest["scope"] or scopes.GLOBAL}
    similar_ids = []
    for quest_id, title in storage.fetch_rows(db, _RESOLVED, params):
        shorter_length = min(len(keywords), len(_extract_keywords(title)))
        if quest_id != quest["id"] and shared_counts[quest_id] >= _SHARED_FRACTION * shorter_length:
            similar_ids.append(quest_id)
    return sorted(similar_ids, key=lambda quest_id: shared_counts[quest_id], reverse=True)


def _count_shared_words(db: sqlite3.Connection, keywords: list[str]) -> Counter[int]:
    """How many of the keywords each quest's title has, by the quest's id."""
    counts = Counter[int]()
    for word in keywords:
        query = f"{{title terms}} : ({storage.match_any(word)})"
        ids = storage.fetch_column(db, _WITH_WORD, (query,))
        if len(ids) <= _MOST_TITLES_WITH_WORD:
            counts.update(ids)
    return counts


def _extract_keywords(title: str) -> list[str]:
    """A title's distinct words without stop words. Unspaced scripts give character pairs."""
    pieces: list[str] = []
    for word in words(title):
        if is_unspaced(word):
            pieces.extend(character_pairs(word))
        else:
            pieces.append(word)
    return [word for word in dict.fromkeys(pieces) if word not in STOP_WORDS]
