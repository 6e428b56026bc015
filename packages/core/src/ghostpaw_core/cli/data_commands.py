"""The commands that move a product's data in and out, and check its file."""

import os
import shlex
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ghostpaw_core.cli.import_reply import import_envelope, print_import
from ghostpaw_core.cli.progress import ProgressLine
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.errors import ClarificationError, StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.storage import open_database
from ghostpaw_core.tools import Envelope, failure, success, warning
from ghostpaw_core.tools.envelope import to_json
from ghostpaw_core.transfer import Diagnosis, Transfer
from ghostpaw_core.transfer.checkup import OK
from ghostpaw_core.transfer.service import OWN_EXPORT_FORMAT

PANEL = "Your data"
AllProjects = Annotated[bool, typer.Option("--all", help="Every project, whichever is current.")]


def add_commands(cli: Runner, transfer: Transfer) -> None:
    _add_import_command(cli, transfer)
    if not cli.has_command("export"):
        _add_export_command(cli, transfer)
    cli.add_command("backup", bind(save_backup, cli, transfer), PANEL)
    cli.add_command("restore-backup", bind(restore_backup, cli, transfer), PANEL)
    cli.add_command("doctor", bind(run_doctor, cli, transfer), PANEL)


def _add_import_command(cli: Runner, transfer: Transfer) -> None:
    """It is declared here, as its options depend on the product's formats."""
    formats = ", ".join([OWN_EXPORT_FORMAT, *transfer.readers])
    format_option = typer.Option(help=f"Told from the file, or one of: {formats}.")
    dry_run_option = typer.Option("--dry-run", "--dryRun", help="Only report.")
    update_option = typer.Option(
        "--update",
        help="Correct or forget what has left the file since its last import, and verify the rest.",
        hidden=not any(reader.updates for reader in transfer.readers.values()),
    )

    def import_file(
        files: Annotated[list[str], typer.Argument(help="Also folders. - reads standard input.")],
        format: Annotated[str | None, format_option] = None,
        dry_run: Annotated[bool, dry_run_option] = False,
        update: Annotated[bool, update_option] = False,
    ) -> None:
        """Add the records of files and folders, all or nothing."""
        cli.use_json_if_piped()
        sources = [sys.stdin.buffer if file == "-" else file for file in dict.fromkeys(files)]

        def run_import() -> Envelope:
            try:
                report = transfer.import_files(
                    db,
                    sources,
                    format=format,
                    dry_run=dry_run,
                    update=update,
                    keep_secret=cli.keeps_secret,
                    progress=ProgressLine(),
                )
            except ClarificationError as question:
                return failure(question)
            return import_envelope(report)

        with cli.open_database() as db:
            if transfer.vectors:
                cli.prepare_model()
            # A pipe can't be read a second time.
            can_repeat = all(Path(file).is_file() or Path(file).is_dir() for file in files)
            envelope = cli.run_asking(run_import, can_repeat=can_repeat)
        cli.exit_with_data(envelope, render=partial(print_import, envelope["summary"]))

    cli.add_command("import", import_file, PANEL)


def _add_export_command(cli: Runner, transfer: Transfer) -> None:
    formats = ", ".join([OWN_EXPORT_FORMAT, *transfer.writers])

    def export(
        format: Annotated[str, typer.Option(help=f"One of: {formats}.")] = OWN_EXPORT_FORMAT,
        all_projects: AllProjects = False,
    ) -> None:
        """Write your data to standard output. With --scope, only that project's."""
        only = choose_export_scope(cli, format, all_projects)
        with cli.open_database() as db:
            output = cli.output(is_json=format == OWN_EXPORT_FORMAT)
            transfer.export(db, output, format=format, only=only)
        cli.print_notices()

    cli.add_command("export", export, PANEL)


