"""The tool `search_codex`."""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import read
from ghostpaw_codex._beliefs.metrics import Source
from ghostpaw_codex._beliefs.records import Category
from ghostpaw_codex._database import PROJECTS
from ghostpaw_codex._recall.query import RecalledBelief
from ghostpaw_codex.tools._rows import RIVALS_SHOWN, compact
from ghostpaw_core import clock
from ghostpaw_core.text import counted
from ghostpaw_core.tools import (
    Between,
    Cursor,
    Envelope,
    Limit,
    Scope,
    Sentence,
    Tool,
    When,
    listing,
)
from ghostpaw_core.tools.envelope import Json

tool = Tool(
    "search_codex",
    description="Find the beliefs that answer a question, by meaning and by words, best first. "
    "conflictsWith marks one that another belief may contradict.",
    when_to_use="Use before acting on what may be known, and before remembering.",
    when_not_to_use="To list without a question, use review_codex.",
    side_effects="none",
    embeds=True,
)


@tool.action()
def search(
    db: sqlite3.Connection,
    now: datetime,
    *,
    query: Annotated[Sentence, "A question or plain words"],
    limit: Annotated[Limit, "Default 10"] = 10,
    min_score: Annotated[float, Between(0, 1)] = 0,
    category: Category | None = None,
    source: Source | None = None,
    as_of: Annotated[When | None, "Search what was believed at this ISO time"] = None,
    include_history: Annotated[bool, "Also superseded and forgotten beliefs"] = False,
    explain: Annotated[bool, "Show the parts of each score"] = False,
    scope: Scope | None = None,
    cursor: Cursor = 0,
) -> Envelope:
    found = read.recall(
        db,
        query,
        limit=limit,
        offset=cursor,
        min_score=min_score,
        category=category,
        source=source,
        as_of=clock.end_of(as_of) if as_of else None,
        include_history=include_history,
        scope=scope,
        now=now,
    )
    summary = f"Found {counted(found.total, 'belief')}." if found.total else "No belief matches."
    if not found.total:
        PROJECTS.tell_of_emptiness(db, scope)
    return listing(summary, found, lambda belief: _row(belief, explain))


def _row(belief: RecalledBelief, explain: bool) -> Json:
    return compact(belief) | {
        "score": round(belief.score, 2),
        "via": belief.via,
        "conflictsWith": belief.conflicts_with[:RIVALS_SHOWN] or None,
        "explain": _explained(belief) if explain else None,
    }


def _explained(belief: RecalledBelief) -> Json:
    parts = {
        "relevance": belief.relevance,
        "coverage": belief.coverage,
        "similarity": belief.similarity,
        "recallWeight": belief.recall_weight,
    }
    return {name: round(value, 3) for name, value in parts.items()}
