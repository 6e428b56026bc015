"""Measure how pairs of claims are labelled, and how many conflicts real files are said to have.

    uv run benchmarks/conflicts.py [AGENTS.md ...]

A third of the pairs is held out: tune with `--misses`, which shows only the others.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from zlib import crc32

from ghostpaw_codex import Relation, connect, download_model, import_file, read, write

PAIRS = Path(__file__).parent / "data" / "pairs.txt"
# As many as a write's reply shows.
SHOWN = 5


class Pair(NamedTuple):
    kind: str
    held: str
    new: str

    @property
    def is_held_out(self) -> bool:
        return crc32(f"{self.held} | {self.new}".encode()) % 3 == 0


def pairs() -> Iterator[Pair]:
    kind = ""
    for line in PAIRS.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif " | " in line:
            yield Pair(kind, *line.split(" | "))


def labels(cases: list[Pair]) -> Iterator[Relation | None]:
    """The label that each held claim gets beside its new one, among all the other held claims."""
    with closing(connect(":memory:")) as db:
        write.remember_many(
            db, [{"claim": claim} for claim in dict.fromkeys(p.held for p in cases)]
        )
        for pair in cases:
            near = read.list_claim_proximity(db, pair.new, limit=SHOWN)
            yield next((each.relation for each in near if each.claim == pair.held), None)


def report_pairs(show_misses: bool) -> None:
    cases, found = list(pairs()), defaultdict(list)
    for pair, label in zip(cases, labels(cases), strict=True):
        found["held out" if pair.is_held_out else "tuning", pair.kind].append(label)
        is_marked = label == "possible_conflict"
        if show_misses and not pair.is_held_out and is_marked != (pair.kind == "conflict"):
            print(f"{pair.kind} as {label}: {pair.held} | {pair.new}")
    print(f"{'':22}{'pairs':>6}{'marked':>8}{'duplicate':>11}{'shown':>7}")
    for (part, kind), given in sorted(found.items()):
        marked, same = (
            given.count(each) / len(given) for each in ("possible_conflict", "duplicate")
        )
        shown = mean(label is not None for label in given)
        print(f"{part:10}{kind:12}{len(given):6}{marked:8.0%}{same:11.0%}{shown:7.0%}")


def report_file(file: Path, show_misses: bool) -> None:
    """The rules of one file are taken to agree with each other."""
    with closing(connect(":memory:")) as db:
        added, conflicts = import_file(db, file).added, read.list_conflicts(db)
    print(f"{file.name}: {len(conflicts)} conflicts among {len(added)} beliefs")
    for conflict in conflicts if show_misses else ():
        print(f"  {conflict.older.claim} | {conflict.newer.claim}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="instruction files in Markdown")
    parser.add_argument("--misses", action="store_true", help="list what was labelled wrongly")
    arguments = parser.parse_args()
    download_model()
    report_pairs(arguments.misses)
    for file in arguments.files:
        report_file(file, arguments.misses)


if __name__ == "__main__":
    main()
