"""A soul's versions: the timeline, and any two compared."""

from typing import Any

from ghostpaw_core.web import Visit
from ghostpaw_souls import read
from ghostpaw_souls._web.prompt_diffs import changes_between, short_changes_by_version
from ghostpaw_souls._web.sheet_pages import load_header_context
from ghostpaw_souls._web.site import site


@site.page("/souls/{soul_id:int}/history", "history.html")
def history(visit: Visit, soul_id: int) -> dict[str, Any]:
    versions = read.list_versions(visit.db, soul_id, newest_first=True, **visit.window())
    levels = read.get_level_history(visit.db, soul_id, include_reverted=True)
    return load_header_context(visit, soul_id) | {
        "versions": versions,
        "changes": short_changes_by_version(visit, versions),
        "levels": {level.version: level for level in levels},
    }


@site.page("/souls/{soul_id:int}/compare", "compare.html")
def compare(visit: Visit, soul_id: int) -> dict[str, Any]:
    current = read.get_soul(visit.db, soul_id).version
    new = visit.number("new") or current
    old = visit.number("old") or max(new - 1, 1)
    pieces = changes_between(visit, soul_id, old, new)
    return load_header_context(visit, soul_id) | {"old": old, "new": new, "pieces": pieces}
