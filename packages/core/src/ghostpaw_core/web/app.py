"""The web application: it shows a site's pages, and hands posted forms to the tools."""

import sqlite3
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from http import HTTPStatus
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
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError, GhostPawError, NotFoundError, report_bug
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import erasure
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.tools.envelope import Envelope, failure, no_op
from ghostpaw_core.web.edits import changes_to_submit
from ghostpaw_core.web.form_input import PostedFields, parse_body
from ghostpaw_core.web.guard import Guard
from ghostpaw_core.web.rendering import PageRequest, Renderer, with_query
from ghostpaw_core.web.site import MAX_DIGITS, PageView, Site, Visit
from ghostpaw_core.web.surroundings import Surroundings

_MAX_FORM_BYTES = 8 * 1024 * 1024
_NO_FIELDS = PostedFields()


class _IdConvertor(IntegerConvertor):
    regex = f"[0-9]{{1,{MAX_DIGITS}}}"


def create_app(site: Site, file: LiveFile, guard: Guard, *, demo: bool = False) -> Starlette:
    register_url_convertor("int", _IdConvertor())
    handler = _RequestHandler(site, file, guard, demo)
    routes: list[BaseRoute] = [
        Mount("/shell", StaticFiles(directory=Path(__file__).parent / "static")),
        Mount("/static", StaticFiles(directory=site.folder / "static")),
    ]
    any_other_page = PageView("/{_:path}", "error.html", _no_such_page)
    for page in [*site.pages, any_other_page]:
        routes.append(Route(page.path, partial(handler.respond, page), methods=["GET", "POST"]))
    check_access = partial(guard, turn_away=handler.turn_away)
    middleware = Middleware(BaseHTTPMiddleware, dispatch=check_access)
    return Starlette(routes=routes, middleware=[middleware])


