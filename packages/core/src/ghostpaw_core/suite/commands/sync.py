"""`ghostpaw sync`: the products' own commands, with one question for all."""

import os
from collections.abc import Callable, Sequence
from functools import partial

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli import sync_commands
from ghostpaw_core.cli.data_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.cli.sync_commands import (
    AnyPlace,
    Author,
    Automatic,
    Confirm,
    DryRun,
    Everything,
    Location,
    OnlyAutomatic,
    PlaceName,
    SoulNames,
)
from ghostpaw_core.errors import InvalidInputError, InvalidStateError, NotFoundError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import scope
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.replies import (
    Reply,
    exit_with_replies,
    exit_with_status,
    print_replies,
    run_for_each,
)
from ghostpaw_core.sync import settings
from ghostpaw_core.sync.service import Sync
from ghostpaw_core.text import one_line
from ghostpaw_core.tools import no_op, success

SyncCommand = Callable[[Runner, Sync], None]


def add_command(suite: Suite) -> None:
    group = typer.Typer(cls=sync_commands.SyncGroup, help=sync_commands.HELP)
    group.command("run")(bind(run_sync, suite))
    group.command("add")(bind(add_place, suite))
    group.command("status")(bind(print_status, suite))
    group.command("remove")(bind(remove_place, suite))
    suite.app.add_typer(group, name="sync", rich_help_panel=PANEL)


def run_sync(
    suite: Suite,
    name: AnyPlace = None,
    dry_run: DryRun = False,
    auto: OnlyAutomatic = False,
    confirm: Confirm = False,
) -> None:
    """Sync now. `sync` alone does the same."""
    products = suite.products
    if name or not auto:
        products = _find_products_with_place(suite, name)
    sync = partial(sync_commands.run_sync, name=name, dry_run=dry_run, auto=auto, confirm=confirm)
    replies = _run_with_service(suite, products, sync)
    if auto or dry_run or not suite.may_ask:
        exit_with_replies(suite, replies)
    print_replies(replies)
    exit_with_status(_confirm_stopped_places(suite, replies))


def _confirm_stopped_places(suite: Suite, replies: Sequence[Reply]) -> list[Reply]:
    """Ask once for each place. Returns the replies that then decide the status."""
    products_by_place: dict[str, list[Product]] = {}
    for reply in replies:
        for report in reply.envelope["data"].get("places", ()):
            if report.get("needsConfirmation"):
                products_by_place.setdefault(report["place"], []).append(reply.product)

    deciding = [reply for reply in replies if not reply.needs_confirmation]
    for place, products in products_by_place.items():
        if typer.confirm(f"Confirm {one_line(place)}?"):
            sync = partial(sync_commands.run_sync, name=place, confirm=True)
            confirmed = _run_with_service(suite, products, sync)
            print_replies(confirmed)
            deciding.extend(confirmed)
        else:
            deciding.extend(reply for reply in replies if reply.product in products)
    return deciding or list(replies)


def add_place(
    suite: Suite,
    name: PlaceName,
    location: Location,
    all: Everything = False,
    soul: SoulNames = None,
    auto: Automatic = False,
    author: Author = None,
    confirm: Confirm = False,
    dry_run: DryRun = False,
) -> None:
    """Add a place: for this project's team, or with --all for your own machines."""
    suite.use_json_if_piped()
    _check_coverage(suite, all, soul)
    project = None if all else suite.scope_flag or _name_current_project()

    def add(cli: Runner, service: Sync, *, confirm: bool, dry_run: bool) -> None:
        if service.named_kind and not (all or soul):
            way = f"{cli.product.command} sync add {name} LOCATION --soul NAME"
            cli.exit_with_summary(no_op(f"Not added: a team gets only named souls, by `{way}`."))
        cli.scope_flag = project
        souls = soul if service.named_kind else None
        sync_commands.add_place(
            cli, service, name, location, all, souls, auto, author, confirm, dry_run
        )

    if not (confirm or dry_run or all):
        # A trial comes first, so that after a no, no product has the place.
        trial = _run_with_service(suite, suite.products, partial(add, confirm=False, dry_run=True))
        questions = [reply for reply in trial if reply.needs_confirmation]
        if questions:
            _exit_unless_confirmed(suite, questions)
            confirm = True
    command = partial(add, confirm=confirm, dry_run=dry_run)
    exit_with_replies(suite, _run_with_service(suite, suite.products, command))


def _check_coverage(suite: Suite, everything: bool, souls: list[str] | None) -> None:
    if everything and (souls or suite.scope_flag is not None):
        raise InvalidInputError(
            "Give either --all, for your own machines, or --scope and --soul, for a team.",
            recovery="It decides what leaves this machine.",
        )
    if souls and not any(product.sync and product.sync.named_kind for product in suite.products):
        raise limits.invalid_field("--soul", "needs a product that has souls")


def _name_current_project() -> str:
    name = os.environ.get(scope.VARIABLE, "").strip()
    if name.lower() in ("", scope.ALL, scope.GLOBAL):
        return "."
    return name


def _exit_unless_confirmed(suite: Suite, questions: Sequence[Reply]) -> None:
    if not suite.may_ask:
        exit_with_replies(suite, questions)
    print_replies(questions)
    if not typer.confirm("Or confirm now?"):
        suite.exit_with_summary(no_op("Nothing was added."))


def print_status(suite: Suite) -> None:
    """List the places, when each last worked, and the copies there."""
    exit_with_replies(suite, _run_with_service(suite, suite.products, sync_commands.print_status))


def remove_place(suite: Suite, name: PlaceName) -> None:
    """Stop syncing with a place. Your records stay here."""
    products = _find_products_with_place(suite, name)
    remove = partial(sync_commands.remove_place, name=name)
    exit_with_replies(suite, _run_with_service(suite, products, remove))


def _find_products_with_place(suite: Suite, name: str | None) -> list[Product]:
    """With that place, or with any. One whose file fails is included, so that it is reported."""
    known_names = set()

    def look_for_place(cli: Runner, service: Sync) -> None:
        with cli.open_database() as db:
            names = [place.name for place in settings.load_places(db, cli.product.name)]
        known_names.update(names)
        if name in names or (names and not name):
            cli.exit_with_summary(success("It has the place."))

    replies = _run_with_service(suite, suite.products, look_for_place)
    products = [reply.product for reply in replies if reply.envelope["outcome"] != "no_op"]
    if products:
        return products
    if name:
        message = limits.unknown_name("place", name, sorted(known_names)).message
        raise NotFoundError(message, recovery="`sync status` lists the places.")
    raise InvalidStateError("There is no place to sync with.", recovery="`sync add` adds one.")


def _run_with_service(
    suite: Suite, products: Sequence[Product], command: SyncCommand
) -> list[Reply]:
    def run_command(cli: Runner) -> None:
        if service := cli.product.sync:
            command(cli, service)

    return run_for_each(suite, products, run_command)
