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
from ghostpaw_questlog.tools._rows import ProjectLabels, obstacle_fields
from ghostpaw_questlog.tools._tool import Tool

_OPTIONS = 10
_MAY_WAIT = ("progress.incomplete", "attention.available.future")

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
    identifying = mode == "identify_one"
    hits = read.search_questlog(
        db,
        query,
        kinds=kinds,
        include_deleted=include_deleted,
        scope=scope,
        limit=_OPTIONS if identifying else limit,
        offset=cursor,
        partial=True,
        now=now,
    )
    found = f'{format_count(hits.total, "match", "matches")} for "{clip(query, 60)}".'
    row = partial(_row, db, now, ProjectLabels(db, scope))
    if is_partial := any(hit.missing_words for hit in hits):
        found = (
            f'No record has all the words of "{clip(query, 60)}"; {hits.total:,} with most of them.'
        )
    if identifying and (hits.total > 1 or is_partial):
        raise ClarificationError(
            f"{found} Which one is meant?",
            reason="ambiguous_target",
            missing=["target"],
            options=hits.map(row),
        )
    if is_partial or not hits.total:
        PROJECTS.tell_of_emptiness(db, scope)
    warnings = [warning("partial_match", "Each of these lacks its missingWords.")] * is_partial
    return list_reply(found, hits, row, warnings=warnings)


def _row(db: Connection, now: datetime, labels: ProjectLabels, hit: SearchHit) -> Json:
    waits = hit.kind == "quest" and hit.marker_id in _MAY_WAIT
    only_the_title = _unmarked(hit.snippet) == _unmarked(hit.title)
    return {
        "kind": hit.kind,
        "id": hit.id,
        "title": hit.title,
        "state": hit.state,
        "markerId": hit.marker_id,
        "snippet": None if only_the_title else hit.snippet,
        "deleted": hit.deleted or None,
        "missingWords": [clip(word, 60) for word in hit.missing_words[:_OPTIONS]] or None,
        "project": labels.label(hit.scope),
        **(
            obstacle_fields(read.get_quest_detail(db, hit.id, include_deleted=True, now=now))
            if waits
            else {}
        ),
    }


def _unmarked(text: str) -> str:
    return text.replace("[", "").replace("]", "")
