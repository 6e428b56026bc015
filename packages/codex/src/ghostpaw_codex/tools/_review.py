"""The tool `review_codex`."""

import sqlite3
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.belief import Category
from ghostpaw_codex._entities.beliefs.log import LogEntry
from ghostpaw_codex._entities.beliefs.metrics import Source
from ghostpaw_codex._entities.pairs.conflicts import Conflict
from ghostpaw_codex._entities.pairs.near_pairs import NearPair
from ghostpaw_codex._entities.pairs.settlement import is_own_pin_against_shared
from ghostpaw_codex._views.review.flags import FlaggedBelief
from ghostpaw_codex.tools._learning import give_digest
from ghostpaw_codex.tools._near_questions import both_hold_step, replacement_step
from ghostpaw_codex.tools._rows import (
    MENTION_CHARS,
    date_and_project_fields,
    format_differences,
    list_row,
    mention_row,
)
from ghostpaw_codex.tools._write_replies import settlement_steps
from ghostpaw_core.caller import Caller
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import (
    PAGE_SIZE,
    Cursor,
    Envelope,
    Id,
    Limit,
    Scope,
    Tool,
    When,
    list_reply,
    ref,
    success,
    warning,
)
from ghostpaw_core.tools.envelope import Json

tool = Tool(
    "review_codex",
    description="Survey the memory. flags: beliefs to check now. status: counts. log: events. "
    "trends: growth, churn, calibration. beliefs: newest first. conflicts: pairs to "
    "settle. pairs: very near ones to judge. lessons: what history suggests keeping. digest: "
    "unread turns to learn from.",
    when_to_use="Use for upkeep, or to list beliefs.",
    when_not_to_use="For a question, use search_codex.",
    side_effects="none",
    selector="view",
    default="flags",
)


