"""The page of each kind of record. A hidden record has its page too, where it can be restored."""

from typing import Any

from ghostpaw_core import clock
from ghostpaw_core.records.paging import page_of
from ghostpaw_core.tools import to_json
from ghostpaw_core.web import Visit
from ghostpaw_questlog import read
from ghostpaw_questlog._entities.shared.selection import Filters
from ghostpaw_questlog._web.site import site


@site.page("/quests/new", "new_quest.html")
def new_quest(visit: Visit) -> dict[str, Any]:
    questline_id = visit.number("questline")
    line = read.get_questline_detail(visit.db, questline_id, limit=0) if questline_id else None
    return {"questline_id": questline_id, "line": line}


@site.page("/quests/{quest_id:int}", "quest.html")
def quest(visit: Visit, quest_id: int) -> dict[str, Any]:
    found = read.get_quest_detail(visit.db, quest_id, include_deleted=True, now=visit.now)
    return {"quest": found, "notes": page_of(found.notes[::-1], **visit.window())}


@site.page("/questlines/{questline_id:int}", "questline.html")
def questline(visit: Visit, questline_id: int) -> dict[str, Any]:
    db, now = visit.db, visit.now
    within = Filters(questline_id=questline_id, scope="all", now=now)
    return {
        "line": read.get_questline_detail(db, questline_id, limit=0, include_deleted=True, now=now),
        "active": read.list_active_quests(db, **within, **visit.window()),
        "resolved": read.list_resolved_quests(db, **within, **visit.window("past")),
    }


@site.page("/repeatables/{repeatable_id:int}", "repeatable.html")
def repeatable(visit: Visit, repeatable_id: int) -> dict[str, Any]:
    found = read.get_repeatable_quest_detail(
        visit.db, repeatable_id, include_deleted=True, now=visit.now
    )
    due = {one.occurrence_at for one in found.due}
    return {
        "repeatable": found,
        "due": page_of(found.due, **visit.window()),
        "coming": [at for at in found.next_occurrences if at not in due],
        "first_time": found.anchor_at.astimezone(
            clock.zone(None if found.all_day else found.timezone)
        ),
        "rewards": [to_json(reward) for reward in found.rewards],
    }


@site.page("/rumors/{rumor_id:int}", "rumor.html")
def rumor(visit: Visit, rumor_id: int) -> dict[str, Any]:
    found = read.get_rumor_detail(visit.db, rumor_id, include_deleted=True, now=visit.now)
    return {"rumor": found, "quests": page_of(found.outputs.quests, **visit.window())}
