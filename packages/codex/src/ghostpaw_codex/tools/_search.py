"""The tool `search_codex`."""

import sqlite3
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import read
from ghostpaw_codex._database import PROJECTS
from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._views.recall.search import RecalledBelief
from ghostpaw_codex.tools._rows import (
    MENTION_CHARS,
    RIVALS_SHOWN,
    branch_fields,
    date_and_project_fields,
    list_row,
)
from ghostpaw_codex.tools._turn_replies import count_promising_turns, search_turns
from ghostpaw_core import clock
from ghostpaw_core.caller import Caller
from ghostpaw_core.records.paging import Page
from ghostpaw_core.storage import uids
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import (
    Between,
    Cursor,
    Envelope,
    Limit,
    Scope,
    Sentence,
    Tool,
    When,
    list_reply,
    suggest,
)
from ghostpaw_core.tools.envelope import Json

# With fewer beliefs than this, the reply says whether history has something.
_FEW_BELIEFS = 3

Query = Annotated[Sentence, "A question or plain words"]
PageSize = Annotated[Limit, "Default 10"]
Since = Annotated[When | None, "Remembered or said on or after this ISO day"]
Until = Annotated[When | None, "On or before it"]

tool = Tool(
    "search_codex",
    description="Find beliefs by meaning and words, best first. conflictsWith marks a possible "
    "contradiction. data.maybe has the next nearest. Within history: past conversations' turns.",
    when_to_use="Use before acting on what may be known, and before remembering.",
    when_not_to_use="To list, use review_codex.",
    side_effects="none",
    selector="within",
    default="beliefs",
    embeds=True,
)


@tool.action("beliefs")
def search(
    db: sqlite3.Connection,
    now: datetime,
    *,
    query: Query,
    limit: PageSize = 10,
    min_score: Annotated[float, Between(0, 1)] = 0,
    category: Category | None = None,
    source: Source | None = None,
    since: Since = None,
    until: Until = None,
    as_of: Annotated[When | None, "What was believed at this ISO time"] = None,
    include_history: Annotated[bool, "Also superseded and forgotten ones"] = False,
    explain: Annotated[bool, "Show each score's parts"] = False,
    scope: Scope | None = None,
    cursor: Cursor = 0,
) -> Envelope:
    if uids.is_key(query):
        record = uids.find_by_key(db, query)
        if record:
            kind, record_id = record
            return _reply_to_key(db, kind, record_id, now)
    matches = read.recall(
        db,
        query,
        limit=limit,
        offset=cursor,
        min_score=min_score,
        category=category,
        source=source,
        as_of=clock.end_of(as_of) if as_of else None,
        include_history=include_history,
        since=since,
        until=until,
        scope=scope,
        now=now,
    )
    steps = []
    if matches.total:
        summary = f"Found {format_count(matches.total, 'belief')}."
    else:
        summary = "No belief matches."
        PROJECTS.warn_if_empty(db, scope)
        if since or until:
            # "What did we decide last week" names no subject to match.
            listing = {"view": "beliefs", "since": since, "until": until, "scope": scope}
            steps.append(suggest("review_codex", "For all that was remembered then.", listing))
    origin_fields = date_and_project_fields(db, scope)
    maybe = [_maybe_row(belief) | origin_fields(belief) for belief in matches.maybe]
    if maybe:
        summary += f" {len(maybe)} more may be near."
    if matches.total < _FEW_BELIEFS and not (cursor or as_of):
        turns = count_promising_turns(db, now, query, (since, until), scope)
        if turns:
            summary += f" History has {format_count(turns, 'turn')} with such words."
            search_input = {"query": query, "since": since, "until": until, "scope": scope}
            search_input["within"] = "history"
            steps.append(suggest("search_codex", "For past conversations.", search_input))
    return list_reply(
        summary,
        matches,
        lambda belief: _match_row(belief, explain) | origin_fields(belief),
        extra={"maybe": maybe or None},
        next=steps,
    )


@tool.action("history")
def search_history(
    db: sqlite3.Connection,
    now: datetime,
    *,
    caller: Caller,
    query: Query,
    limit: PageSize = 10,
    since: Since = None,
    until: Until = None,
    scope: Scope | None = None,
    cursor: Cursor = 0,
) -> Envelope:
    return search_turns(db, now, caller, query, (since, until), scope, limit, cursor)


def _reply_to_key(db: sqlite3.Connection, kind: str, record_id: int, now: datetime) -> Envelope:
    beliefs = []
    if kind == "belief":
        beliefs.append(read.get_belief_detail(db, record_id, now=now))
    summary = f"Found {format_count(len(beliefs), 'belief')} by its key."
    return list_reply(summary, Page(beliefs), list_row)


def _match_row(belief: RecalledBelief, explain: bool) -> Json:
    row = list_row(belief) | _cautions(belief) | {"score": round(belief.score, 2)}
    if explain:
        row["explain"] = _score_parts(belief)
    return row


def _maybe_row(belief: RecalledBelief) -> Json:
    """Nobody asked for this belief, so a secret in it is masked."""
    row = {"id": belief.id, "claim": clip(mask_secrets(belief.current_claim), MENTION_CHARS)}
    return row | {"source": belief.source} | _cautions(belief)


def _cautions(belief: RecalledBelief) -> Json:
    cautions = {
        "status": None if belief.is_active else belief.status,
        **branch_fields(belief),
        "leftItsFile": belief.has_left_file or None,
        "via": belief.via,
        "conflictsWith": belief.conflicts_with[:RIVALS_SHOWN] or None,
        "flags": ["source_changed"] if belief.changed_files else None,
        "changedFiles": belief.changed_files or None,
    }
    if version := belief.branch_version:
        claim = clip(mask_secrets(version.claim), MENTION_CHARS)
        other = {"id": version.id, "branch": version.from_branch, "claim": claim}
        cautions |= dict.fromkeys(("status", "supersededBy", "onlyReplacedOnBranch"))
        cautions["onAnotherBranch"] = other
    return cautions


def _score_parts(belief: RecalledBelief) -> Json:
    parts = {
        "relevance": belief.relevance,
        "coverage": belief.coverage,
        "similarity": belief.similarity,
        "recallWeight": belief.recall_weight,
    }
    return {name: round(value, 3) for name, value in parts.items()}