def choose_export_scope(cli: Runner, format: str, all_projects: bool) -> str | None:
    """The `only` of an export. Other formats than our own follow the variable, as lists do."""
    if all_projects:
        if cli.scope_flag is not None:
            raise typer.BadParameter("Give --scope or --all, not both.")
        return scope.ALL
    if cli.scope_flag is not None or format != OWN_EXPORT_FORMAT:
        return cli.scope_flag
    # The export may be meant as a whole backup, or to be handed to this project's people.
    current = os.environ.get(scope.VARIABLE, "").strip()
    if current and current.lower() != scope.ALL:
        raise ClarificationError(
            f"{scope.VARIABLE} is set. Export only that project, or every project?",
            missing=["scope"],
            options=[f"--scope {shlex.quote(current)}", "--all"],
        )
    return None


def save_backup(
    cli: Runner,
    transfer: Transfer,
    file: str,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
) -> None:
    """Save a consistent copy of the database, also while it is in use, in the format it has."""
    cli.use_json_if_piped()
    backup_file = transfer.backup(cli.db_path, file, overwrite=overwrite)
    data = {"file": backup_file, "bytes": backup_file.stat().st_size}
    cli.exit_with_data(success(f"Saved a copy as {backup_file}.", data))


def restore_backup(cli: Runner, transfer: Transfer, file: str) -> None:
    """Put a backup in the database's place, also while it is in use. The old state is kept."""
    cli.use_json_if_piped()
    result = transfer.restore_backup(file, cli.db_path)
    summary = f"Restored {result.file.name}."
    if result.replaced:
        summary += f" What it replaced is kept as {result.replaced}."
    warnings = []
    if len(result.products) > 1:
        products = " and ".join(result.products)
        message = f"The file holds {products}, and all went back to the backup."
        warnings.append(warning("shared_file", message))
    cli.exit_with_summary(success(summary, result, warnings=warnings))


def run_doctor(
    cli: Runner,
    transfer: Transfer,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Make the index and other derived data anew.")
    ] = False,
) -> None:
    """Check the database, its search index, the model and the clients."""
    from ghostpaw_core.hooks import quiet
    from ghostpaw_core.setup.connections import describe_connection, list_connections

    cli.use_json_if_piped()
    with closing(open_database(transfer.schema, cli.db_path, refuse_damage=False)) as db:
        if rebuild and transfer.vectors:
            cli.prepare_model()
        diagnosis = transfer.doctor(db, rebuild=rebuild, progress=ProgressLine())
        envelope = _doctor_envelope(diagnosis)
        if diagnosis.healthy and cli.product.extra_checks:
            envelope["data"] |= cli.product.extra_checks(db)
    if quiet.is_project_quiet():
        envelope["data"]["quiet"] = quiet.describe_quiet_project(cli.product.command)
    connections = list_connections(cli.product, diagnosis.file)
    if cli.is_piped:
        envelope["data"]["clients"] = to_json(connections)
    else:
        for connection in connections:
            envelope["data"][connection.client] = describe_connection(connection)
    cli.exit_with_data(envelope)


def _doctor_envelope(diagnosis: Diagnosis) -> Envelope:
    if not diagnosis.healthy:
        return failure(_damage_error(diagnosis)) | {"data": to_json(diagnosis)}
    warnings = []
    if diagnosis.wal_reset_race:
        message = (
            f"SQLite {diagnosis.sqlite_version} has the WAL-reset race, which can lose a write. "
            "GhostPaw avoids it, but while it runs, let no other program write to this file. "
            "SQLite 3.51.3, 3.50.7 and 3.44.6 are mended."
        )
        warnings.append(warning("wal_reset_race", message))
    return success("The file is sound.", diagnosis, warnings=warnings)


def _damage_error(diagnosis: Diagnosis) -> StorageError:
    if diagnosis.integrity == OK:
        return StorageError(f"{diagnosis.search_index}.", recovery="Run `doctor --rebuild`.")
    return StorageError(f"The file is damaged: {diagnosis.integrity}", recovery="Restore a backup.")
