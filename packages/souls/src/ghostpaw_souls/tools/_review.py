"""review_souls"""

import sqlite3
from collections.abc import Sequence
from datetime import datetime

from ghostpaw_core.messages import Message, join
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import PAGE_SIZE, Cursor, Envelope, Limit, Tool, list_reply
from ghostpaw_core.tools.envelope import Json
from ghostpaw_souls import read, write
from ghostpaw_souls._entities.souls.soul_record import Soul, short_name
from ghostpaw_souls._entities.terms import (
    count_shards,
)
from ghostpaw_souls._entities.themes.readiness import Readiness
from ghostpaw_souls._entities.versions.version import Version
from ghostpaw_souls.tools._shared import SoulId, excerpt, suggest_reading_evidence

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
    return _ready_souls("", read.crystallization_readiness(db, now=now), limit, cursor, {})


@review_souls.action("maintenance")
def run_maintenance(
    db: sqlite3.Connection, now: datetime, *, limit: Limit = PAGE_SIZE, cursor: Cursor = 0
) -> Envelope:
    done = write.run_maintenance(db, now=now)
    faded = Message("faded_shards", "Faded {count}.", count=count_shards(done.faded_shards))
    return _ready_souls(faded, done.ready_souls, limit, cursor, {"fadedShards": done.faded_shards})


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


@review_souls.action("history")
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
        "description": excerpt(soul.description, 100) or None,
        "level": soul.level,
        "activeTraits": read.count_active_traits(db, soul.id),
        "traitLimit": soul.trait_limit,
    }


def _ready_souls(
    preface: str, ready: Sequence[Readiness], limit: int, cursor: int, extra: Json
) -> Envelope:
    page = page_of(ready, limit, cursor)
    return list_reply(
        join([preface, f"{format_count(page.total, 'soul')} ready to change."]),
        page,
        lambda each: {
            "kind": "soul",
            "id": each.soul_id,
            "name": each.name,
            "pendingShards": each.pending_shards,
            "newShards": each.new_shards,
            "sources": each.sources,
        },
        extra=extra,
        next=[suggest_reading_evidence(each.soul_id) for each in page[:1]],
    )


def _version_row(version: Version) -> Json:
    # Callers know a version only by its number within its soul, so that is its id here.
    return {
        "kind": "version",
        "id": version.number,
        "version": version.number,
        "level": version.level,
        "reason": excerpt(version.reason, 240),
        "forced": version.forced or None,
        "at": version.created_at,
    }
