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
        words = f"{' | '.join(self.flags)} {self.placeholder}".strip() + "..." * self.repeats
        return words if self.required else f"[{words}]"


class Command(NamedTuple):
    """The command itself has the `name` "", and the options that go anywhere."""

    name: str
    help: str
    parameters: list[Parameter]


def commands_of(cli: Cli) -> list[Command]:
    top: Any = typer.main.get_command(cli.whole_app)

    def walk(name: str, command: Any) -> Iterator[Command]:
        own = [each for each in command.params if command is top or each not in top.shared]
        yield Command(name, one_line(command.help or ""), [*map(_parameter, own)])
        for word in command.list_commands(None) if hasattr(command, "commands") else ():
            yield from walk(f"{name} {word}".strip(), command.get_command(None, word))

    return list(walk("", top))


def _parameter(declared: Any) -> Parameter:
    is_option = declared.param_type_name == "option"
    placeholder = (declared.metavar or declared.name).strip("[]_.").upper()
    return Parameter(
        flags=[*declared.opts, *declared.secondary_opts] if is_option else [],
        placeholder="" if is_option and declared.is_flag else placeholder,
        required=declared.required,
        repeats=declared.multiple or declared.nargs == -1,
        default=declared.default,
        help=one_line(declared.help or "").replace("\\[", "["),
    )
