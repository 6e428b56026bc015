"""The top-level command: the options that go anywhere, and a command for each tool."""

import os
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ghostpaw_core.cli.program import Program
from ghostpaw_core.cli.runner import Runner, bind
from ghostpaw_core.cli.tool_commands import build_command, build_tool_command, tool_help
from ghostpaw_core.projects import scope


def group_class(cli: Runner) -> type[TyperGroup]:
    """The class of the top-level command. It is made here, as typer can pass it no `cli`."""
    tools = {tool.name: tool for tool in cli.product.tools}

    class Group(TyperGroup):
        # True while the help is printed, which needs only each tool's summary.
        is_listing = False

        def __init__(self, **settings: Any) -> None:
            super().__init__(**settings)
            version, *self.shared = _build_shared_options(cli)
            self.params.append(version)
            add_options(self, self.shared)

        def format_help(self, ctx: Any, formatter: Any) -> None:
            self.is_listing = True
            super().format_help(ctx, formatter)
            self.is_listing = False

        def list_commands(self, ctx: Any) -> list[str]:
            return [*super().list_commands(ctx), *tools]

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            tool = tools.get(cmd_name.replace("-", "_"))
            if tool is None:
                return super().get_command(ctx, cmd_name)
            if self.is_listing:
                return TyperCommand(tool.name, **tool_help(tool))
            # Made on demand: building them all would slow every start.
            command = build_tool_command(cli, tool)
            add_options(command, self.shared)
            return command

    return Group


def add_options(command: Any, options: list[Any]) -> None:
    """Give the options to a command and its subcommands, except where one has that flag itself."""
    own_flags = set()
    for parameter in command.params:
        own_flags.update(parameter.opts)
    for option in options:
        if own_flags.isdisjoint(option.opts):
            command.params.append(option)
    for subcommand in getattr(command, "commands", {}).values():
        add_options(subcommand, options)


def _build_shared_options(cli: Runner) -> list[Any]:
    """`--version`, and then the options that go before or after any command."""
    product = cli.product
    default_file = f"$GHOSTPAW_{product.name.upper()}_DB or ~/.ghostpaw/{product.name}.db"
    scope_help = f"The project: a name, or a folder such as `.`. Default: ${scope.VARIABLE}."

    # typer makes options only from a function's parameters, so this function declares them.
    # The prefix keeps these apart from the parameters of the commands that they are added to.
    def declare_options(
        shared_version: Annotated[
            bool, shared_option(cli, "--version", print_version, "Print the version.")
        ] = False,
        shared_db: Annotated[
            str | None,
            shared_option(cli, "--db", _use_file, f"The file. Default: {default_file}.", "PATH"),
        ] = None,
        shared_json: Annotated[bool, shared_option(cli, "--json", use_json, "Print JSON.")] = False,
        shared_keep_secret: Annotated[
            bool, shared_option(cli, "--keep-secret", _keep_secret, "Store a secret.", hidden=True)
        ] = False,
        shared_scope: Annotated[
            str | None, shared_option(cli, "--scope", use_scope, scope_help, "NAME")
        ] = None,
    ) -> None: ...

    options = list(build_command(declare_options).params)
    if not product.has_projects:
        options.pop()  # That is `--scope`.
    return options


def shared_option(
    cli: Program,
    flag: str,
    callback: Callable[..., None],
    text: str,
    metavar: str | None = None,
    *,
    hidden: bool = False,
) -> Any:
    """An option that isn't passed to the command. `callback(cli, value)` gets it instead."""
    return typer.Option(
        flag,
        callback=bind(callback, cli),
        help=text,
        metavar=metavar,
        hidden=hidden,
        expose_value=False,
        is_eager=True,
    )


def print_version(cli: Program, is_set: bool) -> None:
    if is_set:
        print(cli.version)
        raise typer.Exit


def _use_file(cli: Runner, path: str | None) -> None:
    if path == "":
        raise typer.BadParameter("The path is empty.")
    if path is not None:
        cli.db_path = path


def use_json(cli: Program, is_set: bool) -> None:
    if is_set:
        cli.wants_json = True


def _keep_secret(cli: Runner, is_set: bool) -> None:
    if is_set:
        cli.keeps_secret = True


def use_scope(cli: Program, name: str | None) -> None:
    if name is not None:
        cli.scope_flag = name
        os.environ[scope.VARIABLE] = name
