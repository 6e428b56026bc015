"""The command that connects a product to a client."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.clients import list_setup_clients
from ghostpaw_core.text import format_count
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import no_op, success

if TYPE_CHECKING:
    from ghostpaw_core.setup.files import FileEdit

_CLIENTS = {client.name: client for client in list_setup_clients()}


def add_command(cli: Runner) -> None:
    cli.add_command("setup", bind(set_up_client, cli), PANEL)


def _client_help() -> str:
    *names, last_name = _CLIENTS
    return f"{', '.join(names)} or {last_name}."


def set_up_client(
    cli: Runner,
    client: Annotated[str, typer.Argument(help=_client_help())],
    project: Annotated[
        bool, typer.Option("--project", help="For the current folder, and not for the user.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take it all out again.")] = False,
) -> None:
    """Write the server, the hooks and the skill into a client's settings."""
    from ghostpaw_core.setup.plan import SetupPlanner

    target = _CLIENTS[limits.choice(client, "client", _CLIENTS)]
    folder = Path.cwd() if project else None
    planner = SetupPlanner(cli.product, target, folder)
    edits = planner.plan_removal() if remove else planner.plan_install(cli.db_path)

    data = {"files": [edit.file for edit in edits], "dryRun": dry_run}
    if not edits and remove:
        cli.exit_with_summary(no_op(f"{target.title} has nothing of {cli.product.command}.", data))
    if not edits:
        cli.exit_with_summary(
            no_op(f"{target.title} is already set up for {cli.product.command}.", data)
        )
    if not dry_run:
        for edit in edits:
            edit.apply()

    verb = "Would change" if dry_run else "Changed"
    summary = f"{verb} {format_count(len(edits), 'file')} of {target.title}."
    if not remove:
        summary += f" {target.trust_notice}"
    lines = [summary, *_describe_edits(edits, with_changes=dry_run)]
    cli.exit_with_summary(success(summary, data), lambda _: cli.print_text("\n".join(lines)))


def _describe_edits(edits: "list[FileEdit]", *, with_changes: bool) -> list[str]:
    """A line for each settings file, and one for the whole skill."""
    lines = []
    for edit in edits:
        if edit.file.name == "SKILL.md":
            lines.append(f"  {edit.file.parent}")
        elif edit.file.parent.name != "references":
            lines.append(f"  {edit.file}")
            if with_changes:
                lines.extend(f"    {mask_secrets(line)}" for line in _changed_lines(edit))
    return lines


def _changed_lines(edit: "FileEdit") -> list[str]:
    from difflib import unified_diff

    old_lines = (edit.before or "").splitlines()
    new_lines = (edit.after or "").splitlines()
    # Without the lines around a change, which may hold another server's key.
    diff = list(unified_diff(old_lines, new_lines, n=0))
    # The first two lines are the diff's header, and `@@` lines give positions.
    return [line for line in diff[2:] if not line.startswith("@@")]
