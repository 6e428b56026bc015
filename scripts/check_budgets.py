"""Measure wheel sizes, tool listings and cold starts, and compare them with budgets.json."""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory

from ghostpaw_core.tools.envelope import dumps
from workspace import PRODUCTS, ROOT, build_wheels, cli_of

Limits = Mapping[str, float]
Measures = Iterator[tuple[str, float]]

# For each command, the least that any program on the same libraries would have to do.
_BASELINES = {
    "--version": "import typer",
    "brief": "import typer",
    "hook": "import sqlite3, json",
    "mcp": "import mcp.server",
}
_LEAST_RUNS = 2
_MOST_RUNS = 15
_GUARDED_COMMAND = "npm install"
_FIRST_REQUEST: dict[str, object] = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/list",
    "params": {
        "_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    },
}


def wheel_bytes(limits: Limits, scratch: Path) -> Measures:
    wheels = build_wheels(scratch)
    for package in limits:
        yield package, wheels[package].stat().st_size


def tool_listing_bytes(limits: Limits, scratch: Path) -> Measures:
    for product in limits:
        listing = dumps([tool.definition for tool in cli_of(product).product.tools])
        yield product, len(listing.encode())


def cold_start_ratio(limits: Limits, scratch: Path) -> Measures:
    """The CPU time of a whole process divided by its baseline's. The two are run alternately.

    A machine's pace changes within seconds, so each run is divided by the one just before it, and
    the median counts. A start that is over its limit is timed again.
    """
    for product in PRODUCTS:
        os.environ[f"GHOSTPAW_{product.upper()}_DB"] = str(scratch / f"{product}.db")
    for name, limit in limits.items():
        product, command, *kind = name.split()
        module = f"ghostpaw_{product}"
        if product == "ghostpaw":
            module = "ghostpaw_core.suite"
        if kind == ["command"]:
            guard = ["We use pnpm", "--before", _GUARDED_COMMAND]
            _cpu_seconds("-m", "ghostpaw_codex", "remember", *guard)
        ratios = []
        for run in range(1, _MOST_RUNS + 1):
            baseline_seconds = _cpu_seconds("-c", _BASELINES[command])
            request = _FIRST_REQUEST
            if kind:
                # A new conversation each time, as stopping a command is the slowest case.
                request = {
                    "session_id": f"{name} {run}",
                    "cwd": str(ROOT),
                    "command": _GUARDED_COMMAND,
                }
            seconds = _cpu_seconds("-m", module, command, *kind, request=request)
            ratios.append(seconds / baseline_seconds)
            ratio = round(median_low(ratios), 2)
            if run >= _LEAST_RUNS and ratio <= limit:
                break
        yield name, ratio


def _cpu_seconds(*arguments: str, request: object = None) -> float:
    environment = os.environ | {"GHOSTPAW_MODEL": "builtin"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, *arguments],
        input=f"{json.dumps(request)}\n".encode(),
        stdout=subprocess.DEVNULL,
        env=environment,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


MEASURES: dict[str, Callable[[Limits, Path], Measures]] = {
    "wheel_bytes": wheel_bytes,
    "tool_listing_bytes": tool_listing_bytes,
    "cold_start_ratio": cold_start_ratio,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("budgets", nargs="?", type=Path, default=ROOT / "budgets.json")
    budgets = json.loads(parser.parse_args().budgets.read_text("utf-8"))
    over = []
    for kind, limits in budgets.items():
        with TemporaryDirectory() as scratch:
            for name, value in MEASURES[kind](limits, Path(scratch)):
                print(f"{kind:<20}{name:<20}{value:>9,} of {limits[name]:,}")
                if value > limits[name]:
                    over.append(f"{kind} of {name}")
    if over:
        sys.exit(f"Over budget: {', '.join(over)}. Raising one needs [budget-ok] in the commit.")


if __name__ == "__main__":
    main()
