"""Sync through a folder, against an export: `python -m benchmarks.speed.sync 10000 100000`."""

import io
import multiprocessing
import os
import sqlite3
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

CHANGES = 10
BATCH = 1000
RUNS = 3


def store(package, db, texts):
    if package.__name__ == "ghostpaw_codex":
        package.write.remember_many(db, [{"claim": text} for text in texts])
    elif package.__name__ == "ghostpaw_questlog":
        quests = [{"title": text, "tags": ["work"]} for text in texts]
        package.write.create_questline(db, "Plan", quests=quests)
    else:
        shards = [{"content": text, "source": "user", "soul_ids": [1]} for text in texts]
        package.write.drop_shards(db, [shard | {"sealed": True} for shard in shards])


def time_call(function, *arguments):
    """How many seconds the call takes."""
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def watch_write_lock(file, stop, longest_wait):
    """Ask for the write lock again and again, as another agent would, and keep the longest wait."""
    with closing(sqlite3.connect(file, timeout=600, isolation_level=None)) as db:
        while not stop.wait(0.05):
            wait = time_call(db.execute, "BEGIN IMMEDIATE")
            longest_wait.value = max(longest_wait.value, wait)
            db.execute("COMMIT")


def fill(package, db, size):
    if package.__name__ == "ghostpaw_souls":
        package.write.create_soul(db, name="Reviewer", essence="I read closely.")
    for start in range(0, size, BATCH):
        texts = [f"Service {n} answers on port {n * 7}" for n in range(start, start + BATCH)]
        store(package, db, texts)


def time_small_sync(package, sender, receiver, run):
    """The seconds for an export, a sync with nothing new, and sending and taking a few changes."""
    store(package, sender, [f"Change {run}.{n} was made" for n in range(CHANGES)])
    sending = time_call(package.sync, sender)
    receiving = time_call(package.sync, receiver)
    package.sync(sender)
    export = time_call(package.export, receiver, io.StringIO())
    nothing_new = time_call(package.sync, receiver)
    return export, nothing_new, sending, receiving


def measure(name, size, folder):
    package = import_module(f"ghostpaw_{name}")
    receiver_file = folder / "receiver" / f"{name}.db"
    sender = package.connect(folder / "sender" / f"{name}.db")
    receiver = package.connect(receiver_file)
    fill(package, sender, size)
    for db in (sender, receiver):
        package.add_place(db, "mine", str(folder / "place"), all=True)
    package.sync(sender)

    stop = multiprocessing.Event()
    wait = multiprocessing.Value("d")
    watcher = multiprocessing.Process(target=watch_write_lock, args=(receiver_file, stop, wait))
    watcher.start()
    first = time_call(package.sync, receiver)
    package.sync(sender)
    runs = [time_small_sync(package, sender, receiver, run) for run in range(RUNS)]
    stop.set()
    watcher.join()

    export, *syncs = [median(times) for times in zip(*runs, strict=True)]
    ratios = " | ".join(f"{seconds / export:.3f}" for seconds in syncs)
    print(f"| {name} | {size:,} | {export:.2f} s | {ratios} | {first:.1f} s | {wait.value:.2f} s |")


def main():
    multiprocessing.set_start_method("spawn")
    os.environ["GHOSTPAW_MODEL"] = "builtin"
    sizes = [int(argument) for argument in sys.argv[1:]] or [10_000]
    print("| Product | Records | Export | Nothing new | Send 10 | Take 10 | First | Longest wait |")
    for size in sizes:
        for name in ("codex", "questlog", "souls"):
            with TemporaryDirectory() as scratch:
                measure(name, size, Path(scratch))


if __name__ == "__main__":
    main()
