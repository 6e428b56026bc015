"""Measure how pairs of claims are labelled, and how many pairs arise in text that agrees.

    uv run benchmarks/conflicts.py [AGENTS.md ...] [--locomo locomo10.json]

A third of the pairs is held out: tune with `--misses`, which shows only the others.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from zlib import crc32

from ghostpaw_codex import Relation, connect, download_model, import_file, read, write
from ghostpaw_codex._schema.claim_context import split_claim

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


def is_asked_about(pair: Pair) -> bool:
    """Whether the two are an unjudged pair once both are remembered."""
    with closing(connect(":memory:")) as db:
        write.remember(db, pair.stored)
        [written] = write.remember_and_compare(db, pair.new)
    return bool(written.very_near)


def report_pairs(show_misses: bool) -> None:
    pairs = list(read_pairs())
    labels_by_group = defaultdict(list)
    asked_by_group = defaultdict(list)
    for pair, label in zip(pairs, label_pairs(pairs), strict=True):
        part = "held out" if pair.is_held_out else "tuning"
        labels_by_group[part, pair.kind].append(label)
        asked_by_group[part, pair.kind].append(is_asked_about(pair))
        is_miss = (label == "possible_conflict") != (pair.kind == "conflict")
        if show_misses and is_miss and not pair.is_held_out:
            print(f"{pair.kind} as {label}: {pair.stored} | {pair.new}")
    print(f"{'':22}{'pairs':>6}{'marked':>8}{'duplicate':>11}{'very near':>11}{'shown':>7}")
    for (part, kind), labels in sorted(labels_by_group.items()):
        marked = labels.count("possible_conflict") / len(labels)
        duplicate = labels.count("duplicate") / len(labels)
        shown = mean(label is not None for label in labels)
        asked = mean(asked_by_group[part, kind])
        shares = f"{marked:8.0%}{duplicate:11.0%}{asked:11.0%}{shown:7.0%}"
        print(f"{part:10}{kind:12}{len(labels):6}{shares}")


def report_file(file: Path, show_misses: bool) -> None:
    """The rules of one file are taken to agree with each other."""
    with closing(connect(":memory:")) as db:
        added = import_file(db, file).added
        conflicts = read.list_conflicts(db)
        beliefs = read.list_beliefs(db)
    print(f"{file.name}: {len(conflicts)} conflicts among {len(added)} beliefs")
    if show_misses:
        for conflict in conflicts:
            print(f"  {conflict.older.claim} | {conflict.newer.claim}")
    lines = [split_claim(belief.claim, belief.provenance).line for belief in reversed(beliefs)]
    report_remembered(file.name, lines, show_misses)


def report_remembered(name: str, claims: list[str], show_misses: bool) -> None:
    """Remember the claims one by one, as an agent would, and count the pairs to judge."""
    with closing(connect(":memory:")) as db:
        for claim in claims:
            write.remember_and_compare(db, claim)
        pairs = read.list_near_pairs(db)
    print(f"{name}: {len(pairs)} very near pairs among {len(claims)} remembered claims")
    if show_misses:
        for pair in pairs:
            print(f"  {pair.older.claim} | {pair.newer.claim}")


def report_locomo(file: Path, show_misses: bool) -> None:
    for conversation in json.loads(file.read_text("utf-8")):
        claims = []
        for session in conversation["observation"].values():
            for observations in session.values():
                claims.extend(text for text, _ in observations)
        report_remembered(conversation["sample_id"], claims, show_misses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, help="instruction files in Markdown")
    parser.add_argument("--locomo", type=Path, help="LoCoMo, for its observations")
    parser.add_argument("--misses", action="store_true", help="list what was labelled wrongly")
    arguments = parser.parse_args()
    download_model()
    report_pairs(arguments.misses)
    for file in arguments.files:
        report_file(file, arguments.misses)
    if arguments.locomo:
        report_locomo(arguments.locomo, arguments.misses)


if __name__ == "__main__":
    main()
