"""A page as HTML."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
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
from ghostpaw_core.web.forms import Form, Forms, PostedFields
from ghostpaw_core.web.site import PAGE_SIZE, PageView, Site, Visit
from ghostpaw_core.web.surroundings import Surroundings
from ghostpaw_core.web.wording import in_words, refusal_in_words


class Address(NamedTuple):
    page: PageView
    path: str
    parameters: Mapping[str, Any]
    in_browser: bool


class Rendered(NamedTuple):
    html: str
    status: int
    posted: Form | None


class Renderer:
    def __init__(self, site: Site, csrf: str, demo: bool) -> None:
        self._csrf = csrf
        own = Path(__file__).parent / "templates"
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader([site.folder / "templates", own]),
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

    def page(
        self,
        at: Address,
        visit: Visit,
        typed: PostedFields,
        *,
        refusal: Envelope | None = None,
        done: Envelope | None = None,
    ) -> Rendered:
        """`typed` goes back into its form. The view sees only what `visit` has of it."""
        template, status = at.page.template, 422 if refusal else 200
        shown: Mapping[str, Any]
        try:
            shown = at.page.view(visit, **at.parameters)
            # A program may read on until a page is empty.
            if (at.in_browser or done) and (last := _last_pages(visit, shown)):
                visit = replace(visit, query=ImmutableMultiDict({**visit.query, **last}))
                shown = at.page.view(visit, **at.parameters)
        except GhostPawError as error:
            template, shown, status = "error.html", {"error": error}, _status(error)
        around = Surroundings(visit.site.product, visit.db)
        controls = {"_csrf": self._csrf, "_project": around.project or scope.ALL}
        forms = Forms(controls, typed, refusal)
        html = self._templates.get_template(template).render(
            visit=visit,
            now=visit.now,
            path=at.path,
            here=partial(with_query, at.path, visit.query),
            file=storage.file_of(visit.db),
            around=around,
            forms=forms,
            done=done,
            **shown,
        )
        return Rendered(html, status, forms.posted)

    def outside(self, error: GhostPawError, typed: PostedFields) -> str:
        """A page with nothing from the file, which keeps the form so that it can be sent again."""
        forms = Forms({}, typed, None)
        return self._templates.get_template("outside.html").render(error=error, forms=forms)


def with_query(path: str, query: Mapping[str, str], /, **changes: object) -> str:
    """A page's address, with some parameters changed. None removes one."""
    changed = {**query, "token": None, "project": None, **changes}
    kept = urlencode({name: value for name, value in changed.items() if value not in (None, "")})
    return f"/{path.lstrip('/')}{kept and '?'}{kept}"


def _last_pages(visit: Visit, shown: Mapping[str, Any]) -> dict[str, str]:
    """For each list that has shrunk to before the page that is asked for, its last page."""
    return {
        name: str((rows.total - 1) // PAGE_SIZE + 1)
        for rows in _lists_in(shown)
        for name, offset in visit.windows.items()
        if rows.offset == offset and offset >= max(rows.total, 1)
    }


def _lists_in(shown: Mapping[str, Any]) -> Iterator[Page[Any]]:
    for value in shown.values():
        parts = (
            value.values() if isinstance(value, dict) else getattr(value, "__dict__", {}).values()
        )
        yield from (each for each in (value, *parts) if isinstance(each, Page))


def _status(error: GhostPawError) -> int:
    if isinstance(error, NotFoundError):
        return 404
    return 400 if isinstance(error, InvalidInputError) or error.kind == "domain" else 500
