"""Serving a site on loopback, from the user's file or from a throwaway example."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from ghostpaw_core import clock
from ghostpaw_core.errors import ConflictError, GhostPawError
from ghostpaw_core.projects import scope
from ghostpaw_core.storage.live import LiveFile
from ghostpaw_core.web.app import create_app
from ghostpaw_core.web.guard import HOST, Guard
from ghostpaw_core.web.site import Site


def serve(site: Site, db_path: str | Path | None, *, port: int, demo: bool, browser: bool) -> None:
    """Print the address on standard output once it is listening, and serve until interrupted."""
    # SIGTERM would otherwise end the process without removing the example's folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        listener = stack.enter_context(_listen(port))
        if demo:
            folder = stack.enter_context(TemporaryDirectory(prefix="ghostpaw-demo-"))
            db_path = Path(folder, f"{site.product.name}.db")
        file = LiveFile(partial(site.product.connect, db_path))
        stack.callback(file.close)
        with file.use() as db:
            if demo:
                site.fill_demo(db, clock.now())
            if site.product.has_projects:
                # Register this folder's project now, so that forms offer it before it has records.
                with suppress(GhostPawError):
                    scope.resolve_for_writing(db, None)

        bound_port = listener.getsockname()[1]
        guard = Guard(bound_port)
        app = create_app(site, file, guard, demo=demo)
        print(guard.address(), flush=True)
        if browser:
            address = guard.address(single_use=True)
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            app, log_level="warning", ws="none", lifespan="off", proxy_headers=False
        )
        uvicorn.Server(config).run([listener])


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
