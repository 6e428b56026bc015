"""Compare the public Python API, commands, tool schemas and routes with api-surface.json."""

import argparse
import inspect
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType, NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    Union,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from ghostpaw_core.surfaces.commands import commands_of
from ghostpaw_core.tools import Tool
from ghostpaw_core.tools.schema import object_schema
from workspace import PRODUCTS, ROOT, cli_of

SNAPSHOT = ROOT / "api-surface.json"

# The snapshot is flat, a name and its declaration on each line, so that a diff reads well.
Entries = Iterator[tuple[str, str]]


def describe_surface() -> dict[str, str]:
    entries: dict[str, str] = {}
    for name in PRODUCTS:
        for module in (f"ghostpaw_{name}", f"ghostpaw_{name}.mcp"):
            entries.update(_module_entries(import_module(module), module))
        entries.update(_command_entries(name))
        for tool in cli_of(name).product.tools:
            entries.update(_tool_entries(tool, f"tool {tool.name}"))
        for page in import_module(f"ghostpaw_{name}._web").site.pages:
            entries[f"route {name} {page.path}"] = "GET, POST"
    return dict(sorted(entries.items()))


def list_differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    lines = []
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) == after.get(name):
            continue
        if name in before:
            lines.append(f"- {name}: {before[name]}")
        if name in after:
            lines.append(f"+ {name}: {after[name]}")
    return lines


def _module_entries(module: ModuleType, path: str) -> Entries:
    for name in _public_names(module):
        value = getattr(module, name)
        member = f"{path}.{name}"
        if inspect.ismodule(value):
            yield from _module_entries(value, member)
        elif get_origin(value):
            yield member, _format_type(value)
        elif inspect.isclass(value):
            yield from _class_entries(value, member)
        elif callable(value):
            yield from _function_entries(value, member)
        else:
            yield from _constant_entries(value, member)


def _public_names(module: ModuleType) -> list[str]:
    if hasattr(module, "__all__"):
        return list(module.__all__)
    return [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__
    ]


def _constant_entries(value: object, path: str) -> Entries:
    yield path, type(value).__name__
    # Tools, workflows and personas reach users as values, without their class's name.
    if isinstance(value, tuple):
        value = value[0]
    if _is_ours(type(value)):
        yield from _class_entries(type(value), type(value).__name__)


def _class_entries(kind: type, path: str) -> Entries:
    yield path, f"class({', '.join(base.__name__ for base in kind.__bases__)})"
    # A record's fields may be given by position, so their order is a promise too.
    positional = _positional_fields(kind)
    if positional:
        yield f"{path}(...)", ", ".join(positional)
    for name, hint in get_type_hints(kind).items():
        if name.startswith("_"):
            continue
        declaration = _format_type(hint)
        if name in getattr(kind, "__optional_keys__", ()):
            declaration += " (optional)"
        yield f"{path}.{name}", declaration
    required = _required_fields(kind)
    if required:
        yield f"{path} requires", ", ".join(sorted(required))
    for base in reversed(kind.__mro__):
        if _is_ours(base):
            yield from _member_entries(base, path)


def _positional_fields(kind: type) -> list[str]:
    if is_dataclass(kind):
        return [field.name for field in fields(kind) if not field.kw_only]
    return list(getattr(kind, "_fields", ()))


def _required_fields(kind: Any) -> set[str]:
    """What whoever makes a record of this class has to give."""
    if is_typeddict(kind):
        return set(kind.__required_keys__)
    if not (is_dataclass(kind) or hasattr(kind, "_fields")):
        return set()
    parameters = inspect.signature(kind).parameters.values()
    return {param.name for param in parameters if param.default is param.empty}


def _member_entries(kind: type, path: str) -> Entries:
    for name, value in vars(kind).items():
        # A dataclass's constructor follows from its fields, which have entries of their own.
        is_constructor = name == "__init__" and not is_dataclass(kind)
        if name.startswith("_") and not is_constructor:
            continue
        member = f"{path}.{name}"
        function = getattr(value, "__func__", value)
        if isinstance(value, property):
            yield member, _format_type(get_type_hints(value.fget)["return"])
        elif isinstance(value, cached_property):
            yield member, _format_type(get_type_hints(value.func)["return"])
        elif inspect.isfunction(function):
            yield from _function_entries(function, member)


