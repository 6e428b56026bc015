"""The web application: it shows a site's pages, and hands posted forms to the tools."""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError, GhostPawError, NotFoundError, report_bug
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import erasure
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.tools.envelope import Envelope, failure, no_op
from ghostpaw_core.web.edits import changes_in
from ghostpaw_core.web.forms import PostedFields, parse_body
from ghostpaw_core.web.guard import Guard
from ghostpaw_core.web.rendering import Address, Renderer, with_query
from ghostpaw_core.web.site import MAX_DIGITS, PageView, Site, Visit
from ghostpaw_core.web.surroundings import Surroundings

_MAX_FORM_BYTES = 8 * 1024 * 1024
_NOTHING = PostedFields()


class _Id(IntegerConvertor):
    regex = f"[0-9]{{1,{MAX_DIGITS}}}"


def create_app(site: Site, file: LiveFile, guard: Guard, *, demo: bool = False) -> Starlette:
    register_url_convertor("int", _Id())
    pages = _Pages(site, file, guard, demo)
    missing = PageView("/{_:path}", "error.html", _no_such_page)
    routes = [
        Mount("/shell", StaticFiles(directory=Path(__file__).parent / "static")),
        Mount("/static", StaticFiles(directory=site.folder / "static")),
        *(
            Route(page.path, partial(pages.respond, page), methods=["GET", "POST"])
            for page in [*site.pages, missing]
        ),
    ]
    guarded = partial(guard, turn_away=pages.turn_away)
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guarded)])


class _Pages:
    def __init__(self, site: Site, file: LiveFile, guard: Guard, demo: bool) -> None:
        self._site, self._file, self._guard = site, file, guard
        self._render = Renderer(site, guard.csrf, demo)
        self._project_cookie = f"{guard.cookie}-project"
        # The last write's result, which the next page shows.
        self._done: Envelope | None = None

    async def respond(self, page: PageView, request: Request) -> Response:
        if (typed := await _form_in(request)) is None:
            return PlainTextResponse("The form is too large. Go back and shorten it.", 413)
        return await run_in_threadpool(self._answer, page, request, typed)

    async def turn_away(self, request: Request) -> Response:
        """For a browser without the token, as after a restart."""
        error = GhostPawError(
            "These pages need the address that their command printed.",
            recovery=f"`{self._site.product.command} ui` prints a new one, with its token, at each "
            "start. Open that address.",
        )
        return HTMLResponse(self._render.outside(error, await _form_in(request) or _NOTHING), 403)

    def _answer(self, page: PageView, request: Request, typed: PostedFields) -> Response:
        try:
            with self._file.use() as db:
                project = self._project(db, request, typed)
                with scope.use_scope(project):
                    visit = Visit(self._site, db, clock.now(), request.query_params, typed)
                    in_browser = "sec-fetch-mode" in request.headers
                    at = Address(page, request.url.path, request.path_params, in_browser)
                    response = self._visit(at, visit, posted=request.method == "POST")
        except Exception as error:
            known = error if isinstance(error, GhostPawError) else report_bug("The page", error)
            return HTMLResponse(self._render.outside(known, typed), 500)
        if project and ("project" in request.query_params or response.status_code == 303):
            response.set_cookie(self._project_cookie, quote(project), samesite="strict")
        return response

    def _project(self, db: sqlite3.Connection, request: Request, typed: PostedFields) -> str | None:
        """A form stays with the project of its page, whatever another tab has turned to since."""
        kept = unquote(request.cookies.get(self._project_cookie, ""))
        wanted = typed.get("_project") or request.query_params.get("project") or kept
        offered = wanted and [scope.ALL, *Surroundings(self._site.product, db).projects]
        return wanted if wanted and wanted in offered else None

    def _visit(self, at: Address, visit: Visit, *, posted: bool) -> Response:
        typed = visit.typed
        if posted and not self._guard.is_csrf(typed.get("_csrf", "")):
            restarted = ConflictError(
                "The pages were restarted since this form was opened, so nothing was saved.",
                recovery="Check it, and send it again.",
            )
            again = replace(visit, typed=_NOTHING)
            return HTMLResponse(
                self._render.page(at, again, typed, refusal=failure(restarted)).html, 403
            )
        if not typed or "_preview" in typed:
            page = self._render.page(at, visit, typed, done=None if typed else self._done)
            self._done = self._done if typed or page.status != 200 else None
            return HTMLResponse(page.html, page.status)
        envelope = self._submit_changes(at, visit) if typed.get("_seen") else visit.submit()
        if not envelope["ok"]:
            page = self._render.page(at, visit, typed, refusal=envelope)
            return HTMLResponse(page.html, page.status)
        self._done = envelope
        return RedirectResponse(_destination(at, visit, envelope), 303)

    def _submit_changes(self, at: Address, visit: Visit) -> Envelope:
        """Under one lock, so that no agent comes between the comparison and the write."""
        try:
            with storage.atomic(visit.db):
                form = self._render.page(at, replace(visit, typed=_NOTHING), visit.typed).posted
                changes = changes_in(visit.typed, form)
                envelope = (
                    replace(visit, typed=changes).submit()
                    if changes
                    else no_op("Nothing was changed.")
                )
        except GhostPawError as error:
            return failure(error)
        if not storage.erasure_pending(visit.db):  # It only waited for this transaction.
            warnings = envelope.get("warnings", ())
            envelope["warnings"] = [each for each in warnings if each["code"] != erasure.DELAYED]
        return envelope


async def _form_in(request: Request) -> PostedFields | None:
    """None if it is too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return None
    return parse_body(bytes(body)) if request.method == "POST" else _NOTHING


def _no_such_page(visit: Visit, _: str) -> Mapping[str, Any]:
    raise NotFoundError("There is no such page.", recovery="Check the address.")


def _destination(at: Address, visit: Visit, envelope: Envelope) -> str:
    """The form's `_then`, in which `{id}` is the id of the write's subject; else this page."""
    then = visit.typed.get("_then", "")
    if envelope["entities"]:
        then = then.replace("{id}", str(envelope["entities"][0]["id"]))
    is_ours = then.startswith("/") and not then.startswith(("//", "/\\")) and "{id}" not in then
    return then if is_ours else with_query(at.path, visit.query)
