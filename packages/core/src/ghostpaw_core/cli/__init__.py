"""The command line: typer over the registry, and rich on a terminal."""

from ghostpaw_core.cli.app import Cli

__all__ = ["Cli"]
