"""The `learn` command. It imports what it needs, so that other commands start no slower."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ghostpaw_codex._cli.commands import cli
from ghostpaw_core import limits
from ghostpaw_core.errors import ClarificationError, GhostPawError, InvalidStateError
from ghostpaw_core.projects import scope
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import no_op, success

if TYPE_CHECKING:
    from ghostpaw_codex._lessons.learning.client_run import Run, Tally
    from ghostpaw_core.clients import OneShot


@cli.app.command("learn")
def learn(
    program: Annotated[str, typer.Option("--with", help="claude, codex or gemini.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Send without asking.")] = False,
    runs: Annotated[int | None, typer.Option(min=1, help="Stop after so many runs.")] = None,
) -> None:
    """Have your own agent read this project's history, and propose lessons."""
    from ghostpaw_codex._lessons.learning.client_run import Tally, carry_out, plan_runs

    client = _load_one_shot(program)
    # As with Ctrl-C, the client's run then ends too, and its folder is deleted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Other projects' conversations are sent only if the user names them.
    chosen_scope = cli.scope_flag or os.environ.get(scope.VARIABLE) or "."
    tally = Tally()
    with cli.open_database() as db:
        all_runs = plan_runs(db, chosen_scope)
        if not all_runs:
            cli.exit_with_summary(no_op("Nothing is unread, and no pair is unjudged."))
        client.find_program()
        _confirm_sending(_describe_plan(all_runs[:runs], client.program), yes)
        try:
            for run in all_runs[:runs]:
                carry_out(db, chosen_scope, client, run, tally)
        except GhostPawError as error:
            recovery = f"{_describe_tally(tally, all_runs)} Run it again to go on."
            raise InvalidStateError(error.message, recovery=recovery) from error
    data = {
        "charsSent": tally.chars,
        "turnsRead": tally.turns,
        "turnsLeft": _count_turns(all_runs) - tally.turns,
        "proposed": tally.outcomes["proposed"],
        "refused": tally.outcomes["refused"],
        "pairsDismissed": tally.outcomes["both_hold"],
        "pairsDisputed": tally.outcomes["conflict"],
    }
    cli.exit_with_summary(success(_describe_tally(tally, all_runs), data))


def _load_one_shot(name: str) -> "OneShot":
    """By its program's name, or by the client's as in `setup`."""
    from ghostpaw_core.clients import list_clients

    programs = {}
    for client in list_clients():
        if one_shot := client.load_one_shot():
            if name == client.name:
                return one_shot
            programs[one_shot.program] = one_shot
    return programs[limits.choice(name, "--with", programs)]


def _confirm_sending(plan: str, is_confirmed: bool) -> None:
    if is_confirmed:
        print(plan, file=sys.stderr)
    elif not sys.stdin.isatty():
        raise ClarificationError(f"{plan} To agree, add --yes.", missing=["yes"])
    elif not typer.confirm(f"{plan} Go on?", err=True):
        cli.exit_with_summary(no_op("Nothing was sent."))


def _describe_plan(runs: "list[Run]", program: str) -> str:
    from ghostpaw_codex._lessons.learning.digests import describe_size

    size = describe_size(sum(run.chars for run in runs))
    turns = format_count(_count_turns(runs), "turn")
    pairs = format_count(sum(len(run.pairs) for run in runs), "pair")
    return (
        f"This sends {size} to the model of `{program}`, in {format_count(len(runs), 'run')}: "
        f"{turns}, and {pairs} of beliefs."
    )


def _describe_tally(tally: "Tally", runs: "list[Run]") -> str:
    from ghostpaw_codex._lessons.learning.digests import describe_size

    counts = tally.outcomes
    text = (
        f"Sent {describe_size(tally.chars)}. Read {format_count(tally.turns, 'turn')}; "
        f"{_count_turns(runs) - tally.turns:,} left."
    )
    if tally.turns:
        text += f" {counts['proposed']:,} new in `lessons`; {counts['refused']:,} refused."
    if counts["both_hold"] or counts["conflict"]:
        text += f" Pairs: {counts['both_hold']:,} hold, {counts['conflict']:,} new in `conflicts`."
    return text


def _count_turns(runs: "list[Run]") -> int:
    return sum(len(run.turn_ids) for run in runs)
