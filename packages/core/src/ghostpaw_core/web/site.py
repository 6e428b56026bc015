"""What a product declares about its pages."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core.product import Product
from ghostpaw_core.tools.envelope import Json
from ghostpaw_core.web.forms import Typed

PAGE_SIZE = 25

View = Callable[..., Mapping[str, Any]]
InputBuilder = Callable[[Typed], Json]
V = TypeVar("V", bound=View)
B = TypeVar("B", bound=InputBuilder)


@dataclass(frozen=True)
class Visit:
    """One request. `typed` is the posted form, when it is previewed or was refused."""

    db: sqlite3.Connection
    now: datetime
    query: ImmutableMultiDict[str, str]
    typed: Typed

    def param(self, name: str) -> str | None:
        """A query parameter, or None if it is missing or blank."""
        return self.query.get(name, "").strip() or None

    def window(self, name: str = "page") -> dict[str, Any]:
        """The `limit` and `offset` of the list whose page number is in the parameter `name`."""
        number = self.param(name) or ""
        page = int(number) if number.isdecimal() and len(number) < 10 else 1
        return {"limit": PAGE_SIZE, "offset": max(page - 1, 0) * PAGE_SIZE}


class PageView(NamedTuple):
    path: str
    template: str
    view: View


@dataclass
class Site:
    """`folder` holds `templates/` and `static/site.css`. `navigation` maps labels to paths."""

    product: Product
    folder: Path
    navigation: Mapping[str, str]
    fill_demo: Callable[[sqlite3.Connection, datetime], None]
    # Further names that the templates may use.
    helpers: Mapping[str, Any] = field(default_factory=dict)
    pages: list[PageView] = field(default_factory=list, init=False)
    builders: dict[str, InputBuilder] = field(default_factory=dict, init=False)

    def page(self, path: str, template: str) -> Callable[[V], V]:
        """Register `view(visit, **path_parameters)`, which reads what the template shows."""

        def register(view: V) -> V:
            self.pages.append(PageView(path, template, view))
            return view

        return register

    def builder(self, build: B) -> B:
        """Register how a form's fields become tool input, where their names alone can't say it."""
        self.builders[build.__name__] = build
        return build
