"""What stands around every page of a server: its menus, its project and its version."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from starlette.requests import Request

from ghostpaw_core.web.address import project_root
from ghostpaw_core.web.guard import Guard
from ghostpaw_core.web.project_choice import ProjectChoice, choose_project
from ghostpaw_core.web.served_site import ServedSite, read_version


class Link(NamedTuple):
    label: str
    # Below the frame's `top`.
    path: str
    is_current: bool


@dataclass(frozen=True, kw_only=True)
class Frame:
    title: str
    entrance: str
    project: ProjectChoice
    # The product's folder in the address, and the page's path within that.
    mount: str
    path: str
    main_menu: Sequence[Link]
    # The pages of one product, where the main menu has the products.
    product_menu: Sequence[Link]
    has_search: bool
    demo: bool
    version: str

    @property
    def top(self) -> str:
        return project_root(self.entrance, self.project.name)

    @property
    def root(self) -> str:
        return self.top + self.mount

    @property
    def address(self) -> str:
        return self.root + quote(self.path)

    @property
    def path_after_switch(self) -> str:
        """A record's page belongs to one project, so switching leads to the list that it is in."""
        for link in (*self.product_menu, *self.main_menu):
            if link.is_current:
                return link.path
        return f"{self.mount}/"


@dataclass(frozen=True)
class Portal:
    """The sites that one server shows. `command` started it."""

    title: str
    command: str
    sites: Sequence[ServedSite]
    guard: Guard
    demo: bool

    def build_frame(self, request: Request, served: ServedSite | None) -> Frame:
        """For a page of `served`, or for one that spans the products."""
        # First, so that a write during the rendering makes the page outdated.
        version = read_version([served] if served else self.sites)
        wanted = request.query_params.get("project", "").strip() or request.state.project
        address = request.scope["path"]
        mount = served.mount if served else ""
        is_alone = served is not None and not mount
        own_menu = _list_own_pages(served, address) if served else []
        return Frame(
            title=self.title,
            entrance=self.guard.entrance,
            project=choose_project(self.sites, wanted),
            mount=mount,
            path=address.removeprefix(mount),
            main_menu=own_menu if is_alone else self._list_products(address),
            product_menu=[] if is_alone else own_menu,
            has_search=not is_alone,
            demo=self.demo,
            version=version,
        )

    def _list_products(self, address: str) -> list[Link]:
        links = [Link("Home", "/", address == "/")]
        for served in self.sites:
            links += [_link_to(served, label, address) for label in served.site.featured]
        is_featured = any(link.is_current for link in links)
        for served in self.sites:
            is_current = address.startswith(f"{served.mount}/") and not is_featured
            links.append(Link(served.name.capitalize(), f"{served.mount}/", is_current))
        return links


def _list_own_pages(served: ServedSite, address: str) -> list[Link]:
    """Beside other products, a featured page stands in the main menu alone."""
    links = [_link_to(served, label, address) for label in served.site.navigation]
    if not served.mount:
        return links
    if any(link.is_current and link.label in served.site.featured for link in links):
        return []
    return [link for link in links if link.label not in served.site.featured]


def _link_to(served: ServedSite, label: str, address: str) -> Link:
    own_path = served.site.navigation[label]
    path = served.mount + own_path
    is_current = address == path or (own_path != "/" and address.startswith(f"{path}/"))
    return Link(label, path, is_current)
