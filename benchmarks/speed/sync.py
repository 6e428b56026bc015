"""Sync through a folder, against an export: `python -m benchmarks.speed.sync 10000 100000`."""

import io
import multiprocessing
import os
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

CHANGES = 10


def store(package, db, texts):
    if package.__name__ == "ghostpaw_codex":
        package.write.remember_many(db, [{"claim": text} for text in texts])
    elif package.__name__ == "ghostpaw_questlog":
        quests = [{"title": text, "tags": ["work"]} for text in texts]
        package.write.create_questline(db, "Plan", quests=quests)
    else:
        shards = [{"content": text, "source": "user", "soul_ids": [1]} for text in texts]
        package.write.drop_shards(db, [shard | {"sealed": True} for shard in shards])


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def longest_wait(file, stop, longest):
    """Another agent, which asks for the write lock again and again."""
    import sqlite3

    with closing(sqlite3.connect(file, timeout=600, isolation_level=None)) as db:
        while not stop.wait(0.05):
            longest.value = max(longest.value, seconds(db.execute, "BEGIN IMMEDIATE"))
            db.execute("COMMIT")


def measure(name, size, folder):
    package = import_module(f"ghostpaw_{name}")
    one, other = (package.connect(folder / each / f"{name}.db") for each in ("one", "other"))
    if name == "souls":
        package.write.create_soul(one, name="Reviewer", essence="I read closely.")
    for start in range(0, size, 1000):
        store(
            package,
            one,
            [f"Service {n} answers on port {n * 7}" for n in range(start, start + 1000)],
        )
    for db in (one, other):
        package.add_place(db, "mine", str(folder / "place"), all=True)
    package.sync(one)
    stop, longest = multiprocessing.Event(), multiprocessing.Value("d")
    agent = multiprocessing.Process(
        target=longest_wait, args=(folder / "other" / f"{name}.db", stop, longest)
    )
    agent.start()
    first = seconds(package.sync, other)
    package.sync(one)
    runs = []
    for run in range(3):
        store(package, one, [f"Change {run}.{n} was made" for n in range(CHANGES)])
        sending, receiving = seconds(package.sync, one), seconds(package.sync, other)
        package.sync(one)
        export = seconds(package.export, other, io.StringIO())
        runs.append((export, seconds(package.sync, other), sending, receiving))
    stop.set()
    agent.join()
    export, *rest = map(median, zip(*runs, strict=True))
    ratios = " | ".join(f"{each / export:.3f}" for each in rest)
    print(
        f"| {name} | {size:,} | {export:.2f} s | {ratios} | {first:.1f} s | {longest.value:.2f} s |"
    )


if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    os.environ["GHOSTPAW_MODEL"] = "builtin"
    print("| Product | Records | Export | Nothing new | Send 10 | Take 10 | First | Longest wait |")
    for size in map(int, sys.argv[1:] or ["10000"]):
        for name in ("codex", "questlog", "souls"):
            with TemporaryDirectory() as scratch:
                measure(name, size, Path(scratch))
