"""What came of earlier quests that were like this one."""

import sqlite3
from collections import Counter
from datetime import datetime
from itertools import chain

from ghostpaw_core import limits, storage
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.text.words import STOP_WORDS, character_pairs, is_unspaced, words
from ghostpaw_questlog._entities.quests.quest import Quest
from ghostpaw_questlog._entities.quests.quest_reads import load_quests
from ghostpaw_questlog._entities.shared.record_table import QUESTS
from ghostpaw_questlog._entities.shared.times import now_ms

_MOST_WORDS = 12
# A word in more titles than this says nothing about what a quest is about.
_COMMON = 200
# Titles are alike if they share two words, and this much of the shorter one.
_SHARE = 0.4

_WITH_WORD = f"""SELECT rowid FROM questlog_quests_fts WHERE questlog_quests_fts MATCH ?
    ORDER BY rowid DESC LIMIT {_COMMON + 1}"""
_RESOLVED = f"""SELECT id, title FROM questlog_quests
    WHERE id {storage.among(":ids")} AND resolved_at IS NOT NULL AND deleted_at IS NULL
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
        ids = storage.column(db, _LAST_OF_REPEATABLE, (row["spawned_from_repeatable_id"], quest_id))
        return load_quests(db, (ids or _alike(db, row))[:limit], now_ms(now))


def _alike(db: sqlite3.Connection, quest: sqlite3.Row) -> list[int]:
    own = _telling_words(quest["title"])[:_MOST_WORDS]
    shared = Counter[int]()
    for word in own:
        found = storage.column(db, _WITH_WORD, (f"{{title terms}} : ({storage.match_any(word)})",))
        shared.update(found if len(found) <= _COMMON else ())
    wanted = (one for one, count in shared.items() if count >= min(2, len(own)))
    params = {"ids": storage.json_list(wanted), "scope": quest["scope"] or scopes.GLOBAL}
    alike = [
        other
        for other, title in storage.rows(db, _RESOLVED, params)
        if other != quest["id"]
        and shared[other] >= _SHARE * min(len(own), len(_telling_words(title)))
    ]
    return sorted(alike, key=shared.__getitem__, reverse=True)


def _telling_words(title: str) -> list[str]:
    pieces = (character_pairs(word) if is_unspaced(word) else [word] for word in words(title))
    return [word for word in dict.fromkeys(chain.from_iterable(pieces)) if word not in STOP_WORDS]
