"""A page as HTML."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import HTMLResponse, Response

from ghostpaw_core import storage
from ghostpaw_core.errors import GhostPawError, InvalidInputError, NotFoundError, report_bug
from ghostpaw_core.records.paging import Page
from ghostpaw_core.tools.envelope import SUMMARY_CHARS, Envelope
from ghostpaw_core.web.address import with_query
from ghostpaw_core.web.filters import FILTERS
from ghostpaw_core.web.forms.own_changes import OwnChanges
from ghostpaw_core.web.forms.posted import NO_FIELDS, PostedFields
from ghostpaw_core.web.forms.state import Form, FormFactory
from ghostpaw_core.web.frame import Frame
from ghostpaw_core.web.site import PAGE_SIZE, PageView, Site, Visit
from ghostpaw_core.web.surroundings import Surroundings
from ghostpaw_core.web.wording import in_words, refusal_in_words

_SHELL_TEMPLATES = Path(__file__).parent / "templates"


class PageRequest(NamedTuple):
    page: PageView
    frame: Frame
    path_parameters: Mapping[str, Any]
    from_browser: bool


class RenderedPage(NamedTuple):
    html: str
    status: HTTPStatus
    # None if nothing was posted, or if the page no longer has that form.
    posted_form: Form | None
    forms: list[Form]


def load_templates(*folders: Path) -> jinja2.Environment:
    """The templates in these folders, and the shell's."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _SHELL_TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= FILTERS
    return templates


class Renderer:
    def __init__(self, site: Site, csrf: str, *more_templates: Path) -> None:
        self._csrf = csrf
        self._templates = load_templates(site.folder / "templates", *more_templates)
        self._templates.filters["in_words"] = partial(in_words, site)
        self._templates.globals |= {
            "site": site,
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
        own_changes: OwnChanges | None = None,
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

        forms = FormFactory({"_csrf": self._csrf}, typed, refusal)
        variables = {"done": done, "own_changes": own_changes, **variables}
        html = self._render(template, request.frame, visit, forms, variables)
        return RenderedPage(html, status, forms.posted_form, forms.made)

    def render_part(
        self, template: str, frame: Frame, visit: Visit, variables: Mapping[str, Any]
    ) -> str:
        """This product's part of a page that spans the products."""
        forms = FormFactory({"_csrf": self._csrf}, NO_FIELDS, None)
        return self._render(template, frame, visit, forms, variables).strip()

    def _render(
        self,
        template: str,
        frame: Frame,
        visit: Visit,
        forms: FormFactory,
        variables: Mapping[str, Any],
    ) -> str:
        return self._templates.get_template(template).render(
            visit=visit,
            now=visit.now,
            frame=frame,
            demo=frame.demo,
            root=frame.root,
            path=frame.path,
            here=partial(with_query, frame.address, visit.query),
            file=storage.file_of(visit.db),
            around=Surroundings(visit.site.product, visit.db),
            forms=forms,
            **variables,
        )


def render_outside(title: str, error: GhostPawError, typed: PostedFields) -> str:
    """A page with nothing from the file, which keeps the form so that it can be sent again."""
    template = load_templates().get_template("outside.html")
    return template.render(title=title, error=error, forms=FormFactory({}, typed, None))


def respond_with_failure(title: str, error: Exception, typed: PostedFields) -> Response:
    if not isinstance(error, GhostPawError):
        error = report_bug("The page", error)
    return HTMLResponse(render_outside(title, error, typed), _status_of(error))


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
