"""Which quests a claimant may be given. The conditions on a quest `q` need `claimant_params`."""

from collections.abc import Mapping
from typing import Any

from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.settings import read_setting, variable_name
from ghostpaw_questlog._entities.claims.claim import LAST_SEEN
from ghostpaw_questlog._entities.shared import days
from ghostpaw_questlog._entities.shared.selection import Selection
from ghostpaw_questlog._entities.shared.times import whole_day_range

UNASSIGNED_OR_MINE = "(q.assignee IS NULL OR q.assignee = :claimant)"
NO_LATER_SLOT = f"coalesce({days.slot_sql('q.scheduled_start_at')} <= :tonight, TRUE)"
OF_PROJECT = "(NOT :project_only OR q.scope IS :project OR q.assignee = :claimant) IS TRUE"
# This one also needs `:idle_ms` and the claimant's `:process`.
HOLDER_IS_IDLE = f"""q.state = 'in_progress' AND {LAST_SEEN} <= :now - :idle_ms
    AND (q.claim_process = :process AND q.assignee IS :claimant) IS NOT TRUE"""


def claimant_params(selection: Selection, assignee: str | None) -> dict[str, Any]:
    setting = read_setting("claim").lower() or "project"
    setting = limits.choice(setting, variable_name("claim"), ("project", "all"))
    visible_scopes = selection.params["scope"]
    project = None
    if visible_scopes and visible_scopes != scopes.GLOBAL:
        # The scopes come one a line, and the caller's own project is the first.
        project = visible_scopes.strip().split("\n")[0]
    _, tonight = whole_day_range(selection.now)
    return {
        "claimant": assignee,
        "tonight": tonight,
        "project": project,
        "project_only": project is not None and setting == "project",
    }


def is_of_project(repeatable: Mapping[str, Any], params: Mapping[str, Any]) -> bool:
    """`OF_PROJECT`, for a repeatable's row."""
    if not params["project_only"] or repeatable["scope"] == params["project"]:
        return True
    return bool(params["claimant"]) and repeatable["assignee"] == params["claimant"]
