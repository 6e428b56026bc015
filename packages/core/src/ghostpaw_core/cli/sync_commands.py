"""The `sync` commands."""

import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from ghostpaw_core import clock
from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import InvalidStateError, StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.sync.reports import Place, SyncReport
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.text import format_count, one_line
from ghostpaw_core.tools import Envelope, failure, no_op, success, to_json, warning

_MOST_CLASHES, _MOST_NAMED = 50, 10
Name = Annotated[str, typer.Argument(metavar="PLACE", help="Your name for it, such as laptop.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only report.")]


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`sync` and `sync laptop` stand for `sync run`."""
        is_named = not {*self.commands, "-h", "--help"}.isdisjoint(args)
        return super().parse_args(ctx, args if is_named else ["run", *args])


def register(cli: Runner, service: Sync) -> None:
    about = "Exchange changes with your other machines or your team, through a folder or git."
    group = typer.Typer(cls=_Commands, help=about)
    cli.app.add_typer(group, name="sync", rich_help_panel=PANEL)

    def end(envelope: Envelope, said: Sequence[str] = ()) -> NoReturn:
        if not cli.piped:
            print(*map(one_line, said), sep="\n", end="\n" * bool(said))
        cli.reply(envelope, render=lambda _: None if said else print(envelope["summary"]))

    @group.command()
    def run(
        name: Annotated[str | None, typer.Argument(metavar="[PLACE]", help="Default: all.")] = None,
        dry_run: DryRun = False,
        auto: Annotated[bool, typer.Option("--auto", help="Only those added with --auto.")] = False,
    ) -> None:
        """Sync now. `sync` alone does the same."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            may_prompt = sys.stdin.isatty() and not auto
            reports = service.sync(db, name, dry_run=dry_run, only_auto=auto, may_prompt=may_prompt)
        if not (reports or auto):
            raise InvalidStateError(
                "There is no place to sync with.", recovery="`sync add` adds one."
            )
        end(_envelope(reports), [line for each in reports for line in _report_lines(each)])

    @group.command()
    def add(
        name: Name,
        location: Annotated[
            str, typer.Argument(help="A folder, a git address or path, or a remote's name.")
        ],
        all: Annotated[
            bool, typer.Option("--all", help="Everything, for your own machines.")
        ] = False,
        soul: Annotated[
            list[str] | None,
            typer.Option(
                metavar="NAME",
                help="A soul for a team. May be repeated.",
                hidden=not service.named_kind,
            ),
        ] = None,
        auto: Annotated[bool, typer.Option("--auto", help="Let the MCP server sync.")] = False,
        author: Annotated[
            str | None,
            typer.Option("--as", metavar="NAME", help="What others see on your records."),
        ] = None,
        dry_run: DryRun = False,
    ) -> None:
        """Add a place: with --all for your own machines, or with --scope or --soul for a team."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            chosen: dict[str, Any] = {"all": all, "scope": cli.scope_flag, "souls": soul or ()}
            place = service.add_place(
                db, name, location, auto=auto, author=author, dry_run=dry_run, **chosen
            )
            holds = _holds(db, place)
        summary = (
            f"{'Would add' if dry_run else 'Added'} {place.name}. With each `sync`, {holds} will "
            f"leave this machine, unencrypted: today {_counts(place.leaving) or 'nothing'}."
        )
        said = [
            summary,
            f"Whoever can read {place.address} can read it, and sees you as {place.author}.",
        ]
        end(success(summary, {"place": place}), said)

    @group.command()
    def status() -> None:
        """List the places, when each last worked, and the copies there."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            places = service.list_places(db)
            said = [line for place in places for line in _status_lines(place, _holds(db, place))]
        end(success(f"{format_count(len(places), 'place')}.", {"places": places}), said)

    @group.command()
    def remove(name: Name) -> None:
        """Stop syncing with a place. Your records stay here."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            place = service.remove_place(db, name)
        end(success(f"Removed {name}. What was published stays there, as the copy {place.copy}."))

    @group.command()
    def drop(
        name: Name,
        copy: Annotated[str, typer.Argument(help="As `sync status` lists it.")],
        force: Annotated[bool, typer.Option("--force", help="Although it can't be read.")] = False,
    ) -> None:
        """Delete a retired machine's file from a place, after taking over what it holds."""
        cli.wants_json = cli.piped
        with cli.database() as db:
            service.drop_copy(db, name, copy, force=force)
        end(success(f"Dropped {copy} from {name}."))


