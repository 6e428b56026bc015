"""A package imports only what it declares. So products stay apart, and core knows none of them."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.support import PRODUCTS, ROOT

PROVIDERS = packages_distributions()


def normalized(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-").replace(".", "-")


def declared(package):
    settings = tomllib.loads((ROOT / "packages" / package / "pyproject.toml").read_text("utf-8"))
    extras = settings["project"].get("optional-dependencies", {}).values()
    lists = (settings["project"]["dependencies"], *extras)
    return {normalized(requirement) for each in lists for requirement in each}


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


@pytest.mark.parametrize("package", ["core", *PRODUCTS])
def test_a_package_imports_only_what_it_declares(package):
    allowed = {f"ghostpaw-{package}", *declared(package)}
    others = [product for product in PRODUCTS if product != package]
    assert allowed.isdisjoint(f"ghostpaw-{other}" for other in others)
    for file in (ROOT / "packages" / package).glob("src/**/*.py"):
        source = file.read_text("utf-8")
        # Also as text, which would catch a module that is imported by its name.
        assert not [other for other in others if f"ghostpaw_{other}" in source], file
        # Python has had `compression` since 3.14.
        for module in set(imported(source)) - sys.stdlib_module_names - {"compression"}:
            providers = set(map(normalized, PROVIDERS.get(module, [module])))
            assert providers & allowed, f"{file} imports {module}, which isn't declared"
