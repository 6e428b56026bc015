"""The tool `review_souls`: lists of souls, and of one soul's versions."""

import sqlite3
from datetime import datetime

from ghostpaw_core.messages import Message, join
from ghostpaw_core.records.paging import Page, page_of
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import PAGE_SIZE, Cursor, Envelope, Limit, Tool, list_reply
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read, write
from ghostpaw_souls._entities.souls.soul_record import Soul, short_name
from ghostpaw_souls._entities.terms import count_shards
from ghostpaw_souls._entities.themes.readiness import Readiness
from ghostpaw_souls._entities.versions.version import Version
from ghostpaw_souls.tools._shared import SoulId, excerpt, suggest_reading_evidence

_DESCRIPTION_CHARS = 100
_REASON_CHARS = 240

review_souls = Tool(
    "review_souls",
    description=(
        "List the active souls, the ready ones, the dormant ones, or one soul's versions. "
        "maintenance fades spent shards, then lists the ready souls."
    ),
    when_to_use="Use it to find a soul, or the version at which it changed.",
    when_not_to_use="For one soul in depth use inspect_souls_item.",
    side_effects="writes",
    selector="view",
    default="list",
    embeds=True,
)


@review_souls.action("list")
def list_active(
    db: sqlite3.Connection, now: datetime, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0
) -> Envelope:
    def row(soul: Soul) -> Json:
        readiness = read.crystallization_readiness(db, soul.id, now=now)
        return _soul_row(db, soul) | {
            "pendingShards": readiness.pending_shards,
            "crystallizationReady": readiness.ready,
        }

    souls = read.list_souls(db, limit=limit, offset=cursor)
    return list_reply(f"{format_count(souls.total, 'active soul')}.", souls, row)


@review_souls.action("readiness")
def list_ready(
    db: sqlite3.Connection, now: datetime, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0
) -> Envelope:
    ready_souls = read.crystallization_readiness(db, now=now)
    return _ready_souls_reply(page_of(ready_souls, limit, cursor), preface="", extra={})


@review_souls.action("maintenance")
def run_maintenance(
    db: sqlite3.Connection, now: datetime, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0
) -> Envelope:
    maintenance = write.run_maintenance(db, now=now)
    faded_count = maintenance.faded_shards
    return _ready_souls_reply(
        page_of(maintenance.ready_souls, limit, cursor),
        preface=Message("faded_shards", "Faded {count}.", count=count_shards(faded_count)),
        extra={"fadedShards": faded_count},
    )


@review_souls.action("dormant")
def list_dormant(
    db: sqlite3.Connection, now: datetime, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0
) -> Envelope:
    souls = read.list_dormant_souls(db, limit=limit, offset=cursor)
    return list_reply(
        f"{format_count(souls.total, 'dormant soul')}.",
        souls,
        lambda soul: _soul_row(db, soul) | {"retiredAt": soul.retired_at},
    )


@review_souls.action("history", stores_text=False)
def list_history(
    db: sqlite3.Connection,
    now: datetime,
    *,
    soul_id: SoulId,
    limit: Limit = PAGE_SIZE,
    cursor: Cursor = 0,
) -> Envelope:
    soul = read.get_soul(db, soul_id)
    versions = read.list_versions(db, soul.id, newest_first=True, limit=limit, offset=cursor)
    summary = f"{short_name(soul)} has {format_count(versions.total, 'version')}, newest first."
    return list_reply(summary, versions, _version_row)


def _soul_row(db: sqlite3.Connection, soul: Soul) -> Json:
    return {
        "kind": "soul",
        "id": soul.id,
        "name": soul.name,
        "description": excerpt(soul.description, _DESCRIPTION_CHARS) or None,
        "level": soul.level,
        "activeTraits": read.count_active_traits(db, soul.id),
        "traitLimit": soul.trait_limit,
    }


def _ready_souls_reply(page: Page[Readiness], *, preface: str, extra: Json) -> Envelope:
    summary = join([preface, f"{format_count(page.total, 'soul')} ready to change."])
    next_steps = []
    if page:
        next_steps.append(suggest_reading_evidence(page[0].soul_id))
    return list_reply(summary, page, _readiness_row, extra=extra, next=next_steps)


def _readiness_row(readiness: Readiness) -> Json:
    return {
        "kind": "soul",
        "id": readiness.soul_id,
        "name": readiness.name,
        "pendingShards": readiness.pending_shards,
        "newShards": readiness.new_shards,
        "sources": readiness.sources,
    }


def _version_row(version: Version) -> Json:
    # Callers know a version only by its number within its soul, so that is its id here.
    return {
        "kind": "version",
        "id": version.number,
        "version": version.number,
        "level": version.level,
        "reason": excerpt(version.reason, _REASON_CHARS),
        "forced": version.forced or None,
        "at": version.created_at,
    }
