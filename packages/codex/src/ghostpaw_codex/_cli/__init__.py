"""The commands for people. Core adds those for agents and for the data."""

from ghostpaw_codex._cli import guard_commands, history_commands, learn_command, lesson_commands
from ghostpaw_codex._cli.commands import cli

__all__ = ["cli", "guard_commands", "history_commands", "learn_command", "lesson_commands"]
