"""Names that are imported when they are first used, as hooks need only a few."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

# Importing `typing` for this would slow every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def lazy_function(module: str, name: str) -> "Callable[..., Any]":
    """A stand-in for a module's function, which imports the module when it is called."""

    def call(*args: object) -> object:
        function = getattr(import_module(module), name)
        return function(*args)

    return call


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` for the imports in the module's `if TYPE_CHECKING`."""
    module = sys.modules[package]

    def import_name(name: str) -> object:
        from importlib.util import find_spec

        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if hasattr(module, "__path__") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        source_module, original_name = _read_imports(str(module.__file__))[name]
        value = getattr(import_module(source_module), original_name)
        setattr(module, name, value)
        return value

    def list_names() -> list[str]:
        return sorted({*vars(module), *module.__all__})

    return import_name, list_names


@cache
def _read_imports(file: str) -> dict[str, tuple[str, str]]:
    """For each `from module import original as name` in the file, `name: (module, original)`."""
    import ast
    from pathlib import Path

    imports = {}
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                imports[alias.asname or alias.name] = (str(node.module), alias.name)
    return imports
