"""Ending a command. The layouts, and rich with them, are imported only when a person reads."""

from typing import Any, NoReturn

from ghostpaw_core.cli import Cli
from ghostpaw_core.tools import Envelope


def show_layout(cli: Cli, envelope: Envelope, layout: str, *arguments: Any) -> NoReturn:
    """Print the envelope, for a person with the function that `layouts.LAYOUTS` names."""

    def render(data: Any) -> None:
        from ghostpaw_questlog._cli import layouts

        layouts.LAYOUTS[layout](data, *arguments)

    cli.exit_with_summary(envelope, render)


def show_change(cli: Cli, verb: str, envelope: Envelope) -> NoReturn:
    if envelope["outcome"] == "no_op":
        verb = "Unchanged"
    show_layout(cli, envelope, "change", verb)
