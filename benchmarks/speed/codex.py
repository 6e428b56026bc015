"""Codex, with the model: its tools over MCP, storing in batches, and a long lineage."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import ghostpaw_codex
from benchmarks.speed import processes
from benchmarks.speed.bench import Bench, megabytes, milliseconds
from ghostpaw_codex import NewBelief, read, write
from ghostpaw_core import embeddings, limits

SOURCES = ("explicit", "observed", "distilled", "inferred")
CATEGORIES = ("preference", "fact", "procedure", "capability", "custom")
VIEWS = ("flags", "status", "log", "trends", "beliefs", "conflicts")
STORED = 10_000
GUARDS = 20


def measure(bench: Bench) -> None:
    embeddings.prepare_model(background=False)
    path = bench.file("codex", partial(_fill_file, bench))
    size = path.stat().st_size
    bench.facts["File"] = f"{megabytes(size)}, {size / bench.size / 1000:.1f} KB a belief"
    _measure_server(bench, path)
    _measure_storing(bench)
    with closing(ghostpaw_codex.connect(path)) as db:
        _measure_lineage(bench, db)
    codex = ("codex", "--db", path)
    bench.command("hook", *codex, "hook", against="bare Python", target=4)
    with_model = "the same with the model's libraries"
    bench.command(
        "search", *codex, "search", bench.corpus.question(0), against=with_model, target=1.4
    )


def _measure_server(bench: Bench, path: Path) -> None:
    corpus = bench.corpus
    with processes.server(processes.command("codex", "mcp", "--db", path)) as server:
        calls = {
            "search_codex": lambda n: {"query": corpus.question(n)},
            "remember_belief": lambda n: {
                "claim": corpus.sentence(bench.size + n * 37),
                "source": "observed",
            },
            "inspect_codex_item": lambda n: {"beliefId": 1 + n * 97 % bench.size},
        }
        for tool, make_input in calls.items():
            bench.time(
                tool,
                lambda n, tool=tool, make_input=make_input: server.call(tool, **make_input(n)),
                target=0.8,
            )
        _measure_guards(bench, server)
        for view in VIEWS:
            review = partial(server.call, "review_codex", view=view)
            bench.time(f"review_codex {view}", lambda _, review=review: review(), target=0.8)
        bench.facts["Server's memory"] = megabytes(server.memory())
        bench.facts["Idle server's CPU"] = f"{server.idle_cpu():.0%}"


def _measure_guards(bench: Bench, server: processes.Server) -> None:
    for number in range(GUARDS):
        claim = f"Tool {number} was retired"
        server.call("remember_belief", claim=claim, source="explicit", before=f"tool{number} run")
    for name, command in (("silent", "git status | head"), ("denying", "cd a && tool7 run -v")):

        def call_hook(number: int, command: str = command) -> None:
            event = {"kind": "command", "session_id": str(number), "command": command}
            server.request("tools/call", {"name": "hook", "arguments": event})

        bench.time(f"hook command, {name}", call_hook, target=0.5)


def _measure_storing(bench: Bench) -> None:
    name = f"Storing {STORED:,} in batches"
    if bench.size > STORED or not bench.wants(name):
        return
    embedder = embeddings.get_embedder()
    storing_ms = 0.0
    embedding_ms = 0.0
    with closing(ghostpaw_codex.connect(bench.scratch / "stored.db")) as db:
        for start in range(0, STORED, limits.BATCH):
            batch = _make_batch(bench, start)
            claims = [belief["claim"] for belief in batch]
            embedding_ms += milliseconds(lambda _, claims=claims: embedder.embed(claims))
            storing_ms += milliseconds(lambda _, batch=batch: write.remember_many(db, batch))
    bench.record(name, [storing_ms], "embedding alone", [embedding_ms], 1.3)


def _measure_lineage(bench: Bench, db: sqlite3.Connection) -> None:
    name = "Lineage of one correction in 100 beliefs"
    if not bench.wants(name):
        return
    latest = write.remember(db, "The limit is 0")
    for number in range(1, bench.size // 100):
        latest = write.correct_belief(db, latest.id, f"The limit is {number}")
    bench.time(name, lambda _: read.get_belief_lineage(db, latest.id), repeats=20)


def _fill_file(bench: Bench, path: Path) -> None:
    """The beliefs were stored over a year, so that review has something to weigh."""
    now = datetime.now(UTC)
    with closing(ghostpaw_codex.connect(path)) as db:
        for start in range(0, bench.size, limits.BATCH):
            then = now - timedelta(days=365 * (1 - start / bench.size))
            write.remember_many(db, _make_batch(bench, start), now=then)


def _make_batch(bench: Bench, start: int) -> list[NewBelief]:
    return [
        NewBelief(claim=bench.corpus.sentence(n), source=SOURCES[n % 4], category=CATEGORIES[n % 5])
        for n in range(start, min(start + limits.BATCH, bench.size))
    ]
