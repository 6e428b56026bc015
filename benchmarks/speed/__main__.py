"""Time the three products on large files, each time against a baseline taken in turn with it.

Prints Markdown tables. Filling codex's largest file takes several minutes, so --keep it.
"""

import argparse
import os
import platform
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.speed.bench import Baseline, Bench, Timing
from benchmarks.speed.corpus import Corpus

PARTS = ("startup", "codex", "questlog", "souls")


def main() -> None:
    options = _options()
    _isolate()
    corpus = Corpus.read(options.locomo)
    bare_query = Baseline("B", corpus.baseline())
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )
    for part in options.only:
        benches = []
        for size in options.sizes[:1] if part == "startup" else options.sizes:
            with tempfile.TemporaryDirectory() as folder:
                scratch = Path(folder)
                kept = options.keep or scratch
                kept.mkdir(parents=True, exist_ok=True)
                benches.append(Bench(size, corpus, bare_query, kept, scratch, options.match))
                import_module(f"benchmarks.speed.{part}").measure(benches[-1])
        print(f"\n## {part}\n", *_timings(*benches), "", *_facts(benches), sep="\n", flush=True)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("locomo", nargs="?", type=Path, help="a LoCoMo file, for its text")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="time only the rows with this in their name")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled files")
    return parser.parse_args()


def _isolate() -> None:
    """The user's scope would hide records, and installed programs have their bytecode cached."""
    for name in ("GHOSTPAW_SCOPE", "GHOSTPAW_SOUL", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)


def _timings(first: Bench, *larger: Bench) -> Iterator[str]:
    head = ["", "p50 ms", "p95 ms", "Baseline, ms", "Ratio", "Target"]
    for bench in larger:
        head += [f"At {bench.size:,}: p50 ms", "p95 ms", "Growth"]
    yield from _header(head)
    for timing in first.timings:
        cells = [timing.name, _ms(timing.p50), _ms(timing.p95)]
        cells += [f"{timing.baseline}, {_ms(timing.baseline_p50)}", f"{timing.ratio:.2f}"]
        cells.append(_verdict(timing))
        for bench in larger:
            cells += _grown(timing, bench)
        yield _row(cells)


def _verdict(timing: Timing) -> str:
    if timing.target is None:
        return ""
    return f"{timing.target:g}" + (", missed" if timing.ratio > timing.target else "")


def _grown(timing: Timing, bench: Bench) -> list[str]:
    later = next((each for each in bench.timings if each.name == timing.name), None)
    if not later:
        return ["", "", ""]
    # B is the same work at every size, so it cancels the machine's changes of pace.
    growth = later.ratio / timing.ratio if timing.baseline == "B" else later.p50 / timing.p50
    return [_ms(later.p50), _ms(later.p95), f"{growth:.1f}×"]


def _facts(benches: list[Bench]) -> Iterator[str]:
    if names := dict.fromkeys(name for bench in benches for name in bench.facts):
        yield from _header(["", *(f"At {bench.size:,}" for bench in benches)])
        for name in names:
            yield _row([name, *(bench.facts.get(name, "") for bench in benches)])


def _header(cells: list[str]) -> list[str]:
    return [_row(cells), "|" + "---|" * len(cells)]


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _ms(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.1f}"


if __name__ == "__main__":
    main()
