"""`ghostpaw hook` as typer shows it in the help. The command's start runs it without typer."""

from typing import Annotated

import typer

from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.hook_command import CLIENT_NAMES, KINDS_HELP
from ghostpaw_core.clients import DEFAULT_CLIENT
from ghostpaw_core.hooks.command import HookRequest, run_request
from ghostpaw_core.suite import NAME
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.hooks import load_hooks


def add_command(suite: Suite) -> None:
    suite.add_command("hook", run_hook, PANEL)


def run_hook(
    kind: Annotated[str, typer.Argument(help=KINDS_HELP)] = "start",
    prompt: Annotated[str, typer.Argument(help="Show what this would get, and why.")] = "",
    client: Annotated[str, typer.Option(help=f"{CLIENT_NAMES}.")] = DEFAULT_CLIENT,
) -> None:
    """Answer a client's event, from standard input, for all products. This never fails."""
    run_request(NAME, load_hooks(kind), HookRequest(kind, prompt, client, None))
