"""Check the import contracts in pyproject.toml, and what stands at the top of each package."""

import sys
from collections.abc import Iterator

from importlinter.cli import lint_imports

from workspace import PRODUCTS, ROOT

MOST_NAMES_IN_PRODUCT = 24
MOST_LOOSE_MODULES_IN_CORE = 10
_PUBLIC_FILES = {"py.typed", "read.py", "write.py", "mcp.py", "soul.py", "markers.py"}
_PUBLIC_FOLDERS = {"tools", "skills", "ether"}


def find_product_faults(product: str) -> Iterator[str]:
    """Too many names at the product's top, and names that would be public by accident."""
    package = ROOT / "packages" / product / "src" / f"ghostpaw_{product}"
    names = {path.name for path in package.iterdir()} - {"__pycache__"}
    if len(names) > MOST_NAMES_IN_PRODUCT:
        yield (
            f"{package.name} has {len(names)} names at its top; "
            f"the most is {MOST_NAMES_IN_PRODUCT}."
        )
    private_paths = [package / name for name in names - _PUBLIC_FILES - _PUBLIC_FOLDERS]
    for folder in _PUBLIC_FOLDERS:
        private_paths.extend(package.glob(f"{folder}/*.py"))
    for path in sorted(private_paths):
        if not path.name.startswith("_"):
            name = path.relative_to(package.parent).as_posix()
            yield f"{name} would be public. Start its name with _."


def find_core_faults() -> Iterator[str]:
    package = ROOT / "packages/core/src/ghostpaw_core"
    modules = sorted(file.stem for file in package.glob("*.py") if file.stem != "__init__")
    if len(modules) > MOST_LOOSE_MODULES_IN_CORE:
        yield (
            f"{package.name} has {len(modules)} loose modules at its top; the most is "
            f"{MOST_LOOSE_MODULES_IN_CORE}. Move one into a folder: {', '.join(modules)}."
        )


def main() -> None:
    contracts_status = lint_imports(str(ROOT / "pyproject.toml"), no_cache=True)
    faults = list(find_core_faults())
    for product in PRODUCTS:
        faults.extend(find_product_faults(product))
    if faults:
        sys.exit("\n".join(faults))
    sys.exit(contracts_status)


if __name__ == "__main__":
    main()