def _function_entries(function: Callable[..., Any], path: str) -> Entries:
    hints = get_type_hints(function)
    parts: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name, Any)
        has_star = any(part.startswith("*") for part in parts)
        if parameter.kind is parameter.KEYWORD_ONLY and not has_star:
            parts.append("*")
        parts.append(_format_parameter(parameter, hint))
        if get_origin(hint) is Unpack:
            yield from _keyword_entries(get_args(hint)[0])
    yield path, f"({', '.join(parts)}) -> {_format_type(hints.get('return', Any))}"


def _keyword_entries(keywords: type) -> Entries:
    """The keywords of a parameter such as `**details: Unpack[Details]`."""
    if is_typeddict(keywords):
        package = keywords.__module__.partition(".")[0]
        yield from _class_entries(keywords, f"{package}:{keywords.__name__}")


def _format_parameter(parameter: inspect.Parameter, hint: Any) -> str:
    text = f"{parameter.name}: {_format_type(hint)}"
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"*{text}"
    if parameter.kind is parameter.VAR_KEYWORD:
        return f"**{text}"
    if parameter.default is parameter.empty:
        return text
    return f"{text} = {_format_value(parameter.default)}"


def _format_type(hint: Any) -> str:
    """The same text on every Python version, and whichever module defines the type."""
    origin = get_origin(hint)
    arguments = get_args(hint)
    if origin in (Union, UnionType):
        # Equal unions share a cache entry, so their order depends on what was imported first.
        return " | ".join(sorted(map(_format_type, arguments)))
    if origin is Literal:
        return " | ".join(sorted(map(repr, arguments)))
    if origin is Annotated:
        return _format_type(arguments[0])
    if origin:
        return f"{_format_type(origin)}[{', '.join(map(_format_type, arguments))}]"
    if isinstance(hint, list):
        return f"[{', '.join(map(_format_type, hint))}]"
    if isinstance(hint, ForwardRef):
        return hint.__forward_arg__
    if hint is NoneType:
        return "None"
    if hint is ...:
        return "..."
    return _format_value(hint)


def _format_value(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("ghostpaw_")


def _command_entries(product: str) -> Entries:
    for command in commands_of(cli_of(product)):
        path = f"ghostpaw-{product} {command.name}".strip()
        arguments = [parameter for parameter in command.parameters if not parameter.flags]
        options = [parameter for parameter in command.parameters if parameter.flags]
        yield path, " ".join(argument.usage for argument in arguments)
        for option in options:
            declaration = option.usage
            if option.default:
                declaration += f" = {option.default}"
            yield f"{path} {option.flags[0]}", declaration


def _tool_entries(tool: Tool, path: str) -> Entries:
    """The schema without its prose, which may improve freely, and what each action takes."""
    yield path, _format_json(tool.definition["annotations"])
    yield from _schema_entries(tool.input_schema, f"{path} input")
    for action in tool.actions:
        # A tool that does one thing has one action, without a name.
        if action:
            yield f"{path} {action}", _format_action(tool, action)


def _format_action(tool: Tool, action: str) -> str:
    action_fields = tool.fields(action)
    required = object_schema(action_fields).get("required", ())
    optional = [f"{name}?" for name in action_fields if name not in required]
    declaration = ", ".join(sorted([*required, *optional]))
    if action == tool.default:
        declaration += " (default)"
    return declaration


def _schema_entries(schema: dict[str, Any], path: str) -> Entries:
    left_out = ("description", "properties", "items")
    yield path, _format_json({key: schema[key] for key in schema if key not in left_out})
    if "items" in schema:
        yield from _schema_entries(schema["items"], f"{path}[]")
    for name, inner in schema.get("properties", {}).items():
        yield from _schema_entries(inner, f"{path}.{name}")


def _format_json(value: object) -> str:
    """Without quotes, which the snapshot would have to escape."""
    return json.dumps(value, sort_keys=True).replace('"', "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the snapshot")
    arguments = parser.parse_args()
    surface = describe_surface()
    if arguments.update:
        SNAPSHOT.write_text(json.dumps(surface, indent=0) + "\n", "utf-8", newline="\n")
        return
    differences = list_differences(json.loads(SNAPSHOT.read_text("utf-8")), surface)
    if differences:
        print(*differences, sep="\n")
        sys.exit(
            f"The API differs from {SNAPSHOT.name}. If that is meant, run "
            "`uv run scripts/check_api.py --update` and put [api-ok] in the commit's message."
        )


if __name__ == "__main__":
    main()