@tool.action("flags")
def flags(
    db: sqlite3.Connection,
    now: datetime,
    *,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    page = read.list_flags(db, scope=scope, limit=limit, offset=cursor, now=now)
    summary = f"{format_count(page.total, 'belief')} flagged."
    origin_fields = date_and_project_fields(db, scope)
    return list_reply(summary, page, lambda belief: _flagged_row(belief) | origin_fields(belief))


@tool.action("status")
def status(db: sqlite3.Connection, now: datetime, *, scope: Scope | None = None) -> Envelope:
    health = read.get_status(db, scope=scope, now=now)
    summary = f"{format_count(health.active, 'active belief')}; integrity {health.integrity:.0%}."
    return success(summary, replace(health, integrity=round(health.integrity, 3)))


@tool.action("log")
def log(
    db: sqlite3.Connection,
    now: datetime,
    *,
    belief_id: Annotated[Id | None, "For log"] = None,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    page = read.list_log(db, belief_id=belief_id, scope=scope, limit=limit, offset=cursor)
    return list_reply(f"{format_count(page.total, 'event')}, newest first.", page, _event_row)


@tool.action("trends")
def trends(db: sqlite3.Connection, now: datetime, *, scope: Scope | None = None) -> Envelope:
    report = read.get_trends(db, scope=scope, now=now)
    revisions = tuple(
        replace(revision, claim=clip(revision.claim, MENTION_CHARS))
        for revision in report.repeated_revisions
    )
    rate = round(report.calibration.correction_rate, 3)
    calibration = replace(report.calibration, correction_rate=rate)
    summary = (
        f"{calibration.corrected:,} of {format_count(calibration.high_certainty, 'belief')} "
        "held with high certainty had to be corrected."
    )
    return success(summary, replace(report, repeated_revisions=revisions, calibration=calibration))


@tool.action("beliefs")
def beliefs(
    db: sqlite3.Connection,
    now: datetime,
    *,
    category: Annotated[Category | None, "For beliefs"] = None,
    source: Annotated[Source | None, "For beliefs"] = None,
    since: Annotated[When | None, "beliefs: remembered on or after this ISO day"] = None,
    until: Annotated[When | None, "For beliefs"] = None,
    include_history: Annotated[bool, "Also ended beliefs, or settled lessons"] = False,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    page = read.list_beliefs(
        db,
        category=category,
        source=source,
        include_history=include_history,
        since=since,
        until=until,
        scope=scope,
        limit=limit,
        offset=cursor,
        now=now,
    )
    origin_fields = date_and_project_fields(db, scope)
    return list_reply(
        f"{format_count(page.total, 'belief')}.",
        page,
        lambda belief: list_row(belief) | origin_fields(belief),
    )


@tool.action("conflicts")
def conflicts(
    db: sqlite3.Connection,
    now: datetime,
    *,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    page = read.list_conflicts(db, scope=scope, limit=limit, offset=cursor, now=now)
    steps = []
    if page:
        steps = settlement_steps("possible_conflict", page[0].older, page[0].newer)
    summary = f"{format_count(page.total, 'open conflict')}."
    return list_reply(summary, page, _pair_row, warnings=_pending_warnings(db), next=steps)


@tool.action("pairs")
def pairs(
    db: sqlite3.Connection,
    now: datetime,
    *,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    page = read.list_near_pairs(db, scope=scope, limit=limit, offset=cursor, now=now)
    steps = []
    if page:
        older, newer = page[0].older, page[0].newer
        # The newer one may be a teammate's, which mustn't overrule the user's own pin.
        if read.may_replace(newer, older) and not is_own_pin_against_shared(older, newer):
            steps.append(replacement_step(older, newer))
        steps.append(both_hold_step(newer.id, older.id))
    summary = f"{format_count(page.total, 'pair')} of very near beliefs to judge."
    origin_fields = date_and_project_fields(db, scope)

    def row(pair: NearPair) -> Json:
        other = mention_row(pair.older) | origin_fields(pair.older)
        return _pair_row(pair) | origin_fields(pair.newer) | {"other": other}

    return list_reply(summary, page, row, warnings=_pending_warnings(db), next=steps)


@tool.action("lessons")
def lessons(
    db: sqlite3.Connection,
    now: datetime,
    caller: Caller,
    *,
    include_history: bool = False,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
    scope: Scope | None = None,
) -> Envelope:
    from ghostpaw_codex._lessons.listing import list_lessons_for_agent
    from ghostpaw_codex.tools._lesson_replies import build_lessons_reply

    found = list_lessons_for_agent(db, None if include_history else "open", scope, caller, now)
    return build_lessons_reply(page_of(found, limit, cursor), scope)


@tool.action("digest")
def digest(
    db: sqlite3.Connection, now: datetime, caller: Caller, *, scope: Scope | None = None
) -> Envelope:
    return give_digest(db, now, caller, scope)


def _pending_warnings(db: sqlite3.Connection) -> list[Json]:
    uncompared = read.count_uncompared(db)
    if not uncompared:
        return []
    count = format_count(uncompared, "belief")
    message = f"Not compared yet: {count}. Each call of this view does more."
    return [warning("comparison_pending", message)]


def _flagged_row(belief: FlaggedBelief) -> Json:
    reasons = {"flags": belief.flags, "changedFiles": belief.changed_files or None}
    return list_row(belief) | reasons | {"priority": round(belief.priority, 3)}


def _event_row(entry: LogEntry) -> Json:
    return ref("event", entry.id) | {
        "type": entry.type,
        "at": entry.at,
        "beliefId": entry.belief_id,
        "otherId": entry.other_id,
        "claim": entry.claim and clip(entry.claim, MENTION_CHARS),
    }


def _pair_row(pair: Conflict | NearPair) -> Json:
    """The newer belief, and the older one as `other`."""
    other = {"other": mention_row(pair.older), "differs": format_differences(pair.diff)}
    return {"kind": "belief"} | mention_row(pair.newer) | other
