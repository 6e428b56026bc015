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
from ghostpaw_core.tools.schema import object_schema
from ghostpaw_core.tools.secret_check import KEEP_SECRET


def build_command(function: Callable[..., None], **settings: Any) -> Any:
    """typer's command for a function, outside any app."""
    app = typer.Typer(add_completion=False)
    app.command(**settings)(function)
    return typer.main.get_command(app)


def build_tool_command(cli: Runner, tool: Tool) -> Any:
    schemas = _field_schemas(tool)
    boolean_flags = set(_flag_spellings(KEEP_SECRET))
    for name, schema in schemas.items():
        if schema.get("type") == "boolean":
            boolean_flags.update(_flag_spellings(name))

    class ToolCommand(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            return super().parse_args(ctx, _add_true_to_bare_flags(args, boolean_flags))

    def call_tool(**parameters: Any) -> None:
        arguments = {}
        for name, schema in schemas.items():
            value = parameters[_parameter_name(name)]
            if value is not None:
                arguments[name] = _field_value(value, schema)
        if cli.scope_flag and _requires_scope(tool, arguments):
            arguments["scope"] = cli.scope_flag
        cli.exit_with_data(cli.call_tool(tool, arguments))

    # typer reads the flags from a function's signature, so give it one with the tool's fields.
    call_tool.__annotations__ = {
        _parameter_name(name): _flag_annotation(name, schema) for name, schema in schemas.items()
    }
    call_tool.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in call_tool.__annotations__.items()
        ]
    )
    return build_command(call_tool, name=tool.name, cls=ToolCommand, **tool_help(tool))


def tool_help(tool: Tool) -> Json:
    first_sentence = tool.description.split(". ")[0].rstrip(".")
    return {
        "help": f"{tool.description}\n\n{tool.when_to_use} {tool.when_not_to_use}",
        "short_help": f"{first_sentence}.",
        "rich_help_panel": "Tools",
    }


def _field_schemas(tool: Tool) -> dict[str, Json]:
    """The schema of each field that gets a flag. It is empty for a field that isn't listed."""
    schemas = dict(tool.input_schema["properties"])
    for name in [*tool.fields(), "now"]:
        schemas.setdefault(name, {})
    if tool.side_effects != "none":
        schemas[KEEP_SECRET] = {}
    # The shared `--scope` does what the field does, and also for actions that have no such field.
    schemas.pop("scope", None)
    return schemas


def _requires_scope(tool: Tool, arguments: Json) -> bool:
    """Whether the chosen action must be told a project, as a move must."""
    if tool.selector is None:
        return False
    action = arguments.get(tool.selector, tool.default)
    if action not in tool.actions:
        return False
    return "scope" in object_schema(tool.fields(action)).get("required", ())


def _parameter_name(field: str) -> str:
    """With a suffix, as a field may be called like a keyword, such as `from`."""
    return f"{field}_"


def _flag_spellings(field: str) -> list[str]:
    if kebab_case(field) == field:
        return [f"--{field}"]
    return [f"--{kebab_case(field)}", f"--{field}"]


def _flag_annotation(field: str, schema: Json) -> Any:
    json_type = schema.get("type", "string")
    option = typer.Option(
        *_flag_spellings(field),
        help=_flag_help(schema),
        metavar=json_type.upper(),
        hidden=not schema,
    )
    if json_type == "array":
        return Annotated[list[str] | None, option]
    return Annotated[str | None, option]


def _flag_help(schema: Json) -> str:
    sentences = []
    if "enum" in schema:
        sentences.append(f"One of: {', '.join(schema['enum'])}.")
    if schema.get("type") == "object":
        sentences.append(f"JSON with {', '.join(schema['properties'])}.")
    if schema.get("type") == "array":
        sentences.append("A JSON list, or repeat the flag.")
    if description := schema.get("description"):
        # rich would read a bracket as markup.
        sentences.append(description.replace("[", "\\["))
    return " ".join(sentences)


def _field_value(flag_value: str | list[str], schema: Json) -> str | list[str]:
    """Values stay text here. Validation decodes them, as it does for any client."""
    if isinstance(flag_value, str):
        return flag_value
    is_json_list = len(flag_value) == 1 and flag_value[0].lstrip().startswith("[")
    if is_json_list:
        return flag_value[0]
    if schema["items"]["type"] == "integer":
        # `--ids 1,2 --ids 3` gives three.
        return ",".join(flag_value).split(",")
    return flag_value


def _add_true_to_bare_flags(args: list[str], boolean_flags: set[str]) -> list[str]:
    """Let `--force` stand for `--force true`."""
    result = []
    for index, arg in enumerate(args):
        has_value = index + 1 < len(args) and not args[index + 1].startswith("--")
        if arg in boolean_flags and not has_value:
            result.append(f"{arg}=true")
        else:
            result.append(arg)
    return result
