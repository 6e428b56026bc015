"""The command that serves a product's pages."""

from importlib import import_module
from typing import Annotated

import typer

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.product.declaration import Ui


def add_command(cli: Runner, pages: Ui) -> None:
    """It is declared here, as its usual port depends on the product."""

    @cli.app.command()
    def ui(
        port: Annotated[
            int, typer.Option(min=0, max=65535, help="0 picks a free one.")
        ] = pages.port,
        browser: Annotated[bool, typer.Option(help="Open the pages in a browser.")] = True,
        demo: Annotated[bool, typer.Option("--demo", help="Show a throwaway example.")] = False,
    ) -> None:
        """See and correct your data in a browser."""
        from ghostpaw_core.web.server import serve

        if cli.product.embeds:
            from ghostpaw_core.embeddings import prepare_model

            prepare_model(background=True)
        serve(import_module(pages.module).site, cli.db_path, port=port, demo=demo, browser=browser)
