"""The commands for people."""

from ghostpaw_souls.commands import ether
from ghostpaw_souls.commands.souls import cli

__all__ = ["cli"]

cli.app.add_typer(ether.app, name="ether")
