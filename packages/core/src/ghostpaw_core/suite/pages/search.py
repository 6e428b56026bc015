"""The one search, as `ghostpaw search` does it."""

from typing import Any

from markupsafe import Markup

from ghostpaw_core import limits
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.suite.pages.spanning_visit import SpanningVisit
from ghostpaw_core.suite.search import search_product
from ghostpaw_core.web.site import Visit

_ITEMS_IN_GROUP = 8


def show_search(spanning: SpanningVisit) -> dict[str, Any]:
    query = spanning.query.get("q", "").strip()
    parts: list[Markup] = []

    def add_product(visit: Visit) -> None:
        product = visit.site.product
        if groups := search_product(product, visit.db, query, _ITEMS_IN_GROUP, visit.now):
            variables = {"groups": groups, "section": "found"}
            parts.append(spanning.render_part(visit, "groups.html", variables))

    refusal = None
    try:
        if query:
            limits.text(query, "A search", limits.SENTENCE)
            spanning.visit_each(add_product)
    except InvalidInputError as error:
        refusal = error.message
    return {"query_for_all": query, "parts": parts, "refusal": refusal}
