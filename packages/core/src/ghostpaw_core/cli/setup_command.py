"""The command that connects a product to Codex CLI, Gemini CLI or Cursor."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.text import format_count
from ghostpaw_core.text.secrets import mask_secrets
from ghostpaw_core.tools import no_op, success

if TYPE_CHECKING:
    from ghostpaw_core.clients.setup import Edit


def register(cli: Runner) -> None:
    @cli.app.command(rich_help_panel=PANEL)
    def setup(
        client: Annotated[str, typer.Argument(help="codex-cli, gemini or cursor.")],
        project: Annotated[
            bool, typer.Option("--project", help="For the current folder, and not for the user.")
        ] = False,
        dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
        remove: Annotated[bool, typer.Option("--remove", help="Take it all out again.")] = False,
    ) -> None:
        """Write the server, the hooks and the skill into a client's settings."""
        from ghostpaw_core.clients.catalogue import CLIENTS
        from ghostpaw_core.clients.setup import Setup

        chosen = CLIENTS[limits.choice(client, "client", CLIENTS)]
        folder = Path.cwd() if project else None
        edits = Setup(cli.product, chosen, folder, cli.db_path).plan(remove=remove)
        data = {"files": [edit.file for edit in edits], "dryRun": dry_run}
        if not edits:
            state = "has nothing of" if remove else "is already set up for"
            cli.show(no_op(f"{chosen.title} {state} {cli.product.command}.", data))
        for edit in () if dry_run else edits:
            edit.apply()
        summary = (
            f"{'Would change' if dry_run else 'Changed'} {format_count(len(edits), 'file')} "
            f"of {chosen.title}.{'' if remove else f' {chosen.trust}'}"
        )
        lines = [summary, *_changes(edits, dry_run)]
        cli.show(success(summary, data), lambda _: cli.print_text("\n".join(lines)))


def _changes(edits: "list[Edit]", in_full: bool) -> Iterator[str]:
    from difflib import unified_diff

    for file, before, after in edits:
        if file.parent.name != "references":
            yield f"  {file.parent if file.name == 'SKILL.md' else file}"
        if in_full and file.suffix != ".md":
            old, new = (before or "").splitlines(), (after or "").splitlines()
            # Without the lines around a change, which may hold another server's key.
            changed = list(unified_diff(old, new, n=0))[2:]
            yield from (
                f"    {mask_secrets(line)}" for line in changed if not line.startswith("@@")
            )
