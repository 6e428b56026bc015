"""The gate. `uv run scripts/check.py` runs every step; name some to run only those."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# One more than there are cores, as many tests wait for a process.
TEST_WORKERS = min((os.cpu_count() or 1) + 1, 8)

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
    "tests": f"-m pytest --quiet --numprocesses {TEST_WORKERS} --dist loadfile",
}


def run_step(step: str) -> bool:
    """Run one step, and return whether it passed."""
    print(f"== {step}", flush=True)
    started = time.monotonic()
    status = subprocess.call([sys.executable, *STEPS[step].split()], cwd=ROOT)
    verdict = "passed" if status == 0 else "FAILED"
    print(f"== {step} {verdict} in {time.monotonic() - started:.0f} s")
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    steps = parser.parse_args().steps or list(STEPS)
    for step in steps:
        if step not in STEPS:
            parser.error(f"{step} is not a step. Choose from {', '.join(STEPS)}.")
    # The steps start hundreds of processes, and each would otherwise compile its imports anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = []
    for step in steps:
        if not run_step(step):
            failed.append(step)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")
    print("All passed.")


if __name__ == "__main__":
    main()
