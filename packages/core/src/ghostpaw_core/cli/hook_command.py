"""`hook` as typer shows it in the help. A product's command runs it without typer."""

from typing import Annotated

import typer

from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.hooks.command import Request, run
from ghostpaw_core.hooks.dispatch import Hooks
from ghostpaw_core.hooks.events import CLAUDE_CODE, CLIENTS

_KINDS = "start (the brief), prompt, file, subagent, stop or compact; or explain, with a prompt."


def register(cli: Runner) -> None:
    product = cli.product

    @cli.app.command(rich_help_panel=PANEL)
    def hook(
        kind: Annotated[str, typer.Argument(help=_KINDS)] = "start",
        prompt: Annotated[str, typer.Argument(help="Show what this would get, and why.")] = "",
        client: Annotated[str, typer.Option(help=f"{', '.join(CLIENTS)}.")] = CLAUDE_CODE,
    ) -> None:
        """Answer a client's event, which is read from standard input. This never fails."""
        hooks = product.hooks or Hooks(product.schema, product.brief, product.brief_chars)
        run(hooks, Request(kind, prompt, client, cli.db_path))
