"""The page of each kind of record. A hidden record has its page too, where it can be restored."""

from datetime import datetime
from typing import Any

from ghostpaw_core import clock
from ghostpaw_core.caller import Caller
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.tools import PAGE_SIZE, to_json
from ghostpaw_core.web import Visit
from ghostpaw_questlog import read, write
from ghostpaw_questlog._changes.erased_rows import PART_TABLES
from ghostpaw_questlog._changes.erasure import ErasableKind, fetch_part, fetch_quests, title_of
from ghostpaw_questlog._entities.claims.presence import identify_claim
from ghostpaw_questlog._entities.claims.stepping_in import is_held_by_another
from ghostpaw_questlog._entities.claims.workers import worker_for
from ghostpaw_questlog._entities.repeatables.rrule import parse_rule
from ghostpaw_questlog._entities.rewards.quest_rewards import load_hidden_rewards
from ghostpaw_questlog._entities.shared.selection import Filters
from ghostpaw_questlog._web.site import site


@site.page("/quests/new", "new_quest.html")
def new_quest(visit: Visit) -> dict[str, Any]:
    questline_id = visit.number("questline")
    line = None
    if questline_id:
        line = read.get_questline_detail(visit.db, questline_id, limit=0)
    return {"questline_id": questline_id, "line": line}


@site.page("/quests/{quest_id:int}", "quest.html")
def quest(visit: Visit, quest_id: int) -> dict[str, Any]:
    detail = read.get_quest_detail(visit.db, quest_id, include_deleted=True, now=visit.now)
    return {
        "quest": detail,
        "notes": page_of(detail.notes[::-1], **visit.window()),
        "hidden_rewards": load_hidden_rewards(visit.db, quest_id),
    }


@site.page("/questlines/{questline_id:int}", "questline.html")
def questline(visit: Visit, questline_id: int) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    filters = Filters(questline_id=questline_id, scope="all", now=now)
    return {
        "line": read.get_questline_detail(db, questline_id, limit=0, include_deleted=True, now=now),
        "active": read.list_active_quests(db, **filters, **visit.window()),
        "resolved": read.list_resolved_quests(db, **filters, **visit.window("past")),
    }


@site.page("/repeatables/{repeatable_id:int}", "repeatable.html")
def repeatable(visit: Visit, repeatable_id: int) -> dict[str, Any]:
    detail = read.get_repeatable_quest_detail(
        visit.db, repeatable_id, include_deleted=True, now=visit.now
    )
    due_times = {occurrence.occurrence_at for occurrence in detail.due}
    # A whole day is shown in the user's zone, and a time of day in the repeatable's own.
    zone = clock.zone()
    if not detail.all_day:
        zone = clock.zone(detail.timezone)
    first_time = detail.anchor_at.astimezone(zone)
    rule_time = parse_rule(detail.rrule).only_time
    if rule_time:
        first_time = datetime.combine(first_time, rule_time, zone)
    return {
        "repeatable": detail,
        "due": page_of(detail.due, **visit.window()),
        "coming": [moment for moment in detail.next_occurrences if moment not in due_times],
        "first_time": first_time,
        "rewards": [to_json(reward) for reward in detail.rewards],
    }


@site.page("/rumors/{rumor_id:int}", "rumor.html")
def rumor(visit: Visit, rumor_id: int) -> dict[str, Any]:
    detail = read.get_rumor_detail(visit.db, rumor_id, include_deleted=True, now=visit.now)
    return {"rumor": detail, "quests": page_of(detail.outputs.quests, **visit.window())}


@site.page("/erase/{kind}/{record_id:int}", "erase.html")
def erase(visit: Visit, kind: ErasableKind, record_id: int) -> dict[str, Any]:
    db = visit.db
    include_quests = visit.param("extent") == "all"
    erasure = write.erase_record(db, kind, record_id, include_quests=include_quests, dry_run=True)
    if kind in PART_TABLES:
        back = f"/quests/{fetch_part(db, kind, record_id)['quest_id']}"
        afterwards = back
    else:
        back = f"/{kind.removesuffix('_quest')}s/{record_id}"
        afterwards = "/"
    titles = {record: title_of(db, *record) for record in erasure.records[:PAGE_SIZE]}
    target = {"kind": kind, "id": record_id}
    person = worker_for(Caller.PERSON)
    quests = fetch_quests(db, erasure.records)
    held = [row for row in quests if is_held_by_another(db, row, person)]
    erase_input = {"action": "erase", "target": target, "includeQuests": include_quests}
    return {
        "erasure": erasure,
        "held": held,
        "claims": [identify_claim(db, row["id"]) for row in held],
        "titles": titles,
        "erase_input": erase_input | {"force": bool(held)},
        "back": back,
        "afterwards": afterwards,
    }
