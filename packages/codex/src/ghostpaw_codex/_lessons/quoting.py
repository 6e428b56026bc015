"""The lessons that quote some turns."""

from collections.abc import Sequence
from typing import NamedTuple

from ghostpaw_codex._history.file import History
from ghostpaw_codex._lessons.entries import load_entries
from ghostpaw_codex._lessons.kinds import KINDS
from ghostpaw_core.storage import fetch_column, json_list


class QuotingLesson(NamedTuple):
    id: int
    text: str
    quotes: int


def list_quoting_lessons(
    history: History, turn_ids: Sequence[int], place_ids: Sequence[int] | None
) -> list[QuotingLesson]:
    """Those of these places, each with the number of its quotes that are from the turns."""
    sql = """WITH turns AS (SELECT value FROM json_each(?))
        SELECT lesson_id FROM history_proposals WHERE turn_id IN turns
        UNION SELECT lesson_id FROM history_retries
            JOIN history_commands run ON run.id IN (command_id, retry_id) WHERE turn_id IN turns"""
    row_ids = set(fetch_column(history.db, sql, (json_list(turn_ids),)))
    lessons = []
    for entry in load_entries(history, place_ids):
        if row_ids.isdisjoint(entry.ids):
            continue
        evidence = KINDS[entry.kind](history, entry)
        if evidence is None:
            continue
        if quotes := sum(quote.turn_id in turn_ids for quote in evidence.quotes):
            lessons.append(QuotingLesson(entry.ids[0], evidence.text, quotes))
    return lessons
