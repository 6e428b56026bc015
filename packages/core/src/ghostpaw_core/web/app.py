"""The web application: it renders a site's pages, and hands posted forms to the tools."""

import sqlite3
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ghostpaw_core import clock, scope, storage
from ghostpaw_core.errors import GhostPawError, InvalidInputError, NotFoundError
from ghostpaw_core.tools import Envelope
from ghostpaw_core.web.filters import FILTERS
from ghostpaw_core.web.forms import Forms, Typed, parse_body
from ghostpaw_core.web.guard import Guard
from ghostpaw_core.web.site import MAX_DIGITS, PAGE_SIZE, PageView, Site, Visit

_HERE = Path(__file__).parent
_MAX_FORM_BYTES = 8 * 1024 * 1024


class _Id(IntegerConvertor):
    regex = f"[0-9]{{1,{MAX_DIGITS}}}"


def create_app(
    site: Site, db: sqlite3.Connection, guard: Guard, *, demo: bool = False
) -> Starlette:
    register_url_convertor("int", _Id())
    pages = _Pages(site, db, guard, demo)
    missing = PageView("/{_:path}", "error.html", _no_such_page)
    routes = [
        Mount("/shell", StaticFiles(directory=_HERE / "static")),
        Mount("/static", StaticFiles(directory=site.folder / "static")),
        *(
            Route(page.path, partial(pages.respond, page), methods=["GET", "POST"])
            for page in [*site.pages, missing]
        ),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


class _Pages:
    def __init__(self, site: Site, db: sqlite3.Connection, guard: Guard, demo: bool) -> None:
        self._site, self._db, self._guard = site, db, guard
        self._turn = threading.Lock()
        # The last write's result, which the next page shows.
        self._done: Envelope | None = None
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader([site.folder / "templates", _HERE / "templates"]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= FILTERS
        self._templates.globals |= {
            "site": site,
            "demo": demo,
            "file": storage.file_of(db),
            "current_scope": scope.current(db) if site.product.scoped else None,
            "page_size": PAGE_SIZE,
            **site.helpers,
        }

    async def respond(self, page: PageView, request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_FORM_BYTES:
                return PlainTextResponse("The form is too large. Go back and shorten it.", 413)
        typed = parse_body(bytes(body) if request.method == "POST" else b"")
        if request.method == "POST" and not self._guard.is_csrf(typed.get("_csrf", "")):
            return PlainTextResponse("This form is not from the running pages. Reload it.", 403)
        return await run_in_threadpool(self._answer, page, request, typed)

    def _answer(self, page: PageView, request: Request, typed: Typed) -> Response:
        with self._turn:
            visit = Visit(self._site, self._db, clock.now(), request.query_params, typed)
            if not typed or "_preview" in typed:
                return self._render(page, request, visit, None)
            envelope = visit.submit()
            if not envelope["ok"]:
                return self._render(page, request, visit, envelope)
            self._done = envelope
            return RedirectResponse(_destination(request, typed, envelope), 303)

    def _render(
        self, page: PageView, request: Request, visit: Visit, refusal: Envelope | None
    ) -> Response:
        typed = visit.typed
        template, status = page.template, 422 if refusal else 200
        shown: Mapping[str, Any]
        try:
            shown = page.view(visit, **request.path_params)
        except GhostPawError as error:
            template, shown, status = "error.html", {"error": error}, _status(error)
        done, self._done = (None, self._done) if status != 200 or typed else (self._done, None)
        html = self._templates.get_template(template).render(
            visit=visit,
            now=visit.now,
            path=request.url.path,
            here=partial(_with_query, request),
            forms=Forms(self._guard.csrf, typed, refusal),
            done=done,
            model_notice=_model_notice(self._site),
            **shown,
        )
        return HTMLResponse(html, status)


def _model_notice(site: Site) -> str | None:
    """Without it, a page would show poorer matches as if they were all there is."""
    if not site.product.embeds:
        return None
    from ghostpaw_core.embeddings import fallback_notice

    return fallback_notice()


def _no_such_page(visit: Visit, _: str) -> Mapping[str, Any]:
    raise NotFoundError("There is no such page.", recovery="Check the address.")


def _status(error: GhostPawError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    return 400 if isinstance(error, InvalidInputError) or error.kind == "domain" else 500


def _with_query(request: Request, **changes: object) -> str:
    """This page's address, with some parameters changed. None removes one."""
    query = {**request.query_params, "token": None, **changes}
    kept = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"/{request.url.path.lstrip('/')}{kept and '?'}{kept}"


def _destination(request: Request, typed: Typed, envelope: Envelope) -> str:
    """The form's `_then`, in which `{id}` is the id of the write's subject; else this page."""
    then = typed.get("_then", "")
    if envelope["entities"]:
        then = then.replace("{id}", str(envelope["entities"][0]["id"]))
    is_ours = then.startswith("/") and not then.startswith(("//", "/\\")) and "{id}" not in then
    return then if is_ours else _with_query(request)
