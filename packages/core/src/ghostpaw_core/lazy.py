"""Names that are imported when they are first used, as hooks need only a few."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def lazy_function(module: str, name: str) -> "Callable[..., Any]":
    return lambda *args: getattr(import_module(module), name)(*args)


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` for the imports in the package's `if TYPE_CHECKING`."""
    module = sys.modules[package]

    def find(name: str) -> object:
        from importlib.util import find_spec

        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        home, original = _homes(str(module.__file__))[name]
        setattr(module, name, getattr(import_module(home), original))
        return getattr(module, name)

    return find, lambda: sorted({*vars(module), *module.__all__})


@cache
def _homes(file: str) -> dict[str, tuple[str, str]]:
    import ast
    from pathlib import Path

    nodes = ast.walk(ast.parse(Path(file).read_bytes()))
    return {
        each.asname or each.name: (str(node.module), each.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for each in node.names
    }
