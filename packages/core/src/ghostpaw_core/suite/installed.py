"""Finding the installed products. Each names its package in the entry points' group below."""

import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

GROUP = "ghostpaw.products"


class InstalledProduct(NamedTuple):
    name: str
    package: str

    def import_layer(self, layer: str) -> ModuleType:
        """One of the modules that every product has, such as `_product`."""
        return import_module(f"{self.package}.{layer}")


@cache
def find_products() -> tuple[InstalledProduct, ...]:
    """In the order of their names. Nothing of them is imported yet.

    This reads the files itself, as `importlib.metadata` is too slow for a hook.
    """
    packages: dict[str, str] = {}
    for folder in sys.path:
        for file in _list_entry_point_files(folder):
            for name, package in _read_group(file).items():
                packages.setdefault(name, package)
    return tuple(InstalledProduct(name, packages[name]) for name in sorted(packages))


def _list_entry_point_files(folder: str) -> list[Path]:
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []
    return [
        Path(folder, name, "entry_points.txt")
        for name in names
        if name.startswith("ghostpaw_") and name.endswith(".dist-info")
    ]


def _read_group(file: Path) -> dict[str, str]:
    if not file.is_file():
        return {}
    _, _, rest = file.read_text("utf-8").partition(f"[{GROUP}]")
    group, _, _ = rest.partition("\n[")
    packages = {}
    for line in group.splitlines():
        name, equals_sign, package = line.partition("=")
        if equals_sign:
            packages[name.strip()] = package.strip()
    return packages
