"""`hook` as typer shows it in the help. A product's command runs it without typer."""

from typing import Annotated

import typer

from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.clients import DEFAULT_CLIENT, list_clients
from ghostpaw_core.hooks.command import HookRequest, run_request
from ghostpaw_core.hooks.context import Hooks

KINDS_HELP = (
    "start (the brief), prompt, file, command, failure, subagent, stop or compact; "
    "or explain, with a prompt."
)
CLIENT_NAMES = ", ".join(client.name for client in list_clients())


def add_command(cli: Runner) -> None:
    cli.add_command("hook", bind(run_hook, cli), PANEL)


def run_hook(
    cli: Runner,
    kind: Annotated[str, typer.Argument(help=KINDS_HELP)] = "start",
    prompt: Annotated[str, typer.Argument(help="Show what this would get, and why.")] = "",
    client: Annotated[str, typer.Option(help=f"{CLIENT_NAMES}.")] = DEFAULT_CLIENT,
) -> None:
    """Answer a client's event, which is read from standard input. This never fails."""
    product = cli.product
    hooks = product.hooks or Hooks(product.schema, product.brief, product.brief_chars)
    run_request(product.command, [hooks], HookRequest(kind, prompt, client, cli.db_path))
