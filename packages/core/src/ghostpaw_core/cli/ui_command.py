"""The command that serves a product's pages."""

from importlib import import_module
from typing import Annotated

import typer

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.product.declaration import Ui

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")]
OpensBrowser = Annotated[bool, typer.Option(help="Open the pages in a browser.")]
Demo = Annotated[bool, typer.Option("--demo", help="Show a throwaway example.")]


def add_command(cli: Runner, pages: Ui) -> None:
    """It is declared here, as its usual port depends on the product."""

    @cli.app.command()
    def ui(port: Port = pages.port, browser: OpensBrowser = True, demo: Demo = False) -> None:
        """See and correct your data in a browser."""
        from ghostpaw_core.web.server import ServerPlan, serve

        product = cli.product
        site = import_module(pages.module).site
        plan = ServerPlan(product.name.capitalize(), product.command, [site], cli.db_path)
        serve(plan, port=port, demo=demo, browser=browser)
