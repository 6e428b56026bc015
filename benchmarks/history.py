"""Measure history on a folder of Claude Code's transcripts, and on copies of them.

    python -m benchmarks.history FOLDER [--locomo FILE] [--only ranking]

FOLDER is like `~/.claude`, and isn't changed. Ranking needs its `commits.json`, a list of
`{"subject": …, "conversations": [ID, …]}`. B is as in `benchmarks.speed`.
"""

import argparse
import hashlib
import json
import math
import os
import re
import resource
import sqlite3
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple
from uuid import uuid4

from benchmarks.speed import processes
from benchmarks.speed.bench import milliseconds
from benchmarks.speed.corpus import Corpus
from ghostpaw_codex import connect, read, write
from ghostpaw_codex._history.file import History, history_path, open_history
from ghostpaw_codex._history.search.ranking import Request, rank_turns
from ghostpaw_codex._history.update import open_updated
from ghostpaw_codex._history.vectors import fill_vectors
from ghostpaw_core import embeddings

_HITS = 5
_SEARCHES = 100
_SEARCHES_AFTER_A_TURN = 10
_GIT_COMMIT = re.compile(r"\bgit\b[^|;&\n]*\bcommit\b")
# The start of a UUID, and of the id of a tool call or a message.
_ID_START = re.compile(
    rb'[0-9a-f]{3}(?=[0-9a-f]{5}-[0-9a-f]{4}-)|(?<="toolu_)\w{2}|(?<="msg_)\w{2}'
)


# For each subject, the conversation of each turn that it finds.
Rankings = dict[str, list[str]]


class Commit(NamedTuple):
    subject: str
    conversations: list[str]

    @property
    def is_held_out(self) -> bool:
        """By conversation, so that one's commits are in the same half. The others tuned it."""
        return hashlib.sha256(min(self.conversations).encode()).digest()[0] % 2 == 1


