"""Ending a command. The layouts, and rich with them, are imported only when a person reads."""

from typing import Any, NoReturn

from ghostpaw_core.cli import Cli
from ghostpaw_core.tools import Envelope


def show_layout(cli: Cli, envelope: Envelope, layout: str, *more: Any) -> NoReturn:
    def render(data: Any) -> None:
        from ghostpaw_questlog._cli import layouts

        layouts.LAYOUTS[layout](data, *more)

    cli.show(envelope, render)


def show_change(cli: Cli, did: str, envelope: Envelope) -> NoReturn:
    show_layout(cli, envelope, "change", "Unchanged" if envelope["outcome"] == "no_op" else did)
