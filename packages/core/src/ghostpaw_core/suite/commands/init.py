"""`ghostpaw init`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli.runner import bind
from ghostpaw_core.clients import SetupClient, list_connectable_clients
from ghostpaw_core.errors import ClarificationError, InvalidInputError, InvalidStateError
from ghostpaw_core.projects import scope
from ghostpaw_core.setup.connecting import find_installed_clients, plan_connection
from ghostpaw_core.setup.files import Changes
from ghostpaw_core.suite.app import Suite
from ghostpaw_core.suite.offers import ProductOffer, list_findings, list_offers
from ghostpaw_core.text import printable
from ghostpaw_core.tools import no_op, success

PANEL = "Installing"

_CLIENTS = {client.name: client for client in list_connectable_clients()}


def add_command(suite: Suite) -> None:
    suite.add_command("init", bind(initialize, suite), PANEL)


def initialize(
    suite: Suite,
    client: Annotated[
        list[str] | None, typer.Option(help=f"Only this one: {', '.join(_CLIENTS)}.")
    ] = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Accept what stays here and reads no conversation."),
    ] = False,
    project: Annotated[
        bool, typer.Option("--project", help="Use this folder's settings, and not the user's.")
    ] = False,
) -> None:
    """Connect your agents' clients, and offer what this project can start with."""
    suite.follow_project()
    if os.environ[scope.VARIABLE] == scope.ALL:
        raise InvalidInputError("init works on one project.", recovery="Give `--scope .`.")
    clients = [_CLIENTS[limits.choice(name, "--client", _CLIENTS)] for name in client or ()]
    run = _Run(suite, Path.cwd() if project else None, asks=not yes)
    clients = list(dict.fromkeys(clients)) or find_installed_clients()
    offers = list_offers(suite.products)
    if not yes and (suite.wants_json or not sys.stdin.isatty()):
        run.refuse_if_answers_are_needed(clients, offers)
    run.connect(clients)
    for offer in offers:
        run.settle(offer)
    run.finish()


class _Run:
    """A person reads each line as it comes, and a program gets them all at the end."""

    def __init__(self, suite: Suite, project: Path | None, *, asks: bool) -> None:
        self._suite = suite
        self._project = project
        self._asks = asks
        self._lines: list[str] = []
        self._connected: list[str] = []
        self._left: list[ProductOffer] = []
        self._failed: list[ProductOffer] = []
        self._has_changed = False

    def refuse_if_answers_are_needed(
        self, clients: list[SetupClient], offers: list[ProductOffer]
    ) -> None:
        actions = [f"Connect {one.title}" for one in clients if self._needs_changes(one)]
        actions += [one.offer.action for one in offers if one.offer.is_local]
        if actions:
            raise ClarificationError(
                f"Run this in a terminal, or give --yes to accept: {'; '.join(actions)}.",
                missing=["yes"],
            )
        self._asks = False

    def connect(self, clients: list[SetupClient]) -> None:
        if not clients:
            self._say(f"Found no client. Name one with --client: {', '.join(_CLIENTS)}.")
        changes = Changes()
        lines = []
        for client in clients:
            if not self._needs_changes(client):
                lines.append(f"{client.title} is already connected.")
            elif self._asks and not typer.confirm(f"Connect {client.title}?", default=True):
                continue
            else:
                lines.append(f"Connected {client.title}. {client.trust_notice}")
            notes = plan_connection(self._suite.products, client, self._project, changes)
            lines += [f"  {note}" for note in notes]
            self._connected.append(client.name)
        changes.apply()
        self._has_changed = bool(changes.list_edits())
        for line in lines:
            self._say(line)

    def settle(self, item: ProductOffer) -> None:
        is_accepted = item.offer.is_local
        if self._asks:
            is_accepted = typer.confirm(printable(f"\n{item.offer.action}?"), default=is_accepted)
        if not is_accepted:
            self._left.append(item)
            return
        if self._asks:
            outcome = "success" if item.run_in_terminal() else "error"
        else:
            outcome, summary = item.run_quietly()
            self._say(f"{item.offer.action}: {summary}")
        if outcome == "success":
            self._has_changed = True
        elif outcome != "no_op":
            self._failed.append(item)

    def finish(self) -> None:
        if self._left and not self._asks:
            self._say("Left for you to decide, with `ghostpaw init` in a terminal:")
            for item in self._left:
                self._say(f"  {item.offer.action}")
        findings = list_findings(self._suite.products)
        if self._asks:
            print()
        for finding in findings:
            self._say(finding)
        if self._failed:
            commands = "; ".join(item.format_commands() for item in self._failed)
            raise InvalidStateError(f"This failed: {commands}.", recovery="The rest is done.")

        left = [item.offer.action for item in self._left]
        data = {"clients": self._connected, "left": left, "found": findings, "lines": self._lines}
        if not self._has_changed:
            self._suite.exit_with_summary(no_op("Nothing was changed.", data))
        summary = "Done. A client takes this up when it next starts."
        self._suite.exit_with_summary(success(summary, data), lambda _: print(summary))

    def _needs_changes(self, client: SetupClient) -> bool:
        trial = Changes()
        plan_connection(self._suite.products, client, self._project, trial)
        return bool(trial.list_edits())

    def _say(self, line: str) -> None:
        self._lines.append(line.strip())
        if not self._suite.wants_json:
            print(printable(line), flush=True)
