"""One product's command line: its own commands, and those that core adds."""

import io
import os
import sys
from functools import cached_property

import typer

from ghostpaw_core import notices
from ghostpaw_core.cli.group import group_class
from ghostpaw_core.cli.runner import Runner, command_name
from ghostpaw_core.errors import GhostPawError, StorageError, report_bug
from ghostpaw_core.tools import failure


class Cli(Runner):
    """A product adds its commands for people to `app`, and calls `main`."""

    @cached_property
    def whole_app(self) -> typer.Typer:
        """`app` with core's commands, which come after the product's own."""
        from ghostpaw_core.cli import (
            agent_commands,
            data_commands,
            hook_command,
            project_commands,
            quiet_command,
            setup_command,
            sync_commands,
            ui_command,
        )

        self.app.info.cls = group_class(self)
        if self.product.ui:
            ui_command.add_command(self, self.product.ui)
        if self.product.transfer:
            data_commands.add_commands(self, self.product.transfer)
        if self.product.sync:
            sync_commands.add_commands(self, self.product.sync)
        if self.product.projects:
            project_commands.add_commands(self, self.product.projects)
        agent_commands.add_commands(self)
        hook_command.add_command(self)
        quiet_command.add_command(self)
        setup_command.add_command(self)
        return self.app

    def _app_for_command(self, name: str | None) -> typer.Typer:
        """The app with as few commands as will do, as typer builds them all before it runs one."""
        if name and self.has_command(name):
            # It is one of the product's own, so core's needn't even be imported.
            app = self.app
            app.info.cls = group_class(self)
        else:
            app = self.whole_app
        matches = [command for command in app.registered_commands if command_name(command) == name]
        if matches:
            app.registered_commands = matches
            app.registered_groups = []
        return app

    def main(self) -> None:
        # Bad bytes in the input become lone surrogates, which validation then names.
        _use_utf8(sys.stdin, errors="surrogateescape")
        _use_utf8(sys.stdout, errors="backslashreplace")
        _use_utf8(sys.stderr, errors="backslashreplace")
        # pydantic would search every installed distribution for plugins.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        try:
            with notices.collect_notices() as self.notices:
                app = self._app_for_command(_find_command_name(sys.argv[1:]))
                app(prog_name=self.product.command, windows_expand_args=False)
        except GhostPawError as error:
            self.exit_with_summary(failure(error))
        except OSError as error:
            self.exit_with_summary(
                failure(StorageError(f"{error}.", recovery="Check the disk and the path."))
            )
        except Exception as error:
            self.exit_with_summary(failure(report_bug(self.product.command, error)))


def _find_command_name(args: list[str]) -> str | None:
    while args and args[0] in ("--db", "--scope"):
        args = args[2:]
    if not args:
        return None
    return args[0]


def _use_utf8(stream: object, errors: str) -> None:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
