"""The commands for people."""

from ghostpaw_souls._cli import ether_commands
from ghostpaw_souls._cli.soul_commands import cli

__all__ = ["cli"]

cli.app.add_typer(ether_commands.app, name="ether")
