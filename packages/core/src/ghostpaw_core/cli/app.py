"""One product's command line: its own commands, and those that core adds."""

import io
import os
import sys
from functools import cached_property

import typer
from typer.models import CommandInfo

from ghostpaw_core import notices
from ghostpaw_core.cli.group import group_class
from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.errors import GhostPawError, StorageError, report_bug
from ghostpaw_core.tools import failure


def _asked_for(commands: list[CommandInfo], args: list[str]) -> list[CommandInfo]:
    while args and args[0] in ("--db", "--scope"):
        args = args[2:]
    return [
        one for one in commands if [one.name or getattr(one.callback, "__name__", "")] == args[:1]
    ]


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
            setup_command,
            sync_commands,
            ui_command,
        )

        self.app.info.cls = group_class(self)
        if self.product.ui:
            ui_command.register(self, self.product.ui)
        if self.product.transfer:
            data_commands.register(self, self.product.transfer)
        if self.product.sync:
            sync_commands.register(self, self.product.sync)
        if self.product.projects:
            project_commands.register(self, self.product.projects)
        agent_commands.register(self)
        hook_command.register(self)
        setup_command.register(self)
        return self.app

    def _app_for(self, args: list[str]) -> typer.Typer:
        """With only the command that is asked for, as typer builds all before it runs one."""
        commands = self.app.registered_commands
        if _asked_for(commands, args):
            self.app.info.cls = group_class(self)
        else:
            commands = self.whole_app.registered_commands
        commands[:] = _asked_for(commands, args) or commands
        return self.app

    def main(self) -> None:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Bad bytes in the input become lone surrogates, which validation then names.
                errors = "surrogateescape" if stream is sys.stdin else "backslashreplace"
                stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
        # pydantic would search every installed distribution for plugins.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
        try:
            with notices.collect_notices() as self.notices:
                app = self._app_for(sys.argv[1:])
                app(prog_name=self.product.command, windows_expand_args=False)
        except GhostPawError as error:
            self.show(failure(error))
        except OSError as error:
            self.show(failure(StorageError(f"{error}.", recovery="Check the disk and the path.")))
        except Exception as error:
            self.show(failure(report_bug(self.product.command, error)))
