"""The gate. `uv run scripts/check.py` runs every step; name some to run only those."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Python's arguments for each step, quickest first.
STEPS = {
    "lint": "-m ruff check --quiet",
    "format": "-m ruff format --check --quiet",
    "layers": "scripts/check_layers.py",
    "surfaces": "scripts/generate_surfaces.py --check",
    "api": "scripts/check_api.py",
    "promises": "scripts/check_promises.py",
    "commits": "scripts/check_commits.py",
    "budgets": "scripts/check_budgets.py",
    "types": "-m mypy",
    "tests": "-m pytest --quiet --numprocesses auto --maxprocesses 8 --dist loadfile",
}


def passes(step: str) -> bool:
    print(f"== {step}", flush=True)
    started = time.monotonic()
    status = subprocess.call([sys.executable, *STEPS[step].split()], cwd=ROOT)
    print(f"== {step} {'FAILED' if status else 'passed'} in {time.monotonic() - started:.0f} s")
    return not status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    steps = parser.parse_args().steps or list(STEPS)
    if unknown := [step for step in steps if step not in STEPS]:
        parser.error(f"{unknown[0]} is not a step. Choose from {', '.join(STEPS)}.")
    # The steps start hundreds of processes, and each would otherwise compile its imports anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if failed := [step for step in steps if not passes(step)]:
        sys.exit(f"Failed: {', '.join(failed)}.")
    print("All passed.")


if __name__ == "__main__":
    main()
