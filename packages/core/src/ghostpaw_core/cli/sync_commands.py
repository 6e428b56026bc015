"""The `sync` commands."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ghostpaw_core.cli import sync_replies
from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.errors import ClarificationError, InvalidStateError
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.sync.settings import CONFIRMATION_REQUIRED
from ghostpaw_core.text import format_count, one_line
from ghostpaw_core.tools import no_op, success

HELP = "Exchange changes with your other machines or your team, through a folder or git."

PlaceName = Annotated[
    str, typer.Argument(metavar="PLACE", help="Your name for it, such as laptop.")
]
AnyPlace = Annotated[str | None, typer.Argument(metavar="[PLACE]", help="Default: all.")]
Location = Annotated[
    str, typer.Argument(help="A folder, a git address or path, or a remote's name.")
]
Everything = Annotated[bool, typer.Option("--all", help="Everything, for your own machines.")]
SoulNames = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A soul for a team. May be repeated.")
]
Automatic = Annotated[bool, typer.Option("--auto", help="Let the MCP server sync.")]
OnlyAutomatic = Annotated[bool, typer.Option("--auto", help="Only those added with --auto.")]
Author = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="What others see on your records.")
]
CopyName = Annotated[str, typer.Argument(help="As `sync status` lists it.")]
Force = Annotated[bool, typer.Option("--force", help="Although it can't be read.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only report.")]
Confirm = Annotated[
    bool, typer.Option("--confirm", help="The user's yes: this project's records may go there.")
]


class SyncGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`sync` and `sync laptop` stand for `sync run`."""
        if not any(arg in self.commands or arg in ("-h", "--help") for arg in args):
            args = ["run", *args]
        return super().parse_args(ctx, args)


class _CommandWithSoulHidden(TyperCommand):
    """Hides `--soul` from the help of a product that has no souls to share."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        parameters: list[Any] = self.params
        for parameter in parameters:
            if parameter.name == "soul":
                parameter.hidden = True


def add_commands(cli: Runner, service: Sync) -> None:
    group = typer.Typer(cls=SyncGroup, help=HELP)
    group.command("run")(bind(run_sync, cli, service))
    add_class = TyperCommand if service.named_kind else _CommandWithSoulHidden
    group.command("add", cls=add_class)(bind(add_place, cli, service))
    group.command("status")(bind(print_status, cli, service))
    group.command("remove")(bind(remove_place, cli, service))
    group.command("drop")(bind(drop_copy, cli, service))
    cli.app.add_typer(group, name="sync", rich_help_panel=PANEL)


def run_sync(
    cli: Runner,
    service: Sync,
    name: AnyPlace = None,
    dry_run: DryRun = False,
    auto: OnlyAutomatic = False,
    confirm: Confirm = False,
) -> None:
    """Sync now. `sync` alone does the same."""
    cli.use_json_if_piped()
    may_prompt = sys.stdin.isatty() and not auto
    with cli.open_database() as db:
        sync = partial(service.sync, db, dry_run=dry_run, may_prompt=may_prompt)
        reports = sync(name, only_auto=auto, confirm=confirm)
        if cli.may_ask and not (auto or dry_run):
            for index, report in enumerate(reports):
                if not report.needs_confirmation:
                    continue
                if _ask([*sync_replies.report_lines(report), str(report.problem)]):
                    [reports[index]] = sync(report.place, confirm=True)
                else:
                    # They have just been shown.
                    report.leaving = []
    if not reports and not auto:
        raise InvalidStateError("There is no place to sync with.", recovery="`sync add` adds one.")
    lines = []
    for report in reports:
        lines.extend(sync_replies.report_lines(report))
    cli.exit_with_lines(sync_replies.sync_envelope(reports), lines)


def add_place(
    cli: Runner,
    service: Sync,
    name: PlaceName,
    location: Location,
    all: Everything = False,
    soul: SoulNames = None,
    auto: Automatic = False,
    author: Author = None,
    confirm: Confirm = False,
    dry_run: DryRun = False,
) -> None:
    """Add a place: with --all for your own machines, or with --scope or --soul for a team."""
    cli.use_json_if_piped()
    with cli.open_database() as db:
        add = partial(
            service.add_place,
            db,
            name,
            location,
            all=all,
            scope=cli.scope_flag,
            souls=soul or (),
            auto=auto,
            author=author,
            dry_run=dry_run,
        )
        try:
            place = add(confirm=confirm)
        except ClarificationError as question:
            if question.reason != CONFIRMATION_REQUIRED:
                raise
            _exit_unless_confirmed(cli, question)
            place = add(confirm=True)
        contents = sync_replies.describe_contents(db, place)
    verb = "Would add" if dry_run else "Added"
    counts = sync_replies.format_counts(place.leaving) or "nothing"
    summary = (
        f"{verb} {place.name}. With each `sync`, {contents} will "
        f"leave this machine, unencrypted: today {counts}."
    )
    readers = f"Whoever can read {place.address} can read it, and sees you as {place.author}."
    lines = [summary, readers, *sync_replies.leaving_lines(place.leaving_texts)]
    cli.exit_with_lines(success(summary, {"place": sync_replies.place_data(place)}), lines)


def print_status(cli: Runner, service: Sync) -> None:
    """List the places, when each last worked, and the copies there."""
    cli.use_json_if_piped()
    lines = []
    with cli.open_database() as db:
        places = service.list_places(db)
        for place in places:
            lines.extend(sync_replies.status_lines(db, place))
    summary = f"{format_count(len(places), 'place')}."
    data = {"places": [sync_replies.place_data(place) for place in places]}
    cli.exit_with_lines(success(summary, data), lines)


def remove_place(cli: Runner, service: Sync, name: PlaceName) -> None:
    """Stop syncing with a place. Your records stay here."""
    cli.use_json_if_piped()
    with cli.open_database() as db:
        place = service.remove_place(db, name)
    summary = f"Removed {name}. What was published stays there, as the copy {place.copy}."
    cli.exit_with_lines(success(summary))


def drop_copy(
    cli: Runner,
    service: Sync,
    name: PlaceName,
    copy: CopyName,
    force: Force = False,
) -> None:
    """Delete a retired machine's file from a place after merging it, or a conflict copy."""
    cli.use_json_if_piped()
    with cli.open_database() as db:
        service.drop_copy(db, name, copy, force=force)
    cli.exit_with_lines(success(f"Dropped {copy} from {name}."))


def _ask(lines: Sequence[str]) -> bool:
    for line in lines:
        print(one_line(line))
    return typer.confirm("Confirm?")


def _exit_unless_confirmed(cli: Runner, question: ClarificationError) -> None:
    leaving = question.details["leaving"]
    if not cli.may_ask:
        envelope = sync_replies.question_envelope(question.message, leaving)
        cli.exit_with_lines(envelope, sync_replies.leaving_lines(leaving))
    if not _ask([*sync_replies.leaving_lines(leaving), question.message]):
        cli.exit_with_lines(no_op("Nothing was added."))
