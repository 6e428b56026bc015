"""Time history's reading of a folder of Claude Code's transcripts, and of copies of them.

    python -m benchmarks.history_reading FOLDER

FOLDER is like `~/.claude`, and isn't changed. Each time is the processor's, and the best of a few.
"""

import argparse
import json
import os
import re
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

from ghostpaw_codex import connect, write
from ghostpaw_codex._history.update import open_updated

_TRIES = 3
# The start of a UUID, and of the id of a tool call or a message.
_ID_START = re.compile(
    rb'[0-9a-f]{3}(?=[0-9a-f]{5}-[0-9a-f]{4}-)|(?<="toolu_)\w{2}|(?<="msg_)\w{2}'
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 11])
    options = parser.parse_args()
    print("| Conversations | Turns | json.loads | First reading | Nothing new | Peak memory |")
    print("|---|---|---|---|---|---|")
    for copies in options.copies:
        with tempfile.TemporaryDirectory() as scratch:
            _copy_transcripts(options.folder, Path(scratch), copies)
            # In a process of its own, so that the peak is this size's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(_measure, Path(scratch)).result(), flush=True)


def _copy_transcripts(folder: Path, scratch: Path, copies: int) -> None:
    """Each copy gets other ids, or it would be taken for a fork."""
    for number in range(copies):
        target = scratch / "projects" / f"copy-{number}"
        target.mkdir(parents=True)
        for file in folder.glob("projects/*/*.jsonl"):
            name = _ID_START.sub(b"%03x" % number, file.name.encode()).decode()
            (target / name).write_bytes(_ID_START.sub(b"%03x" % number, file.read_bytes()))


def _measure(scratch: Path) -> str:
    os.environ["CLAUDE_CONFIG_DIR"] = str(scratch)
    os.environ["CODEX_HOME"] = os.environ["GEMINI_CLI_HOME"] = str(scratch / "none")
    parsings = []
    readings = []
    for attempt in range(_TRIES):
        parsings.append(_time(lambda: _parse_lines(scratch)))
        with closing(connect(scratch / f"{attempt}.db")) as db:
            started = time.process_time()
            status = write.turn_history_on(db, scope="all")
            readings.append(time.process_time() - started)

    def look() -> None:
        with open_updated(db):
            pass

    with closing(connect(scratch / "0.db")) as db:
        look_seconds = min(_time(look) for _ in range(10))
    parsing, reading = min(parsings), min(readings)
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return (
        f"| {status.conversations:,} | {status.turns:,} | {parsing:.2f} s "
        f"| {reading:.2f} s, {reading / parsing:.1f} times | {look_seconds * 1000:.0f} ms "
        f"| {peak_megabytes} MB |"
    )


def _parse_lines(scratch: Path) -> None:
    for file in scratch.glob("projects/*/*.jsonl"):
        with file.open("rb") as lines:
            for line in lines:
                json.loads(line)


def _time(work: Callable[[], None]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


if __name__ == "__main__":
    main()
