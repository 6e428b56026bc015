"""What the guards did in the last seven days, for the Home of all products."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ghostpaw_codex import read
from ghostpaw_codex._history.guard_failures import GuardFailures
from ghostpaw_codex._web.site import site
from ghostpaw_core.web import Visit

_WEEK = timedelta(days=7)
_MOST_GUARDS = 6


class GuardInWeek(NamedTuple):
    failures: GuardFailures
    stops: list[datetime]


@site.panel("stopped", "guard_week.html")
def guard_week(visit: Visit) -> dict[str, Any]:
    """Those with the most stops in the week come first, and then the newest."""
    guards = []
    for failures in read.list_guard_failures(visit.db, now=visit.now):
        stops = [at for at in failures.stops if at > visit.now - _WEEK]
        guards.append(GuardInWeek(failures, stops))
    guards.sort(key=lambda guard: (len(guard.stops), guard.failures.set_at), reverse=True)
    return {
        "week_guards": guards[:_MOST_GUARDS],
        "week_guard_count": len(guards),
    }
