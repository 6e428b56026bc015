"""The command that switches all unasked help off in one project, and on again."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ghostpaw_core import limits
from ghostpaw_core.cli.agent_commands import PANEL
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.errors import InvalidInputError
from ghostpaw_core.hooks import quiet
from ghostpaw_core.projects import scope
from ghostpaw_core.tools import no_op, success

_STATE_HELP = "on or off. Without either, show which it is."


def add_command(cli: Runner) -> None:
    cli.add_command("quiet", bind(switch_quiet, cli), PANEL)


def switch_quiet(
    cli: Runner, state: Annotated[str | None, typer.Argument(help=_STATE_HELP)] = None
) -> None:
    """Silence the briefs and hooks of all three products in this folder's project."""
    marker = _require_marker_path()
    was_quiet = quiet.is_project_quiet()
    is_quiet = was_quiet
    if state is not None:
        is_quiet = limits.choice(state, "state", ["on", "off"]) == "on"
        if is_quiet:
            marker.touch()
        else:
            marker.unlink(missing_ok=True)

    if is_quiet:
        summary = quiet.describe_quiet_project(cli.product.command)
    else:
        summary = f"This project is not quiet. `{cli.product.command} quiet on` silences it."
    data = {"quiet": is_quiet, "file": marker}
    if state is not None and is_quiet == was_quiet:
        cli.exit_with_summary(no_op(summary, data))
    cli.exit_with_summary(success(summary, data))


def _require_marker_path() -> Path:
    recovery = "Give the project's folder, as in `--scope .`."
    setting = os.environ.get(scope.VARIABLE, "").strip()
    if setting and not scope.is_folder(setting):
        # Taking the current folder instead might silence another project than the one named.
        raise InvalidInputError(f"The scope {setting} is a name, not a folder.", recovery=recovery)
    marker = quiet.marker_path()
    if marker is None or not next(scope.caller_folders()).is_dir():
        raise InvalidInputError("The project's folder doesn't exist.", recovery=recovery)
    return marker
