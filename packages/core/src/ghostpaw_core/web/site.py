"""What a product declares about its pages."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core import limits, storage
from ghostpaw_core.caller import Caller
from ghostpaw_core.errors import GhostPawError, NotFoundError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.tools.envelope import Envelope, Json, failure
from ghostpaw_core.tools.secret_check import keeping_secrets
from ghostpaw_core.web.forms.posted import PostedFields, tool_input
from ghostpaw_core.web.sharing.audience import Audiences
from ghostpaw_core.web.sharing.terms import SharingTerms

PAGE_SIZE = 25
# The longest number in an address. It keeps ids and offsets within what SQLite takes.
MAX_DIGITS = 14

View = Callable[..., Mapping[str, Any]]
InputBuilder = Callable[[PostedFields], Json]
Action = Callable[["Visit", Json], Envelope]
A = TypeVar("A", bound=Action)
V = TypeVar("V", bound=View)
B = TypeVar("B", bound=InputBuilder)


@dataclass(frozen=True)
class Visit:
    """One request. `typed` is the posted form, when it is previewed or was refused."""

    site: "Site"
    db: sqlite3.Connection
    now: datetime
    query: ImmutableMultiDict[str, str]
    typed: PostedFields
    # The offset of each list that the view has asked for, by its parameter.
    offsets: dict[str, int] = field(default_factory=dict, compare=False)

    @cached_property
    def audiences(self) -> Audiences | None:
        """Who gets each record, if the site's records can be shared."""
        if self.site.sharing is None:
            return None
        return Audiences(self.site.sharing, self.db)

    def param(self, name: str) -> str | None:
        """A query parameter, or None if it is missing or blank."""
        return self.query.get(name, "").strip() or None

    def number(self, name: str) -> int | None:
        """A query parameter as a whole number, or None if it is anything else."""
        text = self.param(name) or ""
        if text.isdecimal() and len(text) <= MAX_DIGITS:
            return int(text)
        return None

    def window(self, name: str = "page") -> dict[str, Any]:
        """The `limit` and `offset` of the list whose page number is in the parameter `name`."""
        page_number = self.number(name) or 1
        self.offsets[name] = (page_number - 1) * PAGE_SIZE
        return {"limit": PAGE_SIZE, "offset": self.offsets[name]}

    def submit(self, **defaults: object) -> Envelope:
        """Hand the posted form to its tool. `defaults` stand in for fields that it leaves out."""
        name = self.typed.get("_tool", "")
        try:
            values = defaults | tool_input(self.typed, self._run_builder())
            if name in self.site.actions:
                return self.site.actions[name](self, values)
            return self.site.product.tool(name).handler(self.db, values, caller=Caller.PERSON)
        except GhostPawError as error:
            return failure(error)

    @contextmanager
    def dry_run(self, **defaults: object) -> Iterator[Envelope]:
        """Submit the form, so that a preview can read its true effect, and then undo that."""
        # Deferred, so the tool's slow work comes before the write lock, as in a real call.
        storage.execute(self.db, "BEGIN")
        try:
            # Nothing stays, so the question about a secret can wait until the form is saved.
            with keeping_secrets(True):
                envelope = self.submit(**defaults)
            yield envelope
        finally:
            self.db.rollback()

    def _run_builder(self) -> Json | None:
        """What the posted form's builder makes of its fields, if it names one."""
        name = self.typed.get("_builder")
        if not name:
            return None
        builders = self.site.builders
        build = builders[limits.choice(name, "builder", builders)]
        return build(self.typed)


class PageView(NamedTuple):
    path: str
    template: str
    view: View


class Panel(NamedTuple):
    """A product's own part of Home, in one of its sections."""

    section: str
    template: str
    view: View


class GroupPages(NamedTuple):
    """Where Home and the search lead, for one kind of `Group`. `{id}` is an item's."""

    item: str
    whole_list: str
    # The table's kind, if the ids are those of records that may be shared.
    record_kind: str | None = None
    # The page that finds more of them, for the parameter `q`.
    search: str | None = None
    # Whether these never leave the machine.
    is_local: bool = False


def _refuse_unknown_page(visit: Visit, _: str) -> Mapping[str, Any]:
    raise NotFoundError("There is no such page.", recovery="Check the address.")


ANY_OTHER_PAGE = PageView("/{_:path}", "error.html", _refuse_unknown_page)


@dataclass
class Site:
    """`folder` holds `templates/` and `static/site.css`. `navigation` maps labels to paths."""

    product: Product
    folder: Path
    navigation: Mapping[str, str]
    fill_demo: Callable[[sqlite3.Connection, datetime], None]
    # Further names that the templates may use.
    helpers: Mapping[str, Any] = field(default_factory=dict)
    # The pages' own templates for the tools' messages, by code.
    wording: Mapping[str, str] = field(default_factory=dict)
    # What to call a field of a tool that has no label in the posted form, by its path.
    labels: Mapping[str, str] = field(default_factory=dict)
    # The labels of those pages that stand in the main menu when all products are served.
    featured: Sequence[str] = ()
    group_pages: Mapping[str, GroupPages] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list, init=False)
    sharing: SharingTerms | None = field(default=None, init=False)
    pages: list[PageView] = field(default_factory=list, init=False)
    builders: dict[str, InputBuilder] = field(default_factory=dict, init=False)
    actions: dict[str, Action] = field(default_factory=dict, init=False)

    def page(self, path: str, template: str) -> Callable[[V], V]:
        """Register `view(visit, **path_parameters)`, which reads what the template shows."""

        def register(view: V) -> V:
            self.pages.append(PageView(path, template, view))
            return view

        return register

    def panel(self, section: str, template: str) -> Callable[[V], V]:
        """Register `view(visit)`. Its template replaces the product's lists in that section."""

        def register(view: V) -> V:
            self.panels.append(Panel(section, template, view))
            return view

        return register

    def action(self, act: A) -> A:
        """Register what only a person may do, so no tool has it. A form names it like a tool."""
        self.actions[act.__name__] = act
        return act

    def builder(self, build: B) -> B:
        """Register how a form's fields become tool input, where their names alone can't say it."""
        self.builders[build.__name__] = build
        return build
