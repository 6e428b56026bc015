"""A product's command line as plain data."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import typer

from ghostpaw_core.cli import Cli
from ghostpaw_core.text import one_line


class Parameter(NamedTuple):
    """An option, with its `flags`, or an argument, with none. A switch has no `placeholder`."""

    flags: list[str]
    placeholder: str
    required: bool
    repeats: bool
    default: object
    help: str

    @property
    def usage(self) -> str:
        words = f"{' | '.join(self.flags)} {self.placeholder}".strip()
        if self.repeats:
            words += "..."
        return words if self.required else f"[{words}]"


class Command(NamedTuple):
    """A subcommand, or the program itself, whose `name` is empty and whose options go anywhere."""

    name: str
    help: str
    parameters: list[Parameter]


def commands_of(cli: Cli) -> list[Command]:
    """The program itself, and then all its subcommands, depth first."""
    program: Any = typer.main.get_command(cli.whole_app)

    def walk(name: str, command: Any) -> Iterator[Command]:
        params = command.params
        if command is not program:
            params = [param for param in params if param not in program.shared]
        parameters = [_read_parameter(param) for param in params]
        yield Command(name, one_line(command.help or ""), parameters)
        if hasattr(command, "commands"):
            for word in command.list_commands(None):
                yield from walk(f"{name} {word}".strip(), command.get_command(None, word))

    return list(walk("", program))


def _read_parameter(param: Any) -> Parameter:
    flags = []
    placeholder = (param.metavar or param.name).strip("[]_.").upper()
    if param.param_type_name == "option":
        flags = [*param.opts, *param.secondary_opts]
        if param.is_flag:
            placeholder = ""
    return Parameter(
        flags=flags,
        placeholder=placeholder,
        required=param.required,
        repeats=param.multiple or param.nargs == -1,
        default=param.default,
        # The help escapes brackets for the terminal's markup.
        help=one_line(param.help or "").replace("\\[", "["),
    )
