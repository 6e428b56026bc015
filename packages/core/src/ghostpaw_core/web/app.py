"""The web application: which address leads to which page."""

from collections.abc import Sequence
from functools import partial
from http import HTTPStatus
from pathlib import Path

from starlette.applications import Starlette
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.datastructures import URL
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.web.forms.posted import NO_FIELDS, read_form
from ghostpaw_core.web.frame import Portal
from ghostpaw_core.web.page_handler import PageHandler
from ghostpaw_core.web.rendering import render_outside
from ghostpaw_core.web.served_site import ServedSite, read_version
from ghostpaw_core.web.site import ANY_OTHER_PAGE, MAX_DIGITS


class _IdConvertor(IntegerConvertor):
    regex = f"[0-9]{{1,{MAX_DIGITS}}}"


def create_app(portal: Portal, spanning_routes: Sequence[BaseRoute]) -> Starlette:
    """`spanning_routes` are those of the pages that span the products."""
    register_url_convertor("int", _IdConvertor())
    routes: list[BaseRoute] = [
        Mount("/shell", StaticFiles(directory=Path(__file__).parent / "static")),
        Route("/changes", partial(_tell_version, portal.sites)),
    ]
    for served in portal.sites:
        routes += _list_site_routes(portal, served)
    check_access = partial(portal.guard, turn_away=partial(_turn_away, portal))
    middleware = Middleware(BaseHTTPMiddleware, dispatch=check_access)
    return Starlette(routes=[*routes, *spanning_routes], middleware=[middleware])


def _list_site_routes(portal: Portal, served: ServedSite) -> list[BaseRoute]:
    handler = PageHandler(portal, served)
    routes: list[BaseRoute] = [
        Mount(f"{served.mount}/static", StaticFiles(directory=served.site.folder / "static")),
        Route(f"{served.mount}/changes", partial(_tell_version, [served])),
    ]
    if served.mount:
        routes.append(Route(served.mount, _add_slash))
    for page in [*served.site.pages, ANY_OTHER_PAGE]:
        respond = partial(handler.respond, page)
        routes.append(Route(served.mount + page.path, respond, methods=["GET", "POST"]))
    return routes


def _add_slash(request: Request) -> Response:
    """Starlette's own redirect would drop the entrance and the project."""
    address = URL(request.scope["raw_path"].decode("latin-1") + "/")
    return RedirectResponse(address.replace(query=request.url.query))


def _tell_version(sites: Sequence[ServedSite], _: Request) -> Response:
    return PlainTextResponse(read_version(sites))


async def _turn_away(portal: Portal, request: Request) -> Response:
    """For a browser without the token, as after a restart."""
    error = GhostPawError(
        "These pages need the address that their command printed.",
        recovery=f"`{portal.command} ui` prints a new one, with its token, at each start. "
        "Open that address.",
    )
    typed = await read_form(request) or NO_FIELDS
    return HTMLResponse(render_outside(portal.title, error, typed), HTTPStatus.FORBIDDEN)
