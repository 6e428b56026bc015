"""`ghostpaw backup`."""

from pathlib import Path
from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli import data_commands
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.storage import database_path
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.replies import exit_with_replies, run_for_each
from ghostpaw_core.tools import no_op


def add_command(suite: Suite) -> None:
    suite.add_command("backup", bind(save_backups, suite), data_commands.PANEL)


def save_backups(
    suite: Suite,
    folder: Annotated[str, typer.Argument(help="Gets a file for each product.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier copies.")] = False,
) -> None:
    """Save a consistent copy of every database, with all projects, also while they are in use."""
    suite.use_json_if_piped()
    target = Path(folder).expanduser()
    if not folder or target.is_file():
        raise limits.invalid_field("The backup's path", "must name a folder")
    target.mkdir(mode=0o700, parents=True, exist_ok=True)

    def save_backup(cli: Runner) -> None:
        file = database_path(cli.product.name, None)
        if not file.exists():
            cli.exit_with_summary(no_op(f"Nothing to save: there is no database at {file}."))
        if transfer := cli.product.transfer:
            copy = target / f"{cli.product.name}.db"
            data_commands.save_backup(cli, transfer, str(copy), overwrite)

    exit_with_replies(suite, run_for_each(suite, suite.products, save_backup))
