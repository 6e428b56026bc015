"""The reference page of a product's library, from its signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from ghostpaw_core.product.declaration import Product

_MODULE_PREFIX = re.compile(r"\b(?:[a-z_][a-z0-9_]*\.)+(?=[A-Za-z])")
_SECTION = re.compile(r"^(Raises|Args|Returns):\n((?:    .*\n?)+)", re.MULTILINE)


def python_blocks(product: Product) -> Iterator[str]:
    name = f"ghostpaw_{product.name}"
    yield f"# `{name}` in Python"
    yield (
        "[The library](../library.md) explains connections, lists, times and errors. Any function "
        "can raise `InvalidInputError` for a malformed value, and `StorageError` if the file fails."
    )
    package = import_module(name)
    members = [getattr(package, each) for each in package.__all__]
    for module in [*filter(inspect.ismodule, members), import_module(f"{name}.mcp"), package]:
        yield from _module_blocks(module)


def _module_blocks(module: ModuleType) -> Iterator[str]:
    yield f"## {module.__name__}"
    yield _prose(module)
    own = [name for name, each in vars(module).items() if _is_defined_in(each, module)]
    members = {name: getattr(module, name) for name in getattr(module, "__all__", own)}
    for name in sorted(members, key=lambda name: inspect.isclass(members[name])):
        value = members[name]
        if get_origin(value):
            yield f"### {name}\n\n    {_spelled(value)}"
        elif inspect.isclass(value):
            yield f"### {name}"
            yield "\n".join(f"    {line}" for line in _class_lines(name, value))
            yield _prose(value)
        elif callable(value):
            yield f"### {name}\n\n    {name}{_signature(value)}"
            yield _prose(value)


def _is_defined_in(value: object, module: ModuleType) -> bool:
    is_public = not getattr(value, "__name__", "_").startswith("_")
    return is_public and getattr(value, "__module__", None) == module.__name__


def _class_lines(name: str, kind: type) -> Iterator[str]:
    bases = [base.__name__ for base in kind.__bases__ if base not in (object, tuple, dict)]
    yield f"class {name}" + f"({', '.join(bases)})" * bool(bases)
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("ghostpaw_")]
    for base in [kind] if issubclass(kind, Exception) else ours:
        for field, hint in inspect.get_annotations(base).items():
            yield f"    {field}: {_spelled(hint)}"
        for field, member in vars(base).items():
            if isinstance(member, property) and member.fget:
                yield f"    {field}: {_spelled(member.fget.__annotations__['return'])}"


def _signature(function: Any) -> str:
    """Without the types that repeat everywhere, and with one parameter a line if it is long."""
    signature = inspect.signature(function)
    parts: list[str] = []
    for name, each in signature.parameters.items():
        if each.kind is each.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        hint = "" if name in ("db", "now") else f": {_spelled(each.annotation)}"
        default = "" if each.default is each.empty else f" = {_value(each.default)}"
        parts.append(f"{'**' * (each.kind is each.VAR_KEYWORD)}{name}{hint}{default}")
    listed = ", ".join(parts)
    if len(listed) > 60:
        listed = "".join(f"\n        {part}," for part in parts) + "\n    "
    return f"({listed}) -> {_spelled(signature.return_annotation)}"


def _spelled(hint: Any) -> str:
    """The same on every version of Python, which differ in how they print a union."""
    if get_origin(hint) in (Union, UnionType):
        return " | ".join(sorted(map(_spelled, get_args(hint)), key=lambda s: (s == "None", s)))
    if get_origin(hint) is Literal:
        return " | ".join(sorted(map(repr, get_args(hint))))
    if origin := get_origin(hint):
        return f"{_spelled(origin)}[{', '.join(map(_spelled, get_args(hint)))}]"
    if isinstance(hint, list):
        return f"[{', '.join(map(_spelled, hint))}]"
    if hint is ... or hint is NoneType:
        return "..." if hint is ... else "None"
    text = hint if isinstance(hint, str) else getattr(hint, "__forward_arg__", None) or _value(hint)
    return _MODULE_PREFIX.sub("", text)


def _value(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _prose(value: Any) -> str:
    """The docstring, with its sections as lists. A dataclass's automatic one says nothing."""
    text = inspect.cleandoc(value.__doc__ or "")
    if text.startswith(f"{value.__name__}("):
        return ""

    def listed(section: re.Match[str]) -> str:
        return f"{section[1]}:\n\n" + re.sub(r"^    (\w+):", r"- `\1`:", section[2], flags=re.M)

    return _SECTION.sub(listed, text)
