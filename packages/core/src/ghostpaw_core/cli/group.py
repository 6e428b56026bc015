"""The top-level command: the options that go anywhere, and a command for each tool."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.cli.tool_commands import command_of, tool_command, tool_help
from ghostpaw_core.projects import scope


def group_class(cli: Runner) -> type[TyperGroup]:
    tools = {tool.name: tool for tool in cli.product.tools}

    class Group(TyperGroup):
        is_listing = False

        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            version, *self.shared = _options(cli)
            self.params.append(version)
            _share(self, self.shared)

        def format_help(self, ctx: Any, formatter: Any) -> None:
            self.is_listing = True
            super().format_help(ctx, formatter)
            self.is_listing = False

        def list_commands(self, ctx: Any) -> list[str]:
            return [*super().list_commands(ctx), *tools]

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            # Made on demand: building them all would slow every start.
            if tool := tools.get(cmd_name.replace("-", "_")):
                if self.is_listing:
                    return TyperCommand(tool.name, **tool_help(tool))
                return _share(tool_command(cli, tool), self.shared)
            return super().get_command(ctx, cmd_name)

    return Group


def _share(command: Any, options: list[Any]) -> Any:
    own = {flag for parameter in command.params for flag in parameter.opts}
    command.params += [option for option in options if own.isdisjoint(option.opts)]
    for subcommand in getattr(command, "commands", {}).values():
        _share(subcommand, options)
    return command


def _options(cli: Runner) -> list[Any]:
    product = cli.product

    def print_version(asked: bool) -> None:
        if asked:
            print(product.version)
            raise typer.Exit

    def use_file(path: str | None) -> None:
        if path == "":
            raise typer.BadParameter("The path is empty.")
        cli.db_path = path or cli.db_path

    def use_json(asked: bool) -> None:
        cli.wants_json |= asked

    def use_scope(name: str | None) -> None:
        if name is not None:
            os.environ[scope.VARIABLE] = cli.scope_flag = name

    def option(flag: str, callback: Any, text: str, metavar: str | None = None) -> Any:
        return typer.Option(
            flag, callback=callback, help=text, metavar=metavar, expose_value=False, is_eager=True
        )

    default_file = f"$GHOSTPAW_{product.name.upper()}_DB or ~/.ghostpaw/{product.name}.db"
    about_scope = f"The project: a name, or a folder such as `.`. Default: ${scope.VARIABLE}."

    # The prefix keeps these apart from the parameters of the commands that they are added to.
    def holder(
        shared_version: Annotated[
            bool, option("--version", print_version, "Print the version.")
        ] = False,
        shared_db: Annotated[
            str | None, option("--db", use_file, f"The file. Default: {default_file}.", "PATH")
        ] = None,
        shared_json: Annotated[bool, option("--json", use_json, "Print JSON.")] = False,
        shared_scope: Annotated[
            str | None, option("--scope", use_scope, about_scope, "NAME")
        ] = None,
    ) -> None: ...

    options = list(command_of(holder).params)
    return options if product.scoped else options[:-1]
