"""`ghostpaw ui`."""

from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from ghostpaw_core.cli.data_commands import AllProjects
from ghostpaw_core.cli.runner import bind
from ghostpaw_core.cli.ui_command import Demo, OpensBrowser, Port
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.projects.checkout import checkout_of
from ghostpaw_core.suite import NAME
from ghostpaw_core.suite.app import Suite

_USUAL_PORT = 7776


def add_command(suite: Suite) -> None:
    suite.add_command("ui", bind(serve_pages, suite), "Your work")


def serve_pages(
    suite: Suite,
    port: Port = _USUAL_PORT,
    browser: OpensBrowser = True,
    demo: Demo = False,
    all_projects: AllProjects = False,
) -> None:
    """Follow the agents and decide in a browser, with all products at one address."""
    from ghostpaw_core.suite.pages.routes import list_routes
    from ghostpaw_core.web.server import ServerPlan, serve

    if not demo and (all_projects or _is_in_project(suite)):
        suite.follow_project(all_projects)
    sites = [import_module(product.ui.module).site for product in suite.products if product.ui]
    plan = ServerPlan("GhostPaw", NAME, sites, list_spanning_routes=list_routes)
    serve(plan, port=port, demo=demo, browser=browser)


def _is_in_project(suite: Suite) -> bool:
    """From any other folder, such as the home folder, the pages start with all projects."""
    try:
        folder = Path.cwd()
    except FileNotFoundError:
        return False
    if checkout_of(folder):
        return True
    for product in suite.products:
        with suppress(StorageError), closing(product.connect()) as db:
            if product.has_projects and scope.match_scope(db, ".").is_known:
                return True
    return False
