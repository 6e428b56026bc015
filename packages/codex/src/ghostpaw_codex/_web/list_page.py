"""The list of beliefs, with its search and filters."""

from collections.abc import Sequence
from typing import Any

from ghostpaw_codex import read
from ghostpaw_codex._entities.beliefs.belief import Belief
from ghostpaw_codex._web.site import site
from ghostpaw_codex._web.weeding_actions import make_row_keys
from ghostpaw_core import limits
from ghostpaw_core.projects import scope as scopes
from ghostpaw_core.records.paging import Page
from ghostpaw_core.web import Visit

# Any other file is reached from the page of one of its beliefs.
_FILES_OFFERED = 200
_PINNED = {"yes": True, "no": False}


@site.page("/", "beliefs.html")
def belief_list(visit: Visit) -> dict[str, Any]:
    db = visit.db
    now = visit.now
    is_in_project = scopes.current_scope(db) not in (None, scopes.GLOBAL)
    options: dict[str, Any] = {
        "category": visit.param("category"),
        "source": visit.param("source"),
        "file": visit.param("file"),
        "include_global": not (is_in_project and visit.param("only") == "project"),
        "include_history": visit.param("show") == "history",
        "now": now,
        **visit.window(),
    }
    if pinned := visit.param("pinned"):
        options["pinned"] = _PINNED[limits.choice(pinned, "pinned", _PINNED)]

    beliefs: Page[Any]
    maybe: Sequence[Belief] = ()
    if query := visit.param("q"):
        beliefs = read.recall(db, query, **options)
        maybe = beliefs.maybe
    else:
        strongest = visit.param("show") == "strongest"
        beliefs = read.list_beliefs(db, order="strongest" if strongest else "newest", **options)
    shown = [*beliefs, *maybe]
    details = read.list_belief_details(db, (belief.id for belief in shown), now=now)
    files = set(read.list_belief_files(db, limit=_FILES_OFFERED))
    if options["file"]:
        files.add(options["file"])
    return {
        "beliefs": beliefs,
        "maybe": maybe,
        "details": {belief.id: belief for belief in details},
        "row_keys": make_row_keys(db, (belief for belief in shown if belief.is_active)),
        "files": sorted(files),
        "is_in_project": is_in_project,
        "status": read.get_status(db, now=now),
        "conflicts": read.list_conflicts(db, compare_pending=False, limit=1, now=now),
    }