class _RequestHandler:
    def __init__(self, site: Site, file: LiveFile, guard: Guard, demo: bool) -> None:
        self._site = site
        self._file = file
        self._guard = guard
        self._renderer = Renderer(site, guard.csrf, demo)
        self._project_cookie = f"{guard.cookie}-project"
        # The last write's reply, until a page has shown it.
        self._last_reply: Envelope | None = None

    async def respond(self, page: PageView, request: Request) -> Response:
        typed = await _read_form(request)
        if typed is None:
            message = "The form is too large. Go back and shorten it."
            return PlainTextResponse(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return await run_in_threadpool(self._respond_from_file, page, request, typed)

    async def turn_away(self, request: Request) -> Response:
        """For a browser without the token, as after a restart."""
        error = GhostPawError(
            "These pages need the address that their command printed.",
            recovery=f"`{self._site.product.command} ui` prints a new one, with its token, at each "
            "start. Open that address.",
        )
        typed = await _read_form(request) or _NO_FIELDS
        return HTMLResponse(self._renderer.render_outside(error, typed), HTTPStatus.FORBIDDEN)

    def _respond_from_file(self, page: PageView, request: Request, typed: PostedFields) -> Response:
        from_browser = "sec-fetch-mode" in request.headers
        page_request = PageRequest(page, request.url.path, request.path_params, from_browser)
        try:
            with self._file.use() as db:
                project = self._choose_project(db, request, typed)
                with scope.use_scope(project):
                    visit = Visit(self._site, db, clock.now(), request.query_params, typed)
                    response = self._handle_visit(page_request, visit, request.method)
        except GhostPawError as error:
            return self._failure_response(error, typed)
        except Exception as error:
            return self._failure_response(report_bug("The page", error), typed)

        has_submitted = response.status_code == HTTPStatus.SEE_OTHER
        if project and (has_submitted or "project" in request.query_params):
            response.set_cookie(self._project_cookie, quote(project), samesite="strict")
        return response

    def _failure_response(self, error: GhostPawError, typed: PostedFields) -> Response:
        html = self._renderer.render_outside(error, typed)
        return HTMLResponse(html, HTTPStatus.INTERNAL_SERVER_ERROR)

    def _choose_project(
        self, db: sqlite3.Connection, request: Request, typed: PostedFields
    ) -> str | None:
        """A form stays with the project of its page, whatever another tab has switched to since."""
        from_cookie = unquote(request.cookies.get(self._project_cookie, ""))
        project = typed.get("_project") or request.query_params.get("project") or from_cookie
        if not project:
            return None
        if project in [scope.ALL, *Surroundings(self._site.product, db).projects]:
            return project
        return None

    def _handle_visit(self, request: PageRequest, visit: Visit, method: str) -> Response:
        if method == "POST" and not self._guard.is_csrf_token(visit.typed.get("_csrf", "")):
            return self._refuse_form_of_earlier_run(request, visit)
        if not visit.typed:
            return self._show_page(request, visit)
        if "_preview" in visit.typed:
            page = self._renderer.render_page(request, visit, visit.typed)
            return HTMLResponse(page.html, page.status)
        return self._submit_form(request, visit)

    def _refuse_form_of_earlier_run(self, request: PageRequest, visit: Visit) -> Response:
        error = ConflictError(
            "The pages were restarted since this form was opened, so nothing was saved.",
            recovery="Check it, and send it again.",
        )
        # The view must not see the form, as it might preview it.
        plain_visit = replace(visit, typed=_NO_FIELDS)
        page = self._renderer.render_page(request, plain_visit, visit.typed, refusal=failure(error))
        return HTMLResponse(page.html, HTTPStatus.FORBIDDEN)

    def _show_page(self, request: PageRequest, visit: Visit) -> Response:
        page = self._renderer.render_page(request, visit, _NO_FIELDS, done=self._last_reply)
        if page.status == HTTPStatus.OK:
            self._last_reply = None
        return HTMLResponse(page.html, page.status)

    def _submit_form(self, request: PageRequest, visit: Visit) -> Response:
        is_checked = bool(visit.typed.get("_seen"))
        envelope = self._submit_changes(request, visit) if is_checked else visit.submit()
        if not envelope["ok"]:
            page = self._renderer.render_page(request, visit, visit.typed, refusal=envelope)
            return HTMLResponse(page.html, page.status)
        self._last_reply = envelope
        return RedirectResponse(_destination(request, visit, envelope), HTTPStatus.SEE_OTHER)

    def _submit_changes(self, request: PageRequest, visit: Visit) -> Envelope:
        """Submit what the person changed, unless somebody else has changed it too."""
        try:
            # One lock, so that no agent comes between the comparison and the write.
            with storage.atomic(visit.db):
                # Rendering the page is how a form learns what is stored now.
                plain_visit = replace(visit, typed=_NO_FIELDS)
                page = self._renderer.render_page(request, plain_visit, visit.typed)
                changes = changes_to_submit(visit.typed, page.posted_form)
                if changes:
                    envelope = replace(visit, typed=changes).submit()
                else:
                    envelope = no_op("Nothing was changed.")
        except GhostPawError as error:
            return failure(error)

        # The tool may have warned of a delayed erasure that only waited for this transaction.
        if not storage.erasure_pending(visit.db):
            envelope["warnings"] = [
                warning
                for warning in envelope.get("warnings", ())
                if warning["code"] != erasure.DELAY_CODE
            ]
        return envelope


async def _read_form(request: Request) -> PostedFields | None:
    """The posted fields, or None if the body is too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return None
    if request.method != "POST":
        return _NO_FIELDS
    return parse_body(bytes(body))


def _no_such_page(visit: Visit, _: str) -> Mapping[str, Any]:
    raise NotFoundError("There is no such page.", recovery="Check the address.")


def _destination(request: PageRequest, visit: Visit, envelope: Envelope) -> str:
    """The form's `_then`, in which `{id}` is the id of the write's subject; else this page."""
    address = visit.typed.get("_then", "")
    if envelope["entities"]:
        address = address.replace("{id}", str(envelope["entities"][0]["id"]))
    # A browser takes what follows `//` or `/\` for another host.
    is_on_this_site = address.startswith("/") and not address.startswith(("//", "/\\"))
    if is_on_this_site and "{id}" not in address:
        return address
    return with_query(request.path, visit.query)
