"""The commands that move a product's data in and out, and check its file."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Annotated, Any

import typer

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import StorageError
from ghostpaw_core.storage import open_database
from ghostpaw_core.text import clip, format_count
from ghostpaw_core.tools import Envelope, failure, no_op, ref, success, warning
from ghostpaw_core.tools.envelope import Json, dumps, to_json
from ghostpaw_core.transfer import Diagnosis, ImportReport, Remark, Transfer
from ghostpaw_core.transfer.checkup import OK
from ghostpaw_core.transfer.service import NATIVE

PANEL = "Your data"

# These keep a report under 40 KB. The library's report is whole.
_MOST_ENTITIES = 100
_MOST_LINES = 30
_REMARK_BYTES = 8_000


def register(cli: Runner, transfer: Transfer) -> None:
    command = cli.app.command
    reads = f"Told from the file, or one of: {', '.join([NATIVE, *transfer.readers])}."
    writes = f"One of: {', '.join([NATIVE, *transfer.writers])}."
    updating = typer.Option(
        "--update",
        help="Correct or forget what has left the file since its last import, and verify the rest.",
        hidden=not any(reader.updates for reader in transfer.readers.values()),
    )

    @command("import", rich_help_panel=PANEL)
    def import_file(
        file: Annotated[str, typer.Argument(help="- reads standard input.")],
        format: Annotated[str | None, typer.Option(help=reads)] = None,
        dry_run: Annotated[
            bool, typer.Option("--dry-run", "--dryRun", help="Only report.")
        ] = False,
        update: Annotated[bool, updating] = False,
    ) -> None:
        """Add a file's records, all or nothing."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            cli.prepare_model(bool(transfer.vectors))
            source = sys.stdin.buffer if file == "-" else file
            report = transfer.import_file(
                db, source, format=format, dry_run=dry_run, update=update, progress=_ProgressLine()
            )
        envelope = _import_envelope(report)
        cli.reply(envelope, render=lambda data: _print_remarks(envelope["summary"], data))

    @cli.default_command(PANEL)
    def export(format: Annotated[str, typer.Option(help=writes)] = NATIVE) -> None:
        """Write your data to standard output. With --scope, only that project's."""
        with cli.database() as db:
            out = cli.output(is_json=format == NATIVE)
            transfer.export(db, out, format=format, only=cli.scope_flag)
        cli.print_notices()

    @command(rich_help_panel=PANEL)
    def backup(
        file: str,
        overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    ) -> None:
        """Save a consistent copy of the database, also while it is in use."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            saved = transfer.backup(db, file, overwrite=overwrite)
        cli.reply(
            success(f"Saved a copy as {saved}.", {"file": saved, "bytes": saved.stat().st_size})
        )

    @command("restore-backup", rich_help_panel=PANEL)
    def restore_backup(file: str) -> None:
        """Put a backup in the database's place, also while it is in use. The old state is kept."""
        cli.wants_json = cli.piped
        done = transfer.restore_backup(file, cli.db_path)
        kept = f" What it replaced is kept as {done.replaced}." if done.replaced else ""
        both = f"The file holds {' and '.join(done.products)}, and all went back to the backup."
        warnings = [warning("shared_file", both)] if len(done.products) > 1 else []
        cli.show(success(f"Restored {done.file.name}.{kept}", done, warnings=warnings))

    @command(rich_help_panel=PANEL)
    def doctor(
        rebuild: Annotated[
            bool, typer.Option("--rebuild", help="Make the index and other derived data anew.")
        ] = False,
    ) -> None:
        """Check the database, its search index, the model and the clients."""
        from ghostpaw_core.clients.connections import describe_connection, list_connections

        cli.wants_json = cli.piped
        with closing(open_database(transfer.schema, cli.db_path, refuse_damage=False)) as db:
            cli.prepare_model(rebuild and bool(transfer.vectors))
            found = transfer.doctor(db, rebuild=rebuild, progress=_ProgressLine())
        envelope = _doctor_envelope(found)
        clients = list_connections(cli.product, found.file)
        if cli.piped:
            envelope["data"]["clients"] = to_json(clients)
        else:
            envelope["data"] |= {one.client: describe_connection(one) for one in clients}
        cli.reply(envelope)


