"""Showing one site's pages, and handing their posted forms to the tools."""

import secrets
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response

from ghostpaw_core import clock, storage
from ghostpaw_core.errors import ConflictError, GhostPawError
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import erasure
from ghostpaw_core.tools.envelope import Envelope, failure, no_op
from ghostpaw_core.web.address import with_query
from ghostpaw_core.web.forms.consents import has_consent
from ghostpaw_core.web.forms.edits import changes_to_submit
from ghostpaw_core.web.forms.own_changes import OwnChanges, compare_forms
from ghostpaw_core.web.forms.posted import NO_FIELDS, PostedFields, read_form
from ghostpaw_core.web.forms.state import Form
from ghostpaw_core.web.frame import Portal
from ghostpaw_core.web.rendering import PageRequest, Renderer, respond_with_failure
from ghostpaw_core.web.served_site import ServedSite
from ghostpaw_core.web.site import PageView, Visit


class PageHandler:
    def __init__(self, portal: Portal, served: ServedSite) -> None:
        self._portal = portal
        self._served = served
        self._renderer = Renderer(served.site, portal.guard.csrf)
        # The reply to each write, by the parameter `done` of the page that is to show it.
        self._unshown_replies: dict[str, tuple[Envelope, OwnChanges]] = {}

    async def respond(self, page: PageView, request: Request) -> Response:
        typed = await read_form(request)
        if typed is None:
            message = "The form is too large. Go back and shorten it."
            return PlainTextResponse(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        try:
            return await run_in_threadpool(self._respond_from_file, page, request, typed)
        except Exception as error:
            return respond_with_failure(self._portal.title, error, typed)

    def _respond_from_file(self, page: PageView, request: Request, typed: PostedFields) -> Response:
        served = self._served
        frame = self._portal.build_frame(request, served)
        from_browser = "sec-fetch-mode" in request.headers
        page_request = PageRequest(page, frame, request.path_params, from_browser)
        with served.file.use() as db, scope.use_scope(frame.project.scopes[served.name]):
            visit = Visit(served.site, db, clock.now(), request.query_params, typed)
            return self._handle_visit(page_request, visit, request.method)

    def _handle_visit(self, request: PageRequest, visit: Visit, method: str) -> Response:
        csrf = visit.typed.get("_csrf", "")
        if method == "POST" and not self._portal.guard.is_csrf_token(csrf):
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
        plain_visit = replace(visit, typed=NO_FIELDS)
        page = self._renderer.render_page(request, plain_visit, visit.typed, refusal=failure(error))
        return HTMLResponse(page.html, HTTPStatus.FORBIDDEN)

    def _show_page(self, request: PageRequest, visit: Visit) -> Response:
        done, changes = self._unshown_replies.pop(visit.param("done") or "", (None, None))
        page = self._renderer.render_page(request, visit, NO_FIELDS, done=done, own_changes=changes)
        return HTMLResponse(page.html, page.status)

    def _submit_form(self, request: PageRequest, visit: Visit) -> Response:
        own_changes: OwnChanges = {}
        if "_drafts" in visit.typed:
            envelope, own_changes = self._submit_beside_drafts(request, visit)
        else:
            envelope = self._submit(request, visit)
        if not envelope["ok"]:
            page = self._renderer.render_page(request, visit, visit.typed, refusal=envelope)
            return HTMLResponse(page.html, page.status)
        reply_id = secrets.token_hex(4)
        self._unshown_replies[reply_id] = (envelope, own_changes)
        destination = _choose_destination(request, visit, envelope, reply_id)
        return RedirectResponse(destination, HTTPStatus.SEE_OTHER)

    def _submit_beside_drafts(
        self, request: PageRequest, visit: Visit
    ) -> tuple[Envelope, OwnChanges]:
        # This number changes only when another connection writes.
        version = storage.fetch_value(visit.db, "PRAGMA data_version")
        before = self._list_forms(request, visit)
        envelope = self._submit(request, visit)
        after = self._list_forms(request, visit)
        if storage.fetch_value(visit.db, "PRAGMA data_version") != version:
            return envelope, {}
        return envelope, compare_forms(before, after)

    def _list_forms(self, request: PageRequest, visit: Visit) -> list[Form]:
        return self._renderer.render_page(request, replace(visit, typed=NO_FIELDS), NO_FIELDS).forms

    def _submit(self, request: PageRequest, visit: Visit) -> Envelope:
        if visit.typed.get("_seen") or has_consent(visit.typed):
            return self._submit_changes(request, visit)
        return visit.submit()

    def _submit_changes(self, request: PageRequest, visit: Visit) -> Envelope:
        """Submit what the person changed, unless somebody else has changed it too."""
        try:
            # One lock, so that no agent comes between the comparison and the write.
            with storage.atomic(visit.db):
                # Rendering the page is how a form learns what is stored now.
                plain_visit = replace(visit, typed=NO_FIELDS)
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


def _choose_destination(
    request: PageRequest, visit: Visit, envelope: Envelope, reply_id: str
) -> str:
    """The form's `_then`, in which `{id}` is the id of the write's subject; else this page."""
    frame = request.frame
    address = visit.typed.get("_then", "")
    if envelope["entities"]:
        address = address.replace("{id}", str(envelope["entities"][0]["id"]))
    if not address.startswith("/") or "{id}" in address:
        return with_query(frame.address, visit.query, done=reply_id)
    address, hash_sign, fragment = address.partition("#")
    path, _, query = address.partition("?")
    address = with_query(frame.root + path, dict(parse_qsl(query)), done=reply_id)
    return address + hash_sign + fragment
