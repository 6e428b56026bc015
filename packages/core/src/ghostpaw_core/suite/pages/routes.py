"""Serving the pages that span the products. Each product renders its own parts of them."""

from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ghostpaw_core import clock
from ghostpaw_core.errors import NotFoundError
from ghostpaw_core.suite.pages.home import show_home
from ghostpaw_core.suite.pages.search import show_search
from ghostpaw_core.suite.pages.spanning_visit import SpanningVisit
from ghostpaw_core.web.address import with_query
from ghostpaw_core.web.forms.posted import NO_FIELDS
from ghostpaw_core.web.frame import Portal
from ghostpaw_core.web.rendering import Renderer, load_templates, respond_with_failure

_FOLDER = Path(__file__).parent

_View = Callable[[SpanningVisit], Mapping[str, Any]]


def list_routes(portal: Portal) -> list[BaseRoute]:
    pages = _SpanningPages(portal)
    return [
        Mount("/static", StaticFiles(directory=_FOLDER / "static")),
        Route("/", partial(pages.respond, "home.html", show_home)),
        Route("/search", partial(pages.respond, "found.html", show_search)),
        Route("/{_:path}", pages.refuse_unknown_page),
    ]


class _SpanningPages:
    def __init__(self, portal: Portal) -> None:
        self._portal = portal
        self._templates = load_templates(_FOLDER / "templates")
        self._renderers = {
            served.name: Renderer(served.site, portal.guard.csrf, _FOLDER / "templates")
            for served in portal.sites
        }

    def respond(self, template: str, view: _View, request: Request) -> Response:
        try:
            frame = self._portal.build_frame(request, None)
            query = request.query_params
            spanning = SpanningVisit(self._portal.sites, self._renderers, frame, query, clock.now())
            html = self._templates.get_template(template).render(
                frame=frame,
                root=frame.root,
                here=partial(with_query, frame.address, query),
                spanning=spanning,
                **view(spanning),
            )
        except Exception as error:
            return respond_with_failure(self._portal.title, error, NO_FIELDS)
        return HTMLResponse(html)

    def refuse_unknown_page(self, request: Request) -> Response:
        error = NotFoundError("There is no such page.", recovery="Check the address.")
        response = self.respond("no_page.html", lambda _: {"error": error}, request)
        response.status_code = HTTPStatus.NOT_FOUND
        return response
