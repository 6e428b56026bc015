"""One product's command line: its own commands, and those that core adds."""

from functools import cached_property

import typer

from ghostpaw_core.cli.group import group_class
from ghostpaw_core.cli.program import command_name
from ghostpaw_core.cli.runner import Runner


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

    def build_app(self, name: str | None) -> typer.Typer:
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
