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


def surface() -> dict[str, str]:
    entries: dict[str, str] = {}
    for name in PRODUCTS:
        for module in (f"ghostpaw_{name}", f"ghostpaw_{name}.mcp"):
            entries.update(_module(import_module(module), module))
        cli = cli_of(name)
        entries.update(_commands(name))
        for tool in cli.product.tools:
            entries.update(_tool(f"tool {tool.name}", tool))
        for page in import_module(f"ghostpaw_{name}._web").site.pages:
            entries[f"route {name} {page.path}"] = "GET, POST"
    return dict(sorted(entries.items()))


def differences(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return [
        f"{sign} {name}: {side[name]}"
        for name in sorted({*before, *after})
        for sign, side in (("-", before), ("+", after))
        if name in side and before.get(name) != after.get(name)
    ]


def _module(module: ModuleType, path: str) -> Entries:
    members = vars(module).items()
    defined = [name for name, each in members if getattr(each, "__module__", "") == module.__name__]
    for name in getattr(module, "__all__", [name for name in defined if name[0] != "_"]):
        value, member = getattr(module, name), f"{path}.{name}"
        if inspect.ismodule(value):
            yield from _module(value, member)
        elif get_origin(value):
            yield member, _type(value)
        elif inspect.isclass(value):
            yield from _class(value, member)
        elif callable(value):
            yield from _function(value, member)
        else:
            yield member, type(value).__name__
            # Tools, workflows and personas reach users as values, without their class's name.
            sample = value[0] if isinstance(value, tuple) else value
            if _is_ours(type(sample)):
                yield from _class(type(sample), type(sample).__name__)


def _class(kind: type, path: str) -> Entries:
    yield path, f"class({', '.join(base.__name__ for base in kind.__bases__)})"
    # A record's fields may be given by position, so their order is a promise too.
    positional = (
        [each.name for each in fields(kind) if not each.kw_only] if is_dataclass(kind) else ()
    )
    if order := getattr(kind, "_fields", positional):
        yield f"{path}(...)", ", ".join(order)
    for name, hint in get_type_hints(kind).items():
        optional = name in getattr(kind, "__optional_keys__", ())
        if not name.startswith("_"):
            yield f"{path}.{name}", _type(hint) + " (optional)" * optional
    if required := _required_fields(kind):
        yield f"{path} requires", ", ".join(sorted(required))
    for base in filter(_is_ours, reversed(kind.__mro__)):
        yield from _members(base, path)


def _required_fields(kind: Any) -> set[str]:
    """What whoever makes a record of this class has to give."""
    if is_typeddict(kind):
        return set(kind.__required_keys__)
    if not (is_dataclass(kind) or hasattr(kind, "_fields")):
        return set()
    parameters = inspect.signature(kind).parameters.values()
    return {each.name for each in parameters if each.default is each.empty}


def _members(kind: type, path: str) -> Entries:
    for name, value in vars(kind).items():
        if name.startswith("_") and (name != "__init__" or is_dataclass(kind)):
            continue
        if isinstance(value, property | cached_property):
            getter = value.fget if isinstance(value, property) else value.func
            yield f"{path}.{name}", _type(get_type_hints(getter)["return"])
        elif inspect.isfunction(function := getattr(value, "__func__", value)):
            yield from _function(function, f"{path}.{name}")


def _function(function: Callable[..., Any], path: str) -> Entries:
    hints = get_type_hints(function)
    parts: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        hint = hints.get(name, Any)
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in parts):
            parts.append("*")
        stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
        default = "" if parameter.default is parameter.empty else f" = {_value(parameter.default)}"
        parts.append(f"{stars}{name}: {_type(hint)}{default}")
        if get_origin(hint) is Unpack and is_typeddict(keywords := get_args(hint)[0]):
            yield from _class(keywords, f"{keywords.__module__.split('.')[0]}:{keywords.__name__}")
    yield path, f"({', '.join(parts)}) -> {_type(hints.get('return', Any))}"


def _type(hint: Any) -> str:
    """The same text on every Python version, and whichever module defines the type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        # Equal unions share a cache entry, so their order depends on what was imported first.
        return " | ".join(sorted(map(_type, arguments)))
    if origin is Literal:
        return " | ".join(sorted(map(repr, arguments)))
    if origin is Annotated:
        return _type(arguments[0])
    if origin:
        return f"{_type(origin)}[{', '.join(map(_type, arguments))}]"
    if isinstance(hint, list):
        return f"[{', '.join(map(_type, hint))}]"
    if isinstance(hint, ForwardRef):
        return hint.__forward_arg__
    return "None" if hint is NoneType else "..." if hint is ... else _value(hint)


def _value(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("ghostpaw_")


def _commands(product: str) -> Entries:
    for command in commands_of(cli_of(product)):
        path = f"ghostpaw-{product} {command.name}".strip()
        yield path, " ".join(each.usage for each in command.parameters if not each.flags)
        for option in (each for each in command.parameters if each.flags):
            default = f" = {option.default}" if option.default else ""
            yield f"{path} {option.flags[0]}", option.usage + default


def _tool(path: str, tool: Tool) -> Entries:
    """The schema without its prose, which may improve freely, and what each action takes."""
    yield path, json.dumps(tool.definition["annotations"], sort_keys=True).replace('"', "")
    yield from _schema(f"{path} input", tool.input_schema)
    for action in filter(None, tool.actions):
        own = tool.fields(action)
        required = object_schema(own).get("required", ())
        names = sorted(name + "?" * (name not in required) for name in own)
        yield f"{path} {action}", ", ".join(names) + " (default)" * (action == tool.default)


def _schema(path: str, schema: dict[str, Any]) -> Entries:
    own = {k: v for k, v in schema.items() if k not in ("description", "properties", "items")}
    yield path, json.dumps(own, sort_keys=True).replace('"', "")
    if "items" in schema:
        yield from _schema(f"{path}[]", schema["items"])
    for name, inner in schema.get("properties", {}).items():
        yield from _schema(f"{path}.{name}", inner)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the snapshot")
    if parser.parse_args().update:
        SNAPSHOT.write_text(json.dumps(surface(), indent=0) + "\n", "utf-8", newline="\n")
    elif found := differences(json.loads(SNAPSHOT.read_text("utf-8")), surface()):
        print(*found, sep="\n")
        sys.exit(
            f"The API differs from {SNAPSHOT.name}. If that is meant, run "
            "`uv run scripts/check_api.py --update` and put [api-ok] in the commit's message."
        )


if __name__ == "__main__":
    main()