class Reading(NamedTuple):
    """Times are the processor's seconds, and the best of the tries."""

    conversations: int
    turns: int
    parsing: float
    reading: float
    look: float
    peak_megabytes: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--locomo", type=Path, help="The text for B.")
    parser.add_argument("--only", choices=["ranking"])
    parser.add_argument("--conversations", type=int, default=3_000)
    parser.add_argument("--turns", type=int, default=20_000)
    options = parser.parse_args()
    if not any(options.folder.glob("projects/*/*.jsonl")):
        parser.error(f"{options.folder} has no projects/*/*.jsonl")
    embeddings.prepare_model(background=False)
    os.environ.pop("GHOSTPAW_SCOPE", None)
    print("| | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _use_transcripts(options.folder.resolve())
        with closing(connect(scratch / "original.db")) as db:
            status = write.turn_history_on(db, scope="all")
            queries = _measure_ranking(db, options.folder / "commits.json")
        if options.only:
            return
        copies = math.ceil(
            max(options.conversations / status.conversations, options.turns / status.turns, 10)
        )
        _measure_readings(options.folder, scratch, copies)
        _measure_search(scratch, queries, Corpus.read(options.locomo))


def _print_row(name: str, measured: str, target: str) -> None:
    print(f"| {name} | {measured} | {target} |", flush=True)


def _use_transcripts(folder: Path) -> None:
    os.environ["CLAUDE_CONFIG_DIR"] = str(folder)
    os.environ["CODEX_HOME"] = os.environ["GEMINI_CLI_HOME"] = str(folder / "no other client")


def _measure_ranking(db: sqlite3.Connection, commits_file: Path) -> list[str]:
    """It leaves every turn with a vector, and returns queries for the timing."""
    with open_history(db) as history:
        if not commits_file.exists():
            _print_row("A commit's subject finds its conversation", "No commits.json", "")
            fill_vectors(history, is_wanted=lambda: True)
            sql = "SELECT substr(typed, 1, 60) FROM history_turns WHERE length(typed) > 60"
            return [typed for (typed,) in history.db.execute(sql)]

        commits = [
            Commit(commit["subject"], commit["conversations"])
            for commit in json.loads(commits_file.read_bytes())
        ]
        history.db.create_function("commits", 1, lambda text: bool(_GIT_COMMIT.search(text)))
        history.db.execute("DELETE FROM history_commands WHERE commits(command)")

        def rank(query: str) -> list[int]:
            return rank_turns(history, Request(query, None, None, None), has_background=True)

        ways = {"BM25 by turn": _rank_all(history, commits, _build_bm25(history))}
        ways["words alone"] = _rank_all(history, commits, rank)
        fill_vectors(history, is_wanted=lambda: True)
        ways["with vectors"] = _rank_all(history, commits, rank)

    _print_hits("all", commits, ways)
    _print_hits("held out", [commit for commit in commits if commit.is_held_out], ways)
    return [commit.subject for commit in commits]


def _print_hits(label: str, commits: list[Commit], ways: dict[str, Rankings]) -> None:
    """The first five may be turns, or conversations, each of which counts once."""
    if not commits:
        return
    for unit, shape in (("turns", list), ("conversations", dict.fromkeys)):
        rates = []
        for way, rankings in ways.items():
            hits = []
            for commit in commits:
                first = list(shape(rankings[commit.subject]))[:_HITS]
                hits.append(any(session in commit.conversations for session in first))
            rates.append(f"{way} {mean(hits):.3f}")
        name = f"A commit's conversation in the first five {unit} ({label}: {len(commits)})"
        _print_row(name, ", ".join(rates), "0.03 above BM25")


def _build_bm25(history: History) -> Callable[[str], list[int]]:
    """FTS5's own ranking of the prompt, the last reply and the files' names."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE bare USING fts5(text, tokenize = 'porter')")
    sql = "SELECT id, typed || ' ' || reply || ' ' || files FROM history_turns"
    db.executemany("INSERT INTO bare (rowid, text) VALUES (?, ?)", history.db.execute(sql))

    def rank(query: str) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        sql = "SELECT rowid FROM bare WHERE bare MATCH ? ORDER BY rank LIMIT 200"
        return [turn_id for (turn_id,) in db.execute(sql, (words,))]

    return rank


def _rank_all(
    history: History, commits: list[Commit], rank: Callable[[str], list[int]]
) -> Rankings:
    sql = """SELECT t.id, session FROM history_turns t
        JOIN history_conversations c ON c.id = conversation_id"""
    sessions = dict(history.db.execute(sql).fetchall())
    return {subject: [sessions[turn_id] for turn_id in rank(subject)] for subject, _ in commits}


def _measure_readings(folder: Path, scratch: Path, copies: int) -> None:
    readings = []
    for name, count, tries in (("small", copies // 10, 3), ("large", copies, 1)):
        _copy_transcripts(folder, scratch / name, count)
        # In a process of its own, so that the peak is this size's.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            readings.append(pool.submit(_read_copies, scratch / name, tries).result())
    small, large = readings
    _print_row(
        f"The first reading, of {small.conversations:,} conversations",
        f"{small.reading:.2f} s, {small.reading / small.parsing:.1f} times json.loads",
        "5 times",
    )
    _print_row(
        f"A look with nothing new, at {large.conversations:,} conversations",
        f"{large.look * 1000:.0f} ms",
        "50 ms",
    )
    growth = large.conversations / small.conversations
    _print_row(
        f"{growth:.0f} times the conversations",
        f"{large.reading / small.reading:.1f} times the time; "
        f"{small.peak_megabytes} and {large.peak_megabytes} MB",
        f"{growth:.0f} times; flat",
    )


def _copy_transcripts(folder: Path, scratch: Path, copies: int) -> None:
    """Each copy gets other ids, or it would be taken for a fork."""
    for file in folder.glob("projects/*/*.jsonl"):
        name_pieces = _ID_START.split(file.name.encode())
        pieces = _ID_START.split(file.read_bytes())
        for number in range(copies):
            target = scratch / "projects" / f"copy-{number}"
            target.mkdir(parents=True, exist_ok=True)
            id_start = b"%03x" % number
            (target / id_start.join(name_pieces).decode()).write_bytes(id_start.join(pieces))


def _read_copies(folder: Path, tries: int) -> Reading:
    _use_transcripts(folder)
    parsings = []
    readings = []
    for attempt in range(tries):
        parsings.append(_time(lambda: _parse_lines(folder)))
        with closing(connect(folder / f"{attempt}.db")) as db:
            started = time.process_time()
            status = write.turn_history_on(db, scope="all")
            readings.append(time.process_time() - started)

    def look() -> None:
        with open_updated(db):
            pass

    with closing(connect(folder / "0.db")) as db:
        look_seconds = min(_time(look) for _ in range(10))
    times = (min(parsings), min(readings), look_seconds)
    return Reading(status.conversations, status.turns, *times, _read_peak_megabytes())


def _read_peak_megabytes() -> int:
    """On Linux, `ru_maxrss` would start at the parent's, which has loaded the model."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) // 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024**2


def _parse_lines(folder: Path) -> None:
    for file in folder.glob("projects/*/*.jsonl"):
        with file.open("rb") as lines:
            for line in lines:
                json.loads(line)


def _time(work: Callable[[], None]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _measure_search(scratch: Path, queries: list[str], corpus: Corpus) -> None:
    folder = scratch / "large"
    _use_transcripts(folder)
    with closing(connect(folder / "0.db")) as db:
        with open_history(db) as history:
            _copy_vectors(history, history_path(scratch / "original.db"))
            fill_vectors(history, is_wanted=lambda: True)
        turns = read.get_history_status(db).turns
    bare_query = corpus.baseline()
    conversation = str(uuid4())
    with processes.server(processes.command("codex", "mcp", "--db", folder / "0.db")) as server:

        def search(number: int) -> None:
            server.call("search_codex", query=queries[number % len(queries)], within="history")

        search(0)
        # Let the server's first look at the transcripts end.
        time.sleep(2)
        pairs = [(milliseconds(bare_query, n), milliseconds(search, n)) for n in range(_SEARCHES)]
        bare_ms, search_ms = map(median, zip(*pairs, strict=True))
        later_times = []
        for number in range(_SEARCHES_AFTER_A_TURN):
            _append_prompt(folder / "projects/copy-0" / f"{conversation}.jsonl")
            later_times.append(milliseconds(search, number))
    measured = f"{search_ms:.1f} ms, {search_ms / bare_ms:.1f} B"
    _print_row(f"A search over MCP, at {turns:,} turns", measured, "2 B")
    _print_row("…that first reads a new turn", f"{median(later_times):.0f} ms", "")


def _copy_vectors(history: History, original: Path) -> None:
    """The copies have the original's texts, and embedding those again would take minutes."""
    with closing(sqlite3.connect(original)) as db:
        sql = """SELECT gist, embedder, vector FROM history_turns t
            JOIN history_vectors ON record_id = t.id"""
        vectors = {gist: (embedder, vector) for gist, embedder, vector in db.execute(sql)}
    turns = history.db.execute("SELECT id, gist FROM history_turns").fetchall()
    rows = [(turn_id, *vectors[gist]) for turn_id, gist in turns if gist in vectors]
    sql = """INSERT INTO history_vectors (record_id, embedder, vector, stamp, tokens)
        VALUES (?, ?, ?, random(), x'')"""
    history.db.execute("BEGIN")
    history.db.executemany(sql, rows)
    history.db.execute("COMMIT")


def _append_prompt(file: Path) -> None:
    record = {
        "type": "user",
        "uuid": str(uuid4()),
        "sessionId": file.stem,
        "timestamp": "2026-01-01T00:00:00Z",
        "cwd": str(file.parent),
        "message": {"role": "user", "content": "What did we try before?"},
    }
    with file.open("a") as lines:
        print(json.dumps(record), file=lines)


if __name__ == "__main__":
    main()
