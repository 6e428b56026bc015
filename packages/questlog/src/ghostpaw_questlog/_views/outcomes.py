"""The finished quests whose outcome may answer a question."""

import sqlite3
from collections import Counter

from ghostpaw_core import storage
from ghostpaw_core.product.findings import PossibleAnswer
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.storage.fulltext import match_each
from ghostpaw_questlog._views.lookup import from_matches_sql

_MOST_WORDS = 24
_MOST_QUESTS = 6
# A bare "Done." or "Fixed it." answers nothing.
_LEAST_OUTCOME_BYTES = 12
_MATCHES_SQL = f"""SELECT q.id {from_matches_sql("quest")}
    AND q.resolved_at NOT NULL AND length(CAST(q.outcome AS BLOB)) >= {_LEAST_OUTCOME_BYTES}"""


def find_outcomes(db: sqlite3.Connection, question: str, scope: str | None) -> list[PossibleAnswer]:
    """Those with the most of its words in their title and outcome, then with the rarest."""
    params = {"hidden": False, "scope": scopes.resolve_for_reading(db, scope)}
    clauses = match_each(question)[:_MOST_WORDS]
    word_counts: Counter[int] = Counter()
    rarities: dict[int, float] = {}
    for clause in clauses:
        match = f"{{title outcome terms}}: ({clause})"
        ids = storage.fetch_column(db, _MATCHES_SQL, params | {"match": match})
        word_counts.update(ids)
        for quest_id in ids:
            rarities[quest_id] = rarities.get(quest_id, 0) + 1 / len(ids)

    def rank(quest_id: int) -> tuple[int, float, int]:
        return word_counts[quest_id], rarities[quest_id], quest_id

    best_ids = sorted(word_counts, key=rank, reverse=True)[:_MOST_QUESTS]
    sql = f"SELECT id, state, title, outcome FROM questlog_quests WHERE id {storage.in_json_list()}"
    rows = storage.fetch_rows(db, sql, (storage.json_list(best_ids),))
    return [
        PossibleAnswer(
            label=f"The outcome of quest {quest_id} ({state})",
            title=title,
            text=outcome,
            word_share=word_counts[quest_id] / len(clauses),
            tool="inspect_questlog_item",
            arguments={"target": {"kind": "quest", "id": quest_id}},
        )
        for quest_id, state, title, outcome in sorted(rows, key=lambda row: best_ids.index(row[0]))
    ]
