"""How the pages share quests, questlines, duties and rumors."""

import sqlite3
from typing import cast

from ghostpaw_core.caller import Caller
from ghostpaw_core.web.sharing.terms import Holding, RecordKind, RecordName, SharingTerms, ToolCall
from ghostpaw_core.web.sharing_page import add_sharing_page
from ghostpaw_questlog._changes.belongings import quests_among, with_belongings
from ghostpaw_questlog._changes.sharing import find_private_sources
from ghostpaw_questlog._database.exchange import SYNC
from ghostpaw_questlog._entities.claims.presence import identify_claim
from ghostpaw_questlog._entities.claims.stepping_in import is_held_by_another
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.shared.privacy import INHERITED
from ghostpaw_questlog._entities.shared.record_table import TABLES_BY_KIND, Kind, RecordTable
from ghostpaw_questlog._web.site import site


def _make_privacy_call(record: RecordName, action: str) -> ToolCall:
    return ToolCall("organize_work", {"action": action, "target": record._asdict()})


def _make_move_call(record: RecordName, scope: str) -> ToolCall:
    move = {"action": "move_to_project", "target": record._asdict(), "toScope": scope}
    return ToolCall("organize_work", move)


def _find_privacy_sources(db: sqlite3.Connection, record: RecordName) -> list[RecordName]:
    table, row = _fetch_record(db, record)
    if row["private"] != INHERITED:
        return []
    sources = find_private_sources(db, table, row)
    return sorted(RecordName(source.kind, source_id) for source, source_id in sources)


def _describe_holders(db: sqlite3.Connection, record: RecordName) -> list[Holding]:
    person = worker_for(Caller.PERSON)
    return [
        Holding(
            f"{quest['assignee'] or 'Someone'} is working on quest #{quest['id']}.",
            identify_claim(db, quest["id"]),
        )
        for quest in quests_among(with_belongings(db, *_fetch_record(db, record)))
        if is_held_by_another(db, quest, person)
    ]


def _fetch_record(db: sqlite3.Connection, record: RecordName) -> tuple[RecordTable, sqlite3.Row]:
    table = TABLES_BY_KIND[cast(Kind, record.kind)]
    return table, table.fetch(db, record.id, hidden=True)


_TERMS = SharingTerms(
    transfer=SYNC.transfer,
    kinds={
        "quest": RecordKind("quest", "/quests", "title"),
        "questline": RecordKind("questline", "/questlines", "title"),
        "repeatable_quest": RecordKind("duty", "/repeatables", "title"),
        "rumor": RecordKind("rumor", "/rumors", "title"),
    },
    make_privacy_call=_make_privacy_call,
    make_move_call=_make_move_call,
    after_leaving="Their copy is hidden at their next sync, but they can read and restore it.",
    find_privacy_sources=_find_privacy_sources,
    describe_holders=_describe_holders,
    labels={
        "quest_tag": "tag",
        "repeatable_tag": "tag",
        "repeatable_reward": "reward",
        "from_quest_id": "waits for",
        "spawned_by_quest_id": "follows",
        "spawned_from_repeatable_id": "occurrence of",
        "deleted_at": "hidden at",
        "rrule": "rule",
    },
    bookkeeping_columns={
        *("starts_zone", "due_zone", "not_before_zone"),
        *("scheduled_start_zone", "scheduled_end_zone"),
        *("missed_occurrences", "spawned_until"),
    },
    flag_columns={"all_day", "after_completion"},
)
add_sharing_page(site, _TERMS)
