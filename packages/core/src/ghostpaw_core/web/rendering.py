"""A page as HTML."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core import storage
from ghostpaw_core.errors import GhostPawError, InvalidInputError, NotFoundError
from ghostpaw_core.projects import scope
from ghostpaw_core.records.paging import Page
from ghostpaw_core.tools.envelope import SUMMARY_CHARS, Envelope
from ghostpaw_core.web.filters import FILTERS
from ghostpaw_core.web.form_input import PostedFields
from ghostpaw_core.web.form_state import Form, FormFactory
from ghostpaw_core.web.site import PAGE_SIZE, PageView, Site, Visit
from ghostpaw_core.web.surroundings import Surroundings
from ghostpaw_core.web.wording import in_words, refusal_in_words


class PageRequest(NamedTuple):
    page: PageView
    path: str
    path_parameters: Mapping[str, Any]
    from_browser: bool


class RenderedPage(NamedTuple):
    html: str
    status: HTTPStatus
    # None if nothing was posted, or if the page no longer has that form.
    posted_form: Form | None


class Renderer:
    def __init__(self, site: Site, csrf: str, demo: bool) -> None:
        self._csrf = csrf
        shell_templates = Path(__file__).parent / "templates"
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader([site.folder / "templates", shell_templates]),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= FILTERS | {"in_words": partial(in_words, site)}
        self._templates.globals |= {
            "site": site,
            "demo": demo,
            "page_size": PAGE_SIZE,
            "summary_chars": SUMMARY_CHARS,
            "refusal_in_words": partial(refusal_in_words, site),
            **site.helpers,
        }

    def render_page(
        self,
        request: PageRequest,
        visit: Visit,
        typed: PostedFields,
        *,
        refusal: Envelope | None = None,
        done: Envelope | None = None,
    ) -> RenderedPage:
        """The page with `typed` back in its form, and with the `refusal` or what was `done`.

        The view sees only `visit.typed`, which the caller may have emptied.
        """
        page = request.page
        template = page.template
        status = HTTPStatus.UNPROCESSABLE_ENTITY if refusal else HTTPStatus.OK
        variables: Mapping[str, Any]
        try:
            variables = page.view(visit, **request.path_parameters)
            # A person who is past the end of a list gets its last page. A program gets an empty
            # one, as it may read on until it does.
            last_pages = _last_pages_of_overrun_lists(visit, variables)
            if last_pages and (request.from_browser or done):
                visit = replace(visit, query=ImmutableMultiDict({**visit.query, **last_pages}))
                variables = page.view(visit, **request.path_parameters)
        except GhostPawError as error:
            template = "error.html"
            variables = {"error": error}
            status = _status_of(error)

        surroundings = Surroundings(visit.site.product, visit.db)
        controls = {"_csrf": self._csrf, "_project": surroundings.project or scope.ALL}
        forms = FormFactory(controls, typed, refusal)
        html = self._templates.get_template(template).render(
            visit=visit,
            now=visit.now,
            root="",
            path=request.path,
            here=partial(with_query, request.path, visit.query),
            file=storage.file_of(visit.db),
            around=surroundings,
            forms=forms,
            done=done,
            **variables,
        )
        return RenderedPage(html, status, forms.posted_form)

    def render_outside(self, error: GhostPawError, typed: PostedFields) -> str:
        """A page with nothing from the file, which keeps the form so that it can be sent again."""
        forms = FormFactory({}, typed, None)
        return self._templates.get_template("outside.html").render(error=error, forms=forms)


def with_query(path: str, query: Mapping[str, str], /, **changes: object) -> str:
    """A page's address, with some parameters changed. None removes one."""
    parameters = {**query, "token": None, "project": None, **changes}
    parameters = {name: value for name, value in parameters.items() if value not in (None, "")}
    # With two slashes at its start, it would lead to another host.
    address = "/" + path.lstrip("/")
    if parameters:
        address += "?" + urlencode(parameters)
    return address


def _last_pages_of_overrun_lists(visit: Visit, variables: Mapping[str, Any]) -> dict[str, str]:
    """For each list that ends before the page that is asked for, its last page by its parameter."""
    last_pages = {}
    for rows in _find_lists(variables):
        for parameter, offset in visit.offsets.items():
            if rows.offset == offset and offset >= max(rows.total, 1):
                last_pages[parameter] = str((rows.total - 1) // PAGE_SIZE + 1)
    return last_pages


def _find_lists(variables: Mapping[str, Any]) -> Iterator[Page[Any]]:
    """The paged lists among a template's variables, and directly inside them."""
    for value in variables.values():
        members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        for candidate in (value, *members.values()):
            if isinstance(candidate, Page):
                yield candidate


def _status_of(error: GhostPawError) -> HTTPStatus:
    if isinstance(error, NotFoundError):
        return HTTPStatus.NOT_FOUND
    if isinstance(error, InvalidInputError) or error.kind == "domain":
        return HTTPStatus.BAD_REQUEST
    return HTTPStatus.INTERNAL_SERVER_ERROR
