"""Home: the week, as `ghostpaw week` gathers it, with the products' own panels."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from markupsafe import Markup

from ghostpaw_core import clock
from ghostpaw_core.product.findings import WeekRequest
from ghostpaw_core.suite.pages.spanning_visit import SpanningVisit
from ghostpaw_core.suite.week import CHARS_PER_TOKEN, Week, add_product_to_week
from ghostpaw_core.web.site import Visit

_DAYS = 7
_ITEMS_IN_GROUP = 5
_LISTED_SECTIONS = ("waiting", "learned", "finished", "stopped", "teammates")


def show_home(spanning: SpanningVisit) -> dict[str, Any]:
    today = clock.to_local(spanning.now).date()
    since = today - timedelta(days=_DAYS - 1)
    request = WeekRequest(since, spanning.now, _ITEMS_IN_GROUP, with_given=False)
    parts: dict[str, list[Markup]] = defaultdict(list)
    weeks = []

    def add_product(visit: Visit) -> None:
        week = Week(since=request.since, until=today)
        add_product_to_week(week, visit.site.product, visit.db, request)
        weeks.append(week)
        for section, html in _render_sections(spanning, visit, week).items():
            parts[section].append(html)

    spanning.visit_each(add_product)
    return {
        "since": request.since,
        "until": today,
        "parts": dict(parts),
        "waiting_count": sum(group.total for week in weeks for group in week.waiting),
        "estimated_tokens": sum(week.estimated_tokens for week in weeks),
        "chars_per_token": CHARS_PER_TOKEN,
    }


def _render_sections(spanning: SpanningVisit, visit: Visit, week: Week) -> dict[str, Markup]:
    """What the product has for each section. A panel stands in place of its lists."""
    sections = {}
    for section in _LISTED_SECTIONS:
        if groups := getattr(week, section):
            variables = {"groups": groups, "section": section}
            sections[section] = spanning.render_part(visit, "groups.html", variables)
    for panel in visit.site.panels:
        sections[panel.section] = spanning.render_part(visit, panel.template, panel.view(visit))
    return sections
