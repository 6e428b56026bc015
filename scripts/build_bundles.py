"""Build MCP Bundles (.mcpb), which Claude Desktop installs."""

import argparse
import json
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from workspace import PRODUCTS, ROOT, build_wheels

_SERVER = """\
import sys

from ghostpaw_{product}.__main__ import main

sys.argv[1:] = ["mcp"]
main()
"""

# Core is named too: uv takes sources only for direct dependencies, and would ask an index for it.
_PROJECT = """\
[project]
name = "ghostpaw-{product}-bundle"
version = "{version}"
requires-python = "{pythons}"
dependencies = ["ghostpaw-core", "ghostpaw-{product}"]

[tool.uv.sources]
ghostpaw-core = {{ path = "wheels/{core.name}" }}
ghostpaw-{product} = {{ path = "wheels/{wheel.name}" }}
"""


def build_bundle(product: str, core: Path, wheel: Path, folder: Path) -> Path:
    package = ROOT / "packages" / product
    manifest = json.loads((package / "manifest.json").read_text("utf-8"))
    version = manifest["version"]
    workspace = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    pythons = workspace["project"]["requires-python"]
    bundle = folder / f"ghostpaw-{product}-{version}.mcpb"
    with ZipFile(bundle, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("manifest.json", "README.md", "LICENSE"):
            archive.write(package / name, name)
        for file in (core, wheel):
            archive.write(file, f"wheels/{file.name}")
        archive.writestr(manifest["server"]["entry_point"], _SERVER.format(product=product))
        project = _PROJECT.format(
            product=product, version=version, pythons=pythons, core=core, wheel=wheel
        )
        archive.writestr("pyproject.toml", project)
    return bundle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("product", nargs="?", choices=PRODUCTS, help="default: all")
    parser.add_argument("--out-dir", type=Path, default=ROOT / "dist", help="default: dist")
    options = parser.parse_args()
    products = [options.product] if options.product else PRODUCTS
    options.out_dir.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        wheels = build_wheels(Path(scratch))
        for product in products:
            print(build_bundle(product, wheels["core"], wheels[product], options.out_dir))


if __name__ == "__main__":
    main()
