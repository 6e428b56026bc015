"""The gate. `uv run scripts/check.py` runs every step; name some to run only those."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE, STDOUT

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
    "types": "-m mypy",
    "budgets": "scripts/check_budgets.py",
    "tests": f"-m pytest --quiet --numprocesses {TEST_WORKERS} --dist loadfile",
}
# One measures times, and the other uses every core.
STEPS_THAT_RUN_ALONE = ("budgets", "tests")


def run_step(step: str) -> bool:
    """Run one step, and return whether it passed."""
    started = time.monotonic()
    command = [sys.executable, *STEPS[step].split()]
    if step in STEPS_THAT_RUN_ALONE:
        print(f"== {step}", flush=True)
        done = subprocess.run(command, cwd=ROOT, text=True)
    else:
        # Its output is held back, so that it doesn't mix with another's.
        done = subprocess.run(command, cwd=ROOT, text=True, stdout=PIPE, stderr=STDOUT)
    verdict = "passed" if done.returncode == 0 else "FAILED"
    summary = f"== {step} {verdict} in {time.monotonic() - started:.0f} s\n"
    print((done.stdout or "") + summary, end="", flush=True)
    return done.returncode == 0


def compile_tests() -> None:
    """Cache the bytecode of the tests and their imports, which each worker would else compile."""
    command = [sys.executable, "-m", "pytest", "--collect-only"]
    subprocess.run(command, cwd=ROOT, capture_output=True)


def run_steps(steps: list[str]) -> dict[str, bool]:
    """Whether each step passed."""
    side_by_side = [step for step in steps if step not in STEPS_THAT_RUN_ALONE]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if side_by_side and "tests" in steps:
            pool.submit(compile_tests)
        passed = dict(zip(side_by_side, pool.map(run_step, side_by_side), strict=True))
    for step in steps:
        if step in STEPS_THAT_RUN_ALONE:
            passed[step] = run_step(step)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    steps = parser.parse_args().steps or list(STEPS)
    for step in steps:
        if step not in STEPS:
            parser.error(f"{step} is not a step. Choose from {', '.join(STEPS)}.")
    # The steps start hundreds of processes, and each would otherwise compile its imports anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = [step for step, passed in run_steps(steps).items() if not passed]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")
    print("All passed.")


if __name__ == "__main__":
    main()
