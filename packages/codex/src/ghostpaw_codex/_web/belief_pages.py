"""The pages that find, capture, show and erase beliefs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ghostpaw_codex import read, write
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._web.site import site
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.records.paging import Page
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web import Visit
from ghostpaw_core.web.form_input import PostedFields
from ghostpaw_core.web.site import PAGE_SIZE

_NEAR_SHOWN = 6
_LATEST_EVENTS = 6


@site.page("/", "beliefs.html")
def belief_list(visit: Visit) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    options: dict[str, Any] = {
        "category": visit.param("category"),
        "source": visit.param("source"),
        "include_history": visit.param("show") == "history",
        "now": now,
        **visit.window(),
    }
    beliefs: Page[Any]
    maybe: Sequence[Belief] = ()
    if query := visit.param("q"):
        beliefs = read.recall(db, query, **options)
        maybe = beliefs.maybe
    else:
        strongest = visit.param("show") == "strongest"
        beliefs = read.list_beliefs(db, order="strongest" if strongest else "newest", **options)
    details = read.list_belief_details(db, (belief.id for belief in (*beliefs, *maybe)), now=now)
    return {
        "beliefs": beliefs,
        "maybe": maybe,
        "details": {belief.id: belief for belief in details},
        "status": read.get_status(db, now=now),
        "conflicts": read.list_conflicts(db, compare_pending=False, limit=1, now=now),
    }


@site.page("/capture", "capture.html")
def capture(visit: Visit) -> dict[str, Any]:
    claim = visit.typed.get("claim", "").strip() if visit.typed else visit.param("claim")
    near = None
    # Saving says what is wrong with a claim that can't be compared.
    with suppress(InvalidInputError):
        near = read.list_claim_proximity(
            visit.db,
            claim or "",
            scope=visit.typed.get("scope") or None,
            limit=_NEAR_SHOWN,
            now=visit.now,
        )
    return {"claim": claim, "near": near}


@site.page("/beliefs/{belief_id:int}", "belief.html")
def belief_page(visit: Visit, belief_id: int) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    return {
        "belief": read.get_belief_detail(db, belief_id, now=now),
        "lineage": read.get_belief_lineage(db, belief_id, now=now, **visit.window()),
        "near": read.list_belief_proximity(db, belief_id, limit=_NEAR_SHOWN, now=now),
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
