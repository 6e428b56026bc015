"""Check the import contracts in pyproject.toml, and what stands at the top of each product."""

import sys
from collections.abc import Iterator

from importlinter.cli import lint_imports

from workspace import PRODUCTS, ROOT

MOST_NAMES = 24
_PUBLIC = {"py.typed", "read.py", "write.py", "mcp.py", "soul.py", "markers.py"}
_PUBLIC_FOLDERS = {"tools", "skills", "ether"}


def faults(product: str) -> Iterator[str]:
    package = ROOT / "packages" / product / "src" / f"ghostpaw_{product}"
    top = {path.name for path in package.iterdir()} - {"__pycache__"}
    if len(top) > MOST_NAMES:
        yield f"{package.name} has {len(top)} names at its top; the most is {MOST_NAMES}."
    inner = [
        f"{name}/{file.name}" for name in _PUBLIC_FOLDERS for file in package.glob(f"{name}/*.py")
    ]
    for name in sorted([*(top - _PUBLIC - _PUBLIC_FOLDERS), *inner]):
        if not name.rpartition("/")[2].startswith("_"):
            yield f"{package.name}/{name} would be public. Start its name with _."


def main() -> None:
    broken = lint_imports(str(ROOT / "pyproject.toml"), no_cache=True)
    sys.exit("\n".join(fault for product in PRODUCTS for fault in faults(product)) or broken)


if __name__ == "__main__":
    main()
