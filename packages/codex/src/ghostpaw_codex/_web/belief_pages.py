"""The pages that show, correct and erase a belief."""

from typing import Any

from ghostpaw_codex import read, write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._entities.beliefs.queries import latest_version_ids
from ghostpaw_codex._web.near_beliefs import NEAR_SHOWN
from ghostpaw_codex._web.site import site
from ghostpaw_codex._web.weeding_actions import make_row_keys
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import Visit
from ghostpaw_core.web.forms.posted import PostedFields
from ghostpaw_core.web.site import PAGE_SIZE

_LATEST_EVENTS = 6


@site.page("/beliefs/{belief_id:int}", "belief.html")
def belief_page(visit: Visit, belief_id: int) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    try:
        belief = read.get_belief_detail(db, belief_id, now=now)
    except NotFoundError:
        # A correction that was typed before the belief was erased gets its form back.
        if "claim" in visit.typed:
            return {"belief": None}
        raise
    return {
        "belief": belief,
        "row_key": make_row_keys(db, [belief])[belief.id],
        "current": _find_current_version(visit, belief),
        "apart": read.list_dismissed_pairs(
            db, belief_id=belief_id, now=now, **visit.window("apart")
        ),
        "lineage": read.get_belief_lineage(db, belief_id, now=now, **visit.window()),
        "near": read.list_belief_proximity(db, belief_id, limit=NEAR_SHOWN, now=now),
        "guards": read.list_guards(db, belief_id=belief_id, now=now),
        "events": read.list_log(db, belief_id=belief_id, limit=_LATEST_EVENTS),
    }


@site.page("/beliefs/{belief_id:int}/erase", "erase.html")
def erase(visit: Visit, belief_id: int) -> dict[str, Any]:
    include_successors = visit.param("extent") == "all"
    spare_forgotten = visit.param("forgotten") != "too"
    erasure = write.delete_belief(
        visit.db,
        belief_id,
        include_successors=include_successors,
        spare_forgotten=spare_forgotten,
        dry_run=True,
    )
    to_erase = read.list_belief_details(visit.db, erasure.belief_ids[-PAGE_SIZE:], now=visit.now)
    extent = {
        "beliefId": belief_id,
        "includeSuccessors": include_successors,
        "spareForgotten": spare_forgotten,
    }
    return {"belief_id": belief_id, "extent": extent, "erasure": erasure, "to_erase": to_erase}


def _find_current_version(visit: Visit, belief: Belief) -> Belief | None:
    """The version to correct, if there is one that the page's project sees."""
    if belief.is_active or belief.replaced_on_branch:
        return belief
    latest_id = latest_version_ids(visit.db, [belief.id])[belief.id]
    latest = read.get_belief_detail(visit.db, latest_id, now=visit.now)
    project = scopes.current_scope(visit.db)
    is_seen = project is None or latest.scope in (None, project)
    if latest.is_active and is_seen:
        return latest
    return None


@site.builder
def with_lists(typed: PostedFields) -> Json:
    """Cues, files and guards are typed one a line. An edit sends only those that were changed."""
    changed = typed.getlist("_changed")
    lists = {}
    for name in ("cues", "files", "before"):
        text = typed.get(f"_{name}", "")
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if changed:
            if f"_{name}" in changed:
                lists[name] = lines
        elif lines:
            lists[name] = lines
    return lists
