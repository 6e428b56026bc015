"""The `ghostpaw` command line: its subcommands, and what each works with."""

import os
from functools import cached_property
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ghostpaw_core import __version__
from ghostpaw_core.cli import Cli
from ghostpaw_core.cli.group import add_options, print_version, shared_option, use_json, use_scope
from ghostpaw_core.cli.program import Program
from ghostpaw_core.cli.tool_commands import build_command
from ghostpaw_core.errors import InvalidStateError
from ghostpaw_core.product.declaration import Product
from ghostpaw_core.projects import scope
from ghostpaw_core.suite import NAME
from ghostpaw_core.suite.installed import InstalledProduct, find_products

# Each is a module in `commands` with a function `add_command(suite)`. The help has this order.
_COMMANDS = [
    "init",
    "uninstall",
    "ui",
    "search",
    "week",
    "status",
    "sync",
    "projects",
    "backup",
    "doctor",
    "mcp",
    "hook",
]
_SUMMARY = "An AI agent's lasting state: one command for all installed GhostPaw packages."


class Suite(Program):
    def __init__(self) -> None:
        super().__init__(NAME, __version__, _SUMMARY)

    @cached_property
    def installed(self) -> tuple[InstalledProduct, ...]:
        installed = find_products()
        if not installed:
            raise InvalidStateError(
                "No GhostPaw product is installed beside this command.",
                recovery="Install one into the same environment, or the package of all of them.",
            )
        return installed

    @cached_property
    def products(self) -> list[Product]:
        return [product.import_layer("_product").PRODUCT for product in self.installed]

    @cached_property
    def clis(self) -> list[Cli]:
        """The products' own command lines, with the options that were given to this one."""
        clis: list[Cli] = [product.import_layer("_cli").cli for product in self.installed]
        for cli in clis:
            cli.wants_json = self.wants_json
            cli.scope_flag = self.scope_flag
        return clis

    def follow_project(self, all_projects: bool = False) -> None:
        """Work in the current folder's project, unless an option or the variable names another."""
        if all_projects:
            if self.scope_flag is not None:
                raise typer.BadParameter("Give --scope or --all, not both.")
            os.environ[scope.VARIABLE] = scope.ALL
        elif not os.environ.get(scope.VARIABLE, "").strip():
            os.environ[scope.VARIABLE] = "."

    def build_app(self, name: str | None) -> typer.Typer:
        """Only the command that is run is imported."""
        for command in _COMMANDS:
            if command == name or name not in _COMMANDS:
                import_module(f"ghostpaw_core.suite.commands.{command}").add_command(self)
        self.app.info.cls = _group_class(self)
        return self.app


def _group_class(suite: Suite) -> type[TyperGroup]:
    """The top-level command, with the options that go before or after any other."""
    scope_help = "The project: a name, or a folder. Default: the current folder's."

    def declare_options(
        shared_version: Annotated[
            bool, shared_option(suite, "--version", print_version, "Print the version.")
        ] = False,
        shared_json: Annotated[
            bool, shared_option(suite, "--json", use_json, "Print JSON.")
        ] = False,
        shared_scope: Annotated[
            str | None, shared_option(suite, "--scope", use_scope, scope_help, "NAME")
        ] = None,
    ) -> None: ...

    class Group(TyperGroup):
        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            version, *shared = build_command(declare_options).params
            self.params.append(version)
            add_options(self, shared)

    return Group
