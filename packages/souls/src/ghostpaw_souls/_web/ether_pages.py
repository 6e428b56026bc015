"""Browsing the ether. The pages only read it: fetching is left to `ether refresh`."""

from contextlib import closing
from typing import Any

from ghostpaw_core.records.paging import Page
from ghostpaw_core.web import Visit
from ghostpaw_souls import ether
from ghostpaw_souls._web.site import site
from ghostpaw_souls.tools._shared import open_ether


@site.page("/ether", "ether.html")
def entries(visit: Visit) -> dict[str, Any]:
    path = ether.path_beside(visit.db)
    if not path.exists():
        return {"entries": Page(), "sources": []}
    with closing(ether.connect(path)) as catalogue:
        page = ether.search(
            catalogue,
            visit.param("q"),
            source_id=visit.param("source"),
            category=visit.param("category"),
            **visit.window(),
        )
        return {"entries": page, "sources": ether.list_sources(catalogue)}


@site.page("/ether/{entry_id:int}", "entry.html")
def entry(visit: Visit, entry_id: int) -> dict[str, Any]:
    with open_ether(visit.db) as catalogue:
        return {"entry": ether.get_entry(catalogue, entry_id)}