class _ProgressLine:
    """Progress on standard error: rewritten in place on a terminal, else a line now and then."""

    _LARGE = 1_000

    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._pause = 0.2 if self._on_terminal else 2.0
        self._due = time.monotonic() + 1
        self._shown = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        ends = done == total and (total >= self._LARGE or stage == self._shown)
        if ends or time.monotonic() >= self._due:
            self._due, self._shown = time.monotonic() + self._pause, stage
            end = "\r" if self._on_terminal and not ends else "\n"
            print(f"{stage}: {done:,} of {total:,}", end=end, file=sys.stderr, flush=True)


def _doctor_envelope(found: Diagnosis) -> Envelope:
    if found.healthy:
        race = (
            f"SQLite {found.sqlite_version} has the WAL-reset race, which can lose a write. "
            "GhostPaw avoids it, but while it runs, let no other program and no release before 0.2 "
            "write to this file. SQLite 3.51.3, 3.50.7 and 3.44.6 are mended."
        )
        warnings = [warning("wal_reset_race", race)] if found.wal_reset_race else []
        return success("The file is sound.", found, warnings=warnings)
    if found.integrity == OK:
        error = StorageError(f"{found.search_index}.", recovery="Run `doctor --rebuild`.")
    else:
        error = StorageError(
            f"The file is damaged: {found.integrity}", recovery="Restore a backup."
        )
    return failure(error) | {"data": to_json(found)}


def _import_envelope(report: ImportReport) -> Envelope:
    added = Counter(each.kind for each in report.added)
    listed = ", ".join(f"{kind} {count:,}" for kind, count in added.items())
    summary = (
        f"{'Would add' if report.dry_run else 'Added'} {format_count(added.total(), 'record')}"
        f"{listed and f' ({listed})'} from {report.format}; "
        f"{len(report.skipped):,} skipped, {len(report.unmapped):,} not mapped."
    )
    if changes := ", ".join(f"{count:,} {how}" for how, count in report.updated.items()):
        summary += f" {'Would be' if report.dry_run else 'Of those held'}: {changes}."
    elif report.left:
        summary += f" {len(report.left):,} left the file but are held; --update settles them."
    left = (
        ref(each.kind, each.id)
        | to_json({"text": clip(each.text, 200), "replacedByLine": each.replaced_by_line})
        for each in report.left
    )
    data = {
        "format": report.format,
        "dryRun": report.dry_run or None,
        "added": added,
        "skipped": _grouped(report.skipped) or None,
        "unmapped": _grouped(report.unmapped) or None,
        "left": _fitted(left) or None,
        "updated": report.updated or None,
    }
    warnings = (warning(w.code, clip(f"Line {w.line}: {w.message}", 400)) for w in report.warnings)
    entities = [ref(each.kind, each.id) for each in report.added[:_MOST_ENTITIES] if each.id]
    outcome = success if added or report.updated else no_op
    return outcome(summary, data, entities=entities, warnings=_fitted(warnings, "left_out"))


def _grouped(remarks: Iterable[Remark]) -> list[Json]:
    lines: dict[str, list[int]] = {}
    for remark in remarks:
        lines.setdefault(clip(remark.message, 400), []).append(remark.line)
    return _fitted(
        {"message": message, "count": len(found), "lines": found[:_MOST_LINES]}
        for message, found in lines.items()
    )


def _fitted(remarks: Iterable[Json], code: str | None = None) -> list[Json]:
    """As many as fit, and then a word on the rest."""
    kept, room, rest = [], _REMARK_BYTES, 0
    for remark in remarks:
        room -= len(dumps(remark).encode(errors="replace"))
        if room >= 0:
            kept.append(remark)
        else:
            rest += 1
    more = to_json({"code": code, "message": f"{rest:,} more are not shown."})
    return [*kept, more] if rest else kept


def _print_remarks(summary: str, data: Mapping[str, Any]) -> None:
    from ghostpaw_core.cli.terminal import console, plain

    console().print(plain(summary, "bold green"))
    for each in data.get("left", ()):
        record = each.get("message") or f"#{each['id']} {each['text']}"
        line = f"Now line {each['replacedByLine']}" if "replacedByLine" in each else ""
        console().print(plain(f"Left the file: {record}"), plain(line, "dim"))
    for key, label in (("skipped", "Skipped"), ("unmapped", "Not mapped")):
        for group in data.get(key, ()):
            lines = ", ".join(map(str, group.get("lines", ())))
            more = ", …" if group.get("count", 0) > _MOST_LINES else ""
            console().print(
                plain(f"{label}: {group['message']}"), plain(lines and f"Line {lines}{more}", "dim")
            )
