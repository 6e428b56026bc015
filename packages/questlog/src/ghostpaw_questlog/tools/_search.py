"""search_questlog."""

from datetime import datetime
from functools import partial
from sqlite3 import Connection
from typing import Annotated, Literal

from ghostpaw_core.errors import ClarificationError
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Cursor,
    Envelope,
    Limit,
    Scope,
    Sentence,
    list_reply,
    warning,
)
from ghostpaw_core.tools.envelope import Json
from ghostpaw_questlog import read
from ghostpaw_questlog._database import PROJECTS
from ghostpaw_questlog._entities.shared.record_table import Kind
from ghostpaw_questlog._views.search import SearchHit
from ghostpaw_questlog.tools._replies import QUOTE_CHARS
from ghostpaw_questlog.tools._rows import ProjectLabels, obstacle_fields
from ghostpaw_questlog.tools._tool import Tool

_OPTIONS_SHOWN = 10
_MISSING_WORDS_SHOWN = 10
# The markers of quests that may be blocked or deferred.
_OBSTACLE_MARKERS = ("progress.incomplete", "attention.available.future")

tool = Tool(
    "search_questlog",
    description="Find records by words in their text, outcome, notes or tags, or an imported id.",
    when_to_use="Use it to get an id, and before creating work that may exist.",
    when_not_to_use="For what is due or available, use review_questlog.",
    side_effects="none",
)


@tool.action()
def search(
    db: Connection,
    now: datetime,
    *,
    query: Sentence,
    kinds: list[Kind] | None = None,
    mode: Annotated[
        Literal["browse", "identify_one"], "identify_one asks back if several match"
    ] = "browse",
    include_deleted: bool = False,
    scope: Scope | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
) -> Envelope:
    wants_one = mode == "identify_one"
    if wants_one:
        limit = _OPTIONS_SHOWN
    hits = read.search_questlog(
        db,
        query,
        kinds=kinds,
        include_deleted=include_deleted,
        scope=scope,
        limit=limit,
        offset=cursor,
        partial=True,
        now=now,
    )
    quote = f'"{clip(query, QUOTE_CHARS)}"'
    is_partial = any(hit.missing_words for hit in hits)
    warnings = []
    if is_partial:
        summary = f"No record has all the words of {quote}; {hits.total:,} with most of them."
        warnings.append(warning("partial_match", "Each of these lacks its missingWords."))
    else:
        summary = f"{format_count(hits.total, 'match', 'matches')} for {quote}."
    to_row = partial(_hit_row, db, now, ProjectLabels(db, scope))
    if wants_one and (hits.total > 1 or is_partial):
        raise ClarificationError(
            f"{summary} Which one is meant?",
            reason="ambiguous_target",
            missing=["target"],
            options=hits.map(to_row),
        )
    if is_partial or not hits.total:
        PROJECTS.warn_if_empty(db, scope)
    return list_reply(summary, hits, to_row, warnings=warnings)


def _hit_row(db: Connection, now: datetime, labels: ProjectLabels, hit: SearchHit) -> Json:
    missing_words = [clip(word, QUOTE_CHARS) for word in hit.missing_words[:_MISSING_WORDS_SHOWN]]
    row: Json = {
        "kind": hit.kind,
        "id": hit.id,
        "title": hit.title,
        "state": hit.state,
        "markerId": hit.marker_id,
        "snippet": hit.snippet,
        "deleted": hit.deleted or None,
        "private": hit.private or None,
        "missingWords": missing_words or None,
        "project": labels.label(hit.scope),
    }
    if _strip_highlights(hit.snippet) == _strip_highlights(hit.title):
        row["snippet"] = None
    if hit.kind == "quest" and hit.marker_id in _OBSTACLE_MARKERS:
        quest = read.get_quest_detail(db, hit.id, include_deleted=True, now=now)
        row |= obstacle_fields(quest)
    return row


def _strip_highlights(text: str) -> str:
    return text.replace("[", "").replace("]", "")
