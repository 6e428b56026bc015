"""Timing things in turn with their baselines, so that a noisy machine slows both alike."""

import shutil
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.processes import command, python, whole_process

# Does the timed work once. Its argument counts the repeats.
Run = Callable[[int], object]

_EMPTY_APP = """
import typer
app = typer.Typer(add_completion=False)
@app.command()
def main(version: bool = False):
    print("0")
app()
"""
# The least that any program on the same libraries would have to do.
EMPTY = {
    "bare Python": "import sqlite3, json",
    "empty typer app": _EMPTY_APP,
    "the same with the model's libraries": f"import numpy, onnxruntime, tokenizers{_EMPTY_APP}",
}
_QUESTIONS = 100
_WARM_UPS = 2
_FEWEST_REPEATS = 5
_SECONDS_PER_ROW = 6


class Baseline(NamedTuple):
    name: str
    run: Run


class Timing(NamedTuple):
    """Times are in milliseconds."""

    name: str
    p50: float
    p95: float
    baseline: str
    baseline_p50: float
    target: float | None

    @property
    def ratio(self) -> float:
        return self.p50 / self.baseline_p50


@dataclass
class Bench:
    """One product at one size. A row of the same name at another size shows its growth."""

    size: int
    corpus: Corpus
    bare_query: Baseline
    kept: Path
    scratch: Path
    match: str = ""
    timings: list[Timing] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)

    def file(self, name: str, fill: Callable[[Path], object]) -> Path:
        """A scratch copy of the file that `fill` makes, which is only made if it wasn't kept."""
        original = self.kept / f"{name}-{self.size}.db"
        if not original.exists():
            print(f"Filling {original.name}", file=sys.stderr)
            unfinished = self.scratch / f"filling-{original.name}"
            fill(unfinished)
            with closing(sqlite3.connect(unfinished)) as db:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            shutil.move(unfinished, original)
        return Path(shutil.copy(original, self.scratch / f"copy-{original.name}"))

    def wants(self, name: str) -> bool:
        return self.match in name

    def time(
        self,
        name: str,
        run: Run,
        *,
        against: Baseline | None = None,
        target: float | None = None,
        repeats: int = _QUESTIONS,
    ) -> None:
        """Time `run` in turn with a baseline, by default the bare query, which the tables call B.

        `target` is the highest ratio of the two times that is acceptable.
        """
        if not self.wants(name):
            return
        baseline = against or self.bare_query
        times = []
        baseline_times = []
        deadline = time.monotonic() + _SECONDS_PER_ROW
        for number in range(_WARM_UPS + repeats):
            if number >= _WARM_UPS + _FEWEST_REPEATS and time.monotonic() > deadline:
                break
            baseline_times.append(milliseconds(baseline.run, number))
            times.append(milliseconds(run, number))
        if not against:
            # Questions differ in cost, so B is only the same work if it always has all of them.
            for number in range(len(baseline_times), _WARM_UPS + _QUESTIONS):
                baseline_times.append(milliseconds(baseline.run, number))
        self.record(name, times[_WARM_UPS:], baseline.name, baseline_times[_WARM_UPS:], target)

    def command(self, name: str, *arguments: object, against: str, target: float | None) -> None:
        """Time a whole process, against one of the `EMPTY` programs."""
        empty = Baseline(against, whole_process(python(EMPTY[against])))
        self.time(
            name, whole_process(command(*arguments)), against=empty, target=target, repeats=21
        )

    def record(
        self,
        name: str,
        times: list[float],
        baseline: str,
        baseline_times: list[float],
        target: float | None,
    ) -> None:
        """Add a row from times that were taken elsewhere."""
        p95 = sorted(times)[int(len(times) * 0.95)]
        self.timings.append(
            Timing(name, median(times), p95, baseline, median(baseline_times), target)
        )


def milliseconds(run: Run, number: int = 0) -> float:
    start = time.perf_counter()
    run(number)
    return (time.perf_counter() - start) * 1000


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
