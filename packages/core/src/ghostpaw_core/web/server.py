"""Serving sites on loopback, from the user's files or from a throwaway example."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import uvicorn
from starlette.routing import BaseRoute

from ghostpaw_core import clock
from ghostpaw_core.errors import ConflictError, GhostPawError
from ghostpaw_core.projects import scope
from ghostpaw_core.web.app import create_app
from ghostpaw_core.web.frame import Portal
from ghostpaw_core.web.guard import HOST, Guard
from ghostpaw_core.web.project_choice import choose_project
from ghostpaw_core.web.served_site import ServedSite
from ghostpaw_core.web.site import Site

_DEMO_PROJECT = "shop"


class ServerPlan(NamedTuple):
    """What a command serves. With pages that span the sites, each site has a folder of its name."""

    title: str
    command: str
    sites: Sequence[Site]
    db_path: str | Path | None = None
    list_spanning_routes: Callable[[Portal], Sequence[BaseRoute]] | None = None


def serve(plan: ServerPlan, *, port: int, demo: bool, browser: bool) -> None:
    """Print the address on standard output once it is listening, and serve until interrupted."""
    # SIGTERM would otherwise end the process without removing the example's folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    if any(site.product.embeds for site in plan.sites):
        from ghostpaw_core.embeddings import prepare_model

        prepare_model(background=True)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        listener = stack.enter_context(_listen(port))
        guard = Guard(listener.getsockname()[1])
        sites = _open_sites(plan, demo, stack)
        # A scope that no page could show is refused here.
        choose_project(sites, None)
        portal = Portal(plan.title, plan.command, sites, guard, demo)
        spanning_routes: Sequence[BaseRoute] = []
        if plan.list_spanning_routes:
            spanning_routes = plan.list_spanning_routes(portal)
        app = create_app(portal, spanning_routes)

        print(guard.address(), flush=True)
        if browser:
            address = guard.address(single_use=True)
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", proxy_headers=False
        )
        uvicorn.Server(config).run([listener])


def _open_sites(plan: ServerPlan, demo: bool, stack: ExitStack) -> list[ServedSite]:
    demo_folder = None
    if demo:
        demo_folder = stack.enter_context(TemporaryDirectory(prefix="ghostpaw-demo-"))
        os.environ[scope.VARIABLE] = _DEMO_PROJECT
    sites = []
    errors = []
    for site in plan.sites:
        name = site.product.name
        db_path = Path(demo_folder, f"{name}.db") if demo_folder else plan.db_path
        served = ServedSite(site, db_path, f"/{name}" if plan.list_spanning_routes else "")
        stack.callback(served.file.close)
        sites.append(served)
        try:
            _prepare_file(served, demo)
        except GhostPawError as error:
            errors.append(error)
    # While one product works, the others' pages say what is wrong with their files.
    if len(errors) == len(sites):
        raise errors[0]
    return sites


def _prepare_file(served: ServedSite, demo: bool) -> None:
    with served.file.use() as db:
        if demo:
            served.site.fill_demo(db, clock.now())
        if served.site.product.has_projects:
            # Register this folder's project now, so that its name in the address lasts.
            with suppress(GhostPawError):
                scope.resolve_for_writing(db, None)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ConflictError(
            f"Can't listen on port {port}: {os.strerror(error.errno or 0)}.",
            recovery="Name another with --port; 0 picks a free one.",
        ) from None
    # Otherwise each reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
