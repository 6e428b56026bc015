"""The commands for people."""

from ghostpaw_souls._cli import ether
from ghostpaw_souls._cli.souls import cli

__all__ = ["cli"]

cli.app.add_typer(ether.app, name="ether")