def _envelope(reports: Sequence[SyncReport]) -> Envelope:
    places, warnings = [], []
    for each in reports:
        shown = {
            "clashes": each.clashes[:_MOST_CLASHES],
            "heldBack": each.held_back[:_MOST_CLASHES],
        }
        shown = to_json(each) | to_json(shown) | {"clashesTotal": len(each.clashes)}
        places.append({name: value for name, value in shown.items() if value})
        for copy, cause in each.skipped.items():
            warnings.append(warning("copy_skipped", f"{each.place}: skipped {copy}. {cause}"))
        if "erased" in each.sent:
            stays = "Erased text stays in another copy's file until that copy syncs."
            retired = "`sync status` lists them, and `sync drop` deletes one that never will."
            warnings.append(warning("erased_text_remains", f"{each.place}: {stays} {retired}"))
        if each.held_back:
            named = ", ".join(f"{kind} {at}" for kind, at in each.held_back[:_MOST_NAMED])
            secret = f"{each.place}: what seems a key, token or password was held back, in {named}."
            warnings.append(warning("possible_secret", secret))
    summary = " ".join(map(_summary, reports)) or "No place syncs by itself."
    if any(each.problem for each in reports):
        problems = " ".join(f"{each.place}: {each.problem}" for each in reports if each.problem)
        error = StorageError(problems, recovery="Nothing was lost. Sync again when that is mended.")
        return (
            failure(error)
            | {"data": {"places": places}}
            | ({"warnings": warnings} if warnings else {})
        )
    moved = any(each.added or each.changed or each.erased or each.sent for each in reports)
    return (success if moved else no_op)(summary, {"places": places}, warnings=warnings)


def _summary(report: SyncReport) -> str:
    came = {"new": report.added, "changed": report.changed, "erased": report.erased}
    parts = [
        f"{name}: {_counts(counts)}"
        for name, counts in (came | {"sent": report.sent}).items()
        if counts
    ]
    parts += [format_count(len(report.clashes), "clash", "clashes")] * bool(report.clashes)
    nothing = "stopped" if report.problem else "nothing new"
    return f"{report.place}{' (dry run)' * report.dry_run}: {'; '.join(parts) or nothing}."


def _report_lines(report: SyncReport) -> list[str]:
    return [_summary(report), *(f"- {clash}" for clash in report.clashes)]


def _status_lines(place: Place, holds: str) -> Iterator[str]:
    when = (
        f"last synced {clock.iso(place.synced_at, 'minutes')}"
        if place.synced_at
        else "never synced"
    )
    state = [holds, when, "automatic" * place.auto, "changes to send" * place.has_unsent_changes]
    yield f"{place.name} at {place.address}: {', '.join(filter(None, state))}."
    if place.problem:
        yield f"- The last try failed: {place.problem}"
    yield f"- {place.copy}: this copy, as {place.author}"
    for copy in place.copies:
        published = (
            copy.published_at and f"{copy.author}, {clock.iso(copy.published_at, 'minutes')}"
        )
        yield f"- {copy.name}: {copy.problem or published}"


def _holds(db: sqlite3.Connection, place: Place) -> str:
    if place.scope:
        return f"the project {scope.label(db, place.scope)}"
    return f"{', '.join(place.names)} with the observations" if place.names else "everything"


def _counts(counts: Mapping[str, int]) -> str:
    plurals = {"erased": "erasure"}
    return ", ".join(
        format_count(n, plurals.get(kind, kind).replace("_", " ")) for kind, n in counts.items()
    )
