"""The reference page of a product's library, from its signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType, NoneType, UnionType
from typing import Any, ForwardRef, Literal, Union, get_args, get_origin

from ghostpaw_core.product.declaration import Product

# The `collections.abc.` of `collections.abc.Mapping`.
_MODULE_PREFIX = re.compile(r"\b(?:[a-z_][a-z0-9_]*\.)+(?=[A-Za-z])")
# A docstring's section: its heading, and the indented lines below that.
_SECTION = re.compile(r"^(Raises|Args|Returns):\n((?:    .*\n?)+)", re.MULTILINE)
# The start of an entry in such a section, as in `    NotFoundError:`.
_SECTION_ENTRY = re.compile(r"^    (\w+):", re.MULTILINE)
# Nearly every function has these, so their types aren't shown.
_COMMON_PARAMETERS = ("db", "now")
_LONGEST_ONE_LINE_PARAMETERS = 60


def python_blocks(product: Product) -> Iterator[str]:
    name = f"ghostpaw_{product.name}"
    yield f"# `{name}` in Python"
    yield (
        "[The library](../library.md) explains connections, lists, times and errors. Any function "
        "can raise `InvalidInputError` for a malformed value, and `StorageError` if the file fails."
    )
    package = import_module(name)
    exports = [getattr(package, export) for export in package.__all__]
    modules = [export for export in exports if inspect.ismodule(export)]
    for module in [*modules, import_module(f"{name}.mcp"), package]:
        yield from _module_blocks(module)


def _module_blocks(module: ModuleType) -> Iterator[str]:
    yield f"## {module.__name__}"
    yield _format_docstring(module)
    members = {name: getattr(module, name) for name in _public_names(module)}
    classes_last = sorted(members, key=lambda name: inspect.isclass(members[name]))
    for name in classes_last:
        value = members[name]
        is_type_alias = get_origin(value) is not None
        if is_type_alias:
            yield f"### {name}\n\n    {_format_type(value)}"
        elif inspect.isclass(value):
            yield f"### {name}"
            yield "\n".join(f"    {line}" for line in _class_lines(name, value))
            yield _format_docstring(value)
        elif callable(value):
            yield f"### {name}\n\n    {name}{_format_signature(value)}"
            yield _format_docstring(value)


def _public_names(module: ModuleType) -> list[str]:
    """The module's `__all__`, or else the public functions and classes that it defines."""
    if hasattr(module, "__all__"):
        return list(module.__all__)
    names = []
    for name, value in vars(module).items():
        is_public = not getattr(value, "__name__", "_").startswith("_")
        if is_public and getattr(value, "__module__", None) == module.__name__:
            names.append(name)
    return names


def _class_lines(name: str, cls: type) -> Iterator[str]:
    bases = [base.__name__ for base in cls.__bases__ if base not in (object, tuple, dict)]
    if bases:
        yield f"class {name}({', '.join(bases)})"
    else:
        yield f"class {name}"
    if issubclass(cls, Exception):
        # The fields that all errors inherit aren't repeated for each.
        yield from _field_lines(cls)
        return
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("ghostpaw_"):
            yield from _field_lines(base)


def _field_lines(cls: type) -> Iterator[str]:
    """The fields and properties that the class itself declares."""
    for field, hint in inspect.get_annotations(cls).items():
        yield f"    {field}: {_format_type(hint)}"
    for field, member in vars(cls).items():
        if isinstance(member, property) and member.fget:
            yield f"    {field}: {_format_type(member.fget.__annotations__['return'])}"


def _format_signature(function: Any) -> str:
    """The parameters and the return type. A long list has one parameter on each line."""
    signature = inspect.signature(function)
    parts: list[str] = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        parts.append(_format_parameter(parameter))
    parameters = ", ".join(parts)
    if len(parameters) > _LONGEST_ONE_LINE_PARAMETERS:
        parameters = "".join(f"\n        {part}," for part in parts) + "\n    "
    return f"({parameters}) -> {_format_type(signature.return_annotation)}"


def _format_parameter(parameter: inspect.Parameter) -> str:
    text = parameter.name
    if parameter.kind is parameter.VAR_KEYWORD:
        text = f"**{text}"
    if parameter.name not in _COMMON_PARAMETERS:
        text += f": {_format_type(parameter.annotation)}"
    if parameter.default is not parameter.empty:
        text += f" = {_format_value(parameter.default)}"
    return text


def _format_type(hint: Any) -> str:
    """A type hint's text, the same on every version of Python. They print unions differently."""
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        options = [_format_type(option) for option in get_args(hint)]
        none_last = sorted(options, key=lambda option: (option == "None", option))
        return " | ".join(none_last)
    if origin is Literal:
        return " | ".join(sorted(repr(value) for value in get_args(hint)))
    if origin:
        return _format_type(origin) + _format_type(list(get_args(hint)))
    if isinstance(hint, list):
        return f"[{', '.join(_format_type(item) for item in hint)}]"
    if hint is ...:
        return "..."
    if hint is NoneType:
        return "None"
    if isinstance(hint, ForwardRef):
        hint = hint.__forward_arg__
    text = hint if isinstance(hint, str) else _format_value(hint)
    return _MODULE_PREFIX.sub("", text)


def _format_value(value: object) -> str:
    return getattr(value, "__name__", None) or repr(value)


def _format_docstring(value: Any) -> str:
    """The docstring as Markdown, with its sections as lists."""
    text = inspect.cleandoc(value.__doc__ or "")
    # A dataclass without a docstring gets its signature as one, which says nothing new.
    if text.startswith(f"{value.__name__}("):
        return ""
    return _SECTION.sub(_format_section, text)


def _format_section(section: re.Match[str]) -> str:
    heading, entries = section.groups()
    return f"{heading}:\n\n" + _SECTION_ENTRY.sub(r"- `\1`:", entries)
