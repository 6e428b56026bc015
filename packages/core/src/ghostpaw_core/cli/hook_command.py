"""The command that a plugin runs as a session starts."""

import json
import os
import sys

from ghostpaw_core import scope
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import GhostPawError, report_bug
from ghostpaw_core.text import clip, one_line

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"

# Claude Code diverts longer output to a file. It counts in UTF-16, where an emoji is two.
_MOST_UNITS = 10_000
_FAILURE_CHARS = 1_000


def register(cli: Runner) -> None:
    @cli.app.command(rich_help_panel=PANEL)
    def hook() -> None:
        """Print the brief for a SessionStart hook. This never fails."""
        try:
            if cli.product.scoped:
                _take_scope_from_project()
            text = _brief(cli)
        except GhostPawError as error:
            text = _failure(cli, f"{error.message} {error.recovery}")
        except Exception as error:  # Whatever went wrong, the session must start.
            text = _failure(cli, report_bug("The hook", error).message)
        cli.print_text(text)


def _take_scope_from_project() -> None:
    """Use the folder that the plugin's server gets as its scope, so that the two agree.

    The event's `cwd` is only the second choice, as it follows the agent into subfolders.
    """
    if folder := os.environ.get(PROJECT_VARIABLE):
        os.environ[scope.VARIABLE] = folder
    elif not os.environ.get(scope.VARIABLE):
        event = "" if sys.stdin.isatty() else sys.stdin.read().strip()
        os.environ[scope.VARIABLE] = json.loads(event or "{}").get("cwd", ".")


def _brief(cli: Runner) -> str:
    chars = cli.product.brief_chars
    with cli.database() as db:
        while _units(text := cli.product.full_brief(db, chars)) >= _MOST_UNITS:
            chars = chars * 9 // 10
    return text


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _failure(cli: Runner, cause: str) -> str:
    return clip(one_line(f"{cli.product.command} has no brief: {cause}"), _FAILURE_CHARS)
