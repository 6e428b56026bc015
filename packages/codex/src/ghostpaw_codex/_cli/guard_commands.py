"""The `guards` commands."""

import typer

from ghostpaw_codex import read
from ghostpaw_codex._cli.commands import BeliefId, cli, show_and_exit
from ghostpaw_codex._product import PRODUCT
from ghostpaw_codex.tools._guard_rows import report_row
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import success

group = typer.Typer(help="The beliefs that stop a shell command, and how often they have.")
cli.app.add_typer(group, name="guards")


@group.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_guards()


@group.command("list")
def list_guards() -> None:
    """List the guards with their counts, first those that wait for you to accept them."""
    with cli.open_database() as db:
        reports = read.list_guards(db)
    reports.sort(key=lambda report: report.guard.is_accepted)
    items = [
        {"beliefId": report.guard.belief_id, "claim": report.guard.claim} | report_row(report)
        for report in reports
    ]
    summary = f"{format_count(len(items), 'guard')}."
    if waiting := sum(not report.guard.is_accepted for report in reports):
        summary += f" Waiting for `ghostpaw-codex guards accept ID`: {waiting:,}."
    show_and_exit(success(summary, {"items": items}), "guards")


@group.command("accept")
def accept(belief_id: BeliefId) -> None:
    """Let the guards of a teammate's or an imported belief act."""
    arguments = {"action": "accept_guard", "beliefId": belief_id}
    show_and_exit(cli.call_tool(PRODUCT.tool("revise_belief"), arguments), "written")
