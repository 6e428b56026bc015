"""Write the skills, plugins, manifests and reference pages from each product's declaration."""

import argparse
import sys

from ghostpaw_core.errors import GhostPawError
from ghostpaw_core.surfaces import Repository, find_stale_paths, generate_files, write_files
from workspace import PRODUCTS, ROOT, cli_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail on drift")
    check = parser.parse_args().check
    try:
        files = generate_files([cli_of(product) for product in PRODUCTS], Repository.read(ROOT))
    except GhostPawError as error:
        sys.exit(error.message)
    if not check:
        changed = write_files(files, ROOT)
        print(f"Updated {len(changed)} of {len(files)} files.")
    elif stale := find_stale_paths(files, ROOT):
        sys.exit("\n  ".join(["Out of date; run `uv run scripts/generate_surfaces.py`:", *stale]))


if __name__ == "__main__":
    main()
