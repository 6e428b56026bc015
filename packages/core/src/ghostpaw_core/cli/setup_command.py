"""The command that connects a product to a client."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.clients import list_setup_clients
from ghostpaw_core.errors import ConflictError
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
    from ghostpaw_core.setup.files import Changes, refuse_links_out_of, remove_empty_folders
    from ghostpaw_core.setup.options import resolve_given_options
    from ghostpaw_core.setup.plan import SetupPlanner
    from ghostpaw_core.setup.servers import Server

    target = _CLIENTS[limits.choice(client, "client", _CLIENTS)]
    files = target.settings_files(Path.cwd() if project else None)
    changes = Changes()
    planner = SetupPlanner(Server.for_product(cli.product), target, files, changes)
    [skill] = planner.skills
    if remove:
        planner.remove()
    elif skill.holds_another_skill():
        raise ConflictError(f"{skill.folder} holds another skill.", recovery="Move or rename it.")
    else:
        planner.install(resolve_given_options(cli.db_path, cli.scope_flag), is_for_project=project)

    edits = changes.list_edits()
    if project:
        refuse_links_out_of(Path.cwd(), edits)
    data = {"files": [edit.file for edit in edits], "dryRun": dry_run}
    if not edits:
        state = "has nothing of" if remove else "is already set up for"
        summary = " ".join([f"{target.title} {state} {cli.product.command}.", *planner.notes])
        cli.exit_with_summary(no_op(summary, data))
    if not dry_run:
        changes.apply()
        remove_empty_folders([*skill.list_folders(), files.skills])

    verb = "Would change" if dry_run else "Changed"
    sentences = [f"{verb} {format_count(len(edits), 'file')} of {target.title}.", *planner.notes]
    if not remove:
        sentences.append(target.trust_notice)
    summary = " ".join(sentences)
    lines = [summary, *_describe_edits(edits, skill.folder, with_changes=dry_run)]
    cli.exit_with_summary(success(summary, data), lambda _: cli.print_text("\n".join(lines)))


def _describe_edits(edits: "list[FileEdit]", skill: Path, *, with_changes: bool) -> list[str]:
    """A line for each settings file, and one for the whole skill."""
    settings_edits = [edit for edit in edits if not edit.file.is_relative_to(skill)]
    lines = []
    for edit in settings_edits:
        lines.append(f"  {edit.file}")
        if with_changes:
            lines.extend(f"    {mask_secrets(line)}" for line in _changed_lines(edit))
    if settings_edits != edits:
        lines.append(f"  {skill}")
    return lines


def _changed_lines(edit: "FileEdit") -> list[str]:
    from difflib import unified_diff

    old_lines = (edit.before or "").splitlines()
    new_lines = (edit.after or "").splitlines()
    # Without the lines around a change, which may hold another server's key.
    diff = list(unified_diff(old_lines, new_lines, n=0))
    # The first two lines are the diff's header, and `@@` lines give positions.
    return [line for line in diff[2:] if not line.startswith("@@")]
