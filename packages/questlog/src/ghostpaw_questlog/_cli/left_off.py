"""Seeing and erasing what the `stop` hook keeps."""

from typing import Annotated

import typer

from ghostpaw_core import clock
from ghostpaw_core.cli import Cli
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.text import format_count
from ghostpaw_core.tools import success
from ghostpaw_questlog._hooks import LeftOff, erase_left_off, list_left_off


def register(cli: Cli) -> None:
    @cli.app.command("left-off", rich_help_panel=PANEL)
    def left_off(
        erase: Annotated[
            bool, typer.Option("--erase", help="Erase it, for all worktrees.")
        ] = False,
    ) -> None:
        """Show how the agent's latest conversations in this worktree ended."""
        with cli.open_database() as db:
            if erase:
                count = erase_left_off(db)
                cli.exit_with_summary(
                    success(f"Erased {format_count(count, 'reply', 'replies')}.", {"count": count})
                )
            replies = list_left_off(db)
        lines = [_format_line(reply) for reply in replies]
        summary = f"This worktree has {format_count(len(replies), 'reply', 'replies')}."
        items = [
            {"text": reply.text, "saidAt": reply.said_at, "branch": reply.branch}
            for reply in replies
        ]
        cli.exit_with_summary(
            success(summary, {"items": items}),
            lambda _: cli.print_text("\n".join([summary, *lines])),
        )


def _format_line(reply: LeftOff) -> str:
    occasion = f"{clock.to_local(reply.said_at):%Y-%m-%d %H:%M}"
    if reply.branch:
        occasion += f" on {reply.branch}"
    return f"{occasion}  {reply.text}"
