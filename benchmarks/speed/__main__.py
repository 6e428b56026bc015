"""Time the three products on large files, alternating each measure with a baseline.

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
    options = _parse_options()
    _clear_settings()
    corpus = Corpus.read(options.locomo)
    bare_query = Baseline("B", corpus.baseline())
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )
    for part in options.only:
        # Starting takes the same time at every size.
        sizes = options.sizes[:1] if part == "startup" else options.sizes
        benches = []
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                scratch = Path(folder)
                kept = options.keep or scratch
                kept.mkdir(parents=True, exist_ok=True)
                bench = Bench(size, corpus, bare_query, kept, scratch, options.match)
                import_module(f"benchmarks.speed.{part}").measure(bench)
                benches.append(bench)
        lines = [f"\n## {part}\n", *_timings_table(*benches), "", *_facts_table(benches)]
        print("\n".join(lines), flush=True)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("locomo", nargs="?", type=Path, help="a LoCoMo file, for its text")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="time only the rows with this in their name")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled files")
    return parser.parse_args()


def _clear_settings() -> None:
    """The user's scope would hide records, and installed programs have their bytecode cached."""
    for name in ("GHOSTPAW_SCOPE", "GHOSTPAW_SOUL", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)


def _timings_table(first: Bench, *larger: Bench) -> Iterator[str]:
    headings = ["", "p50 ms", "p95 ms", "Baseline, ms", "Ratio", "Target"]
    for bench in larger:
        headings += [f"At {bench.size:,}: p50 ms", "p95 ms", "Growth"]
    yield from _header_lines(headings)
    for timing in first.timings:
        cells = [
            timing.name,
            _format_ms(timing.p50),
            _format_ms(timing.p95),
            f"{timing.baseline}, {_format_ms(timing.baseline_p50)}",
            f"{timing.ratio:.2f}",
            _target_cell(timing),
        ]
        for bench in larger:
            cells += _growth_cells(timing, bench)
        yield _format_row(cells)


def _target_cell(timing: Timing) -> str:
    if timing.target is None:
        return ""
    if timing.ratio > timing.target:
        return f"{timing.target:g}, missed"
    return f"{timing.target:g}"


def _growth_cells(timing: Timing, larger: Bench) -> list[str]:
    """The same row's times at a larger size, and how many times slower that is."""
    grown = next((other for other in larger.timings if other.name == timing.name), None)
    if grown is None:
        return ["", "", ""]
    # B is the same work at every size, so it cancels the machine's changes of pace.
    growth = grown.ratio / timing.ratio if timing.baseline == "B" else grown.p50 / timing.p50
    return [_format_ms(grown.p50), _format_ms(grown.p95), f"{growth:.1f}×"]


def _facts_table(benches: list[Bench]) -> Iterator[str]:
    names = dict.fromkeys(name for bench in benches for name in bench.facts)
    if not names:
        return
    yield from _header_lines(["", *(f"At {bench.size:,}" for bench in benches)])
    for name in names:
        yield _format_row([name, *(bench.facts.get(name, "") for bench in benches)])


def _header_lines(headings: list[str]) -> list[str]:
    return [_format_row(headings), "|" + "---|" * len(headings)]


def _format_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _format_ms(value: float) -> str:
    if value >= 100:
        return f"{value:,.0f}"
    if value >= 1:
        return f"{value:.1f}"
    return f"{value:.2g}"


if __name__ == "__main__":
    main()
