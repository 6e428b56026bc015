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
    stored: str
    new: str

    @property
    def is_held_out(self) -> bool:
        return crc32(f"{self.stored} | {self.new}".encode()) % 3 == 0


def read_pairs() -> Iterator[Pair]:
    kind = ""
    for line in PAIRS.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif " | " in line:
            yield Pair(kind, *line.split(" | "))


def label_pairs(pairs: list[Pair]) -> Iterator[Relation | None]:
    """The label that each stored claim gets beside its new one, among all the stored claims."""
    claims = dict.fromkeys(pair.stored for pair in pairs)
    with closing(connect(":memory:")) as db:
        write.remember_many(db, [{"claim": claim} for claim in claims])
        for pair in pairs:
            neighbours = read.list_claim_proximity(db, pair.new, limit=SHOWN)
            yield next((near.relation for near in neighbours if near.claim == pair.stored), None)


def report_pairs(show_misses: bool) -> None:
    pairs = list(read_pairs())
    labels_by_group = defaultdict(list)
    for pair, label in zip(pairs, label_pairs(pairs), strict=True):
        part = "held out" if pair.is_held_out else "tuning"
        labels_by_group[part, pair.kind].append(label)
        is_miss = (label == "possible_conflict") != (pair.kind == "conflict")
        if show_misses and is_miss and not pair.is_held_out:
            print(f"{pair.kind} as {label}: {pair.stored} | {pair.new}")
    print(f"{'':22}{'pairs':>6}{'marked':>8}{'duplicate':>11}{'shown':>7}")
    for (part, kind), labels in sorted(labels_by_group.items()):
        marked = labels.count("possible_conflict") / len(labels)
        duplicate = labels.count("duplicate") / len(labels)
        shown = mean(label is not None for label in labels)
        print(f"{part:10}{kind:12}{len(labels):6}{marked:8.0%}{duplicate:11.0%}{shown:7.0%}")


def report_file(file: Path, show_misses: bool) -> None:
    """The rules of one file are taken to agree with each other."""
    with closing(connect(":memory:")) as db:
        added = import_file(db, file).added
        conflicts = read.list_conflicts(db)
    print(f"{file.name}: {len(conflicts)} conflicts among {len(added)} beliefs")
    if show_misses:
        for conflict in conflicts:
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
