"""Write the skills, plugins, manifests and reference pages from each product's declaration."""

import argparse
import sys

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.surfaces import Repository, drift, surfaces, write
from workspace import PRODUCTS, ROOT, cli_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail on drift")
    check = parser.parse_args().check
    try:
        files = surfaces([cli_of(product) for product in PRODUCTS], Repository.at(ROOT))
    except GhostPawError as error:
        sys.exit(error.message)
    if not check:
        print(f"Updated {len(write(files, ROOT))} of {len(files)} files.")
    elif stale := drift(files, ROOT):
        sys.exit("\n  ".join(["Out of date; run `uv run scripts/generate_surfaces.py`:", *stale]))


if __name__ == "__main__":
    main()
