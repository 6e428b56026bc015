"""A tool as a command, with a flag for each field."""

from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ghostpaw_core.cli.runner import Runner
from ghostpaw_core.text import kebab_case
from ghostpaw_core.tools import Tool
from ghostpaw_core.tools.envelope import Json


def command_of(function: Callable[..., None], **settings: Any) -> Any:
    app = typer.Typer(add_completion=False)
    app.command(**settings)(function)
    return typer.main.get_command(app)


def tool_command(cli: Runner, tool: Tool) -> Any:
    listed = tool.input_schema["properties"]
    unlisted: Json = {name: {} for name in [*tool.fields(), "now"] if name not in listed}
    # The shared `--scope` does what the field does, and also for actions that have no such field.
    schemas = {name: schema for name, schema in (listed | unlisted).items() if name != "scope"}
    switches = {
        flag
        for name, schema in schemas.items()
        if schema.get("type") == "boolean"
        for flag in _flags(name)
    }

    class Command(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            return super().parse_args(ctx, _with_values(args, switches))

    def run(**flags: Any) -> None:
        given = {name: flags[f"{name}_"] for name in schemas}
        values = {name: _value(v, schemas[name]) for name, v in given.items() if v is not None}
        cli.reply(cli.call(tool, values))

    run.__annotations__ = {f"{name}_": _option(name, schema) for name, schema in schemas.items()}
    run.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in run.__annotations__.items()
        ]
    )
    return command_of(run, name=tool.name, cls=Command, **tool_help(tool))


def tool_help(tool: Tool) -> Json:
    return {
        "help": f"{tool.description}\n\n{tool.when_to_use} {tool.when_not_to_use}",
        "short_help": tool.description.split(". ")[0].rstrip(".") + ".",
        "rich_help_panel": "Tools",
    }


def _flags(name: str) -> list[str]:
    return list(dict.fromkeys([f"--{kebab_case(name)}", f"--{name}"]))


def _option(name: str, schema: Json) -> Any:
    kind = schema.get("type", "string")
    notes = [
        f"One of: {', '.join(schema['enum'])}." if "enum" in schema else "",
        f"JSON with {', '.join(schema['properties'])}." if kind == "object" else "",
        "A JSON list, or repeat the flag." if kind == "array" else "",
        schema.get("description", "").replace("[", "\\["),
    ]
    about = " ".join(filter(None, notes))
    option = typer.Option(*_flags(name), help=about, metavar=kind.upper(), hidden=not schema)
    hint = list[str] if kind == "array" else str
    return Annotated[hint | None, option]


def _value(given: str | list[str], schema: Json) -> str | list[str]:
    """Values stay text here. Validation decodes them, as it does for any client."""
    if isinstance(given, str):
        return given
    if len(given) == 1 and given[0].lstrip().startswith("["):
        return given[0]
    return ",".join(given).split(",") if schema["items"]["type"] == "integer" else given


def _with_values(args: list[str], switches: set[str]) -> list[str]:
    """Let `--force` stand for `--force true`."""
    following = [*args[1:], "--"]
    return [
        f"{arg}=true" if arg in switches and after.startswith("--") else arg
        for arg, after in zip(args, following, strict=False)
    ]
