"""Finding one project in all products. Each has its own list, and may not have seen it yet."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import ClarificationError, GhostPawError
from ghostpaw_core.projects import registry, scope
from ghostpaw_core.projects.catalogue import get_existing_scope
from ghostpaw_core.storage import atomic
from ghostpaw_core.suite.app import Suite


class KnownProject(NamedTuple):
    """What the user typed, the products that know it by that, and what it means there."""

    typed_name: str
    product_names: tuple[str, ...] = ()
    scope: str | None = None
    folder: Path | None = None


def look_up_project(suite: Suite, name: str) -> KnownProject:
    """Asks if the name means different projects in different products."""
    suite.use_json_if_piped()
    if scope.is_folder(name):
        return KnownProject(name)
    product_names = []
    folders: dict[str, Path | None] = {}
    for product in suite.products:
        if not product.projects:
            continue
        try:
            with closing(product.connect()) as db:
                with atomic(db):
                    product.projects.register_outside_projects(db, name)
                    stored = get_existing_scope(db, name)
                folders[stored] = folders.get(stored) or scope.working_folder(db, stored)
        except ClarificationError:
            raise
        except GhostPawError:
            # It doesn't know the name. Any other cause is reported when its command runs.
            continue
        product_names.append(product.name)

    if not folders:
        return KnownProject(name)
    if len({folder or stored for stored, folder in folders.items()}) > 1:
        raise ClarificationError(
            f"Several projects are called {name}. Which is meant?",
            reason="ambiguous_target",
            missing=["scope"],
            options=[str(folder or stored) for stored, folder in folders.items()],
        )
    stored, folder = folders.popitem()
    return KnownProject(name, tuple(product_names), stored, folder)


def name_in_product(cli: Runner, project: KnownProject) -> str:
    """A name that this product accepts. A project that only others know is registered."""
    if project.scope is None or cli.product.name in project.product_names:
        return project.typed_name
    if project.folder:
        return str(project.folder)
    with cli.open_database() as db, atomic(db):
        if not registry.find_project(db, project.scope):
            registry.save_project(db, project.scope)
    return project.scope
