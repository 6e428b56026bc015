"""The pages about the whole memory: what needs a look, its integrity, and its log."""

from datetime import timedelta
from typing import Any

from ghostpaw_codex import read
from ghostpaw_codex._web.site import site
from ghostpaw_codex._web.weeding_actions import make_row_keys
from ghostpaw_core import clock
from ghostpaw_core.web import Visit

_DEFERRAL = timedelta(days=30)


@site.page("/review", "review.html")
def review(visit: Visit) -> dict[str, Any]:
    flagged = read.list_flags(visit.db, now=visit.now, **visit.window())
    return {
        "conflicts": read.list_conflicts(visit.db, now=visit.now, **visit.window("pairs")),
        "near_pairs": read.list_near_pairs(
            visit.db, compare_pending=False, now=visit.now, **visit.window("near")
        ),
        "uncompared": read.count_uncompared(visit.db),
        "in_a_month": clock.to_local(visit.now + _DEFERRAL).date(),
        "flagged": flagged,
        "row_keys": make_row_keys(visit.db, flagged),
        "apart_count": read.list_dismissed_pairs(visit.db, limit=1, now=visit.now).total,
    }


@site.page("/integrity", "integrity.html")
def integrity(visit: Visit) -> dict[str, Any]:
    return {
        "status": read.get_status(visit.db, now=visit.now),
        "trends": read.get_trends(visit.db, now=visit.now),
    }


@site.page("/log", "log.html")
def events(visit: Visit) -> dict[str, Any]:
    return {"events": read.list_log(visit.db, **visit.window())}


@site.page("/beliefs/{belief_id:int}/log", "log.html")
def belief_events(visit: Visit, belief_id: int) -> dict[str, Any]:
    belief = read.get_belief_detail(visit.db, belief_id, now=visit.now)
    return {"events": read.list_log(visit.db, belief_id=belief.id, **visit.window()), "of": belief}
