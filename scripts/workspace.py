"""What the scripts share: the repository, its products, and building them."""

import os
import subprocess
from importlib import import_module
from pathlib import Path

from ghostpaw_core.cli import Cli

ROOT = Path(__file__).resolve().parent.parent
PRODUCTS = ("codex", "questlog", "souls")


def cli_of(product: str) -> Cli:
    cli: Cli = import_module(f"ghostpaw_{product}._cli").cli
    return cli


def build_wheels(folder: Path) -> dict[str, Path]:
    """Build every package into the empty `folder`. Returns the wheels by package, as in `core`."""
    uv = os.environ.get("UV", "uv")
    options = ["--quiet", "--all-packages", "--wheel", "--out-dir", str(folder)]
    subprocess.run([uv, "build", *options], cwd=ROOT, check=True)
    return {name: next(folder.glob(f"ghostpaw_{name}-*.whl")) for name in ("core", *PRODUCTS)}
