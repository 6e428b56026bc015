"""Souls, in process and with the model: 3% of a file's shards are pending for the timed soul.

No shard has a tag, and all have been seen by several sources over weeks, so only their themes
tell whether a soul is ready. Those are found when a shard is added, and kept.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import ghostpaw_souls
from benchmarks.speed import processes
from benchmarks.speed.bench import Bench, megabytes
from ghostpaw_core import embeddings
from ghostpaw_souls import read, write
from ghostpaw_souls.soul import souls_soul

NOW = datetime(2027, 3, 1, tzinfo=UTC)
SOULS = 100
TIMED_SOUL = 1
TIMED_PERCENT = 3
BATCH_SIZE = 250
DAYS_OBSERVED = 90
SOURCES = 7


def measure(bench: Bench) -> None:
    embeddings.prepare_model(background=False)
    path = bench.file("souls", partial(_fill_file, bench))
    bench.facts["File"] = megabytes(path.stat().st_size)
    with closing(ghostpaw_souls.connect(path)) as db:
        bench.facts["Pending shards"] = f"{read.pending_shard_count(db, TIMED_SOUL, now=NOW):,}"
        _time_reads(bench, db)
        _time_server(bench, path)
        bench.time("drop_shard", partial(_drop_shard, bench, db), target=2, repeats=40)
        write.use_soul(db, TIMED_SOUL, scope="global")
    bench.command("hook", "souls", "--db", path, "hook", against="bare Python", target=4)


def _time_reads(bench: Bench, db: sqlite3.Connection) -> None:
    def search(number: int) -> object:
        word = max(bench.corpus.question(number).split(), key=len)
        return read.search_souls(db, word, limit=20, now=NOW)

    bench.time(
        "Evidence report",
        lambda _: read.format_evidence(db, TIMED_SOUL, now=NOW).markdown,
        target=8,
    )
    bench.time("render_soul", lambda _: read.render_soul(db, TIMED_SOUL))
    bench.time("search_souls", search)
    bench.time(
        "The ready souls, of 100", lambda _: read.crystallization_readiness(db, now=NOW), target=3
    )


def _time_server(bench: Bench, path: Path) -> None:
    name = "Evidence report, over MCP"
    if not bench.wants(name):
        return
    arguments = {"soulId": TIMED_SOUL, "includeEvidence": True, "now": NOW.isoformat()}
    without_evidence = arguments | {"includeEvidence": False}
    with processes.server(processes.command("souls", "mcp", "--db", path)) as server:
        server.call("inspect_souls_item", **without_evidence)
        server.idle_cpu()
        bench.facts["Idle server's memory, having given its soul"] = megabytes(server.memory())
        bench.time(name, lambda _: server.call("inspect_souls_item", **arguments), target=8)
        bench.facts["Server's memory, with the model"] = megabytes(server.memory())
        bench.facts["Idle server's CPU"] = f"{server.idle_cpu():.0%}"


def _drop_shard(bench: Bench, db: sqlite3.Connection, number: int) -> object:
    content = bench.corpus.sentence(bench.size + number)
    return write.drop_shard(db, content=content, source="user", soul_ids=[TIMED_SOUL], now=NOW)


def _fill_file(bench: Bench, path: Path) -> None:
    traits = [trait._asdict() for trait in souls_soul.traits]
    with closing(ghostpaw_souls.connect(path)) as db:
        founded_at = NOW - timedelta(days=100)
        for number in range(SOULS):
            essence = souls_soul.essence
            write.create_soul(
                db, name=f"Soul {number}", essence=essence, traits=traits, now=founded_at
            )
        for start in range(0, bench.size, BATCH_SIZE):
            shards = [
                _sealed_observation(bench, number) for number in range(start, start + BATCH_SIZE)
            ]
            days_ago = DAYS_OBSERVED * (1 - start / bench.size)
            write.drop_shards(db, shards, now=NOW - timedelta(days=days_ago))
        write.reveal_shards(db, soul_ids=range(1, SOULS + 1), now=NOW)


def _sealed_observation(bench: Bench, number: int) -> ghostpaw_souls.Observation:
    """It is sealed, so that filling the file doesn't weigh every soul after every batch."""
    if number % 100 < TIMED_PERCENT:
        soul_id = TIMED_SOUL
    else:
        other_soul_ids = range(TIMED_SOUL + 1, SOULS + 1)
        soul_id = other_soul_ids[number % len(other_soul_ids)]
    return {
        "content": bench.corpus.sentence(number),
        "source": f"channel {number % SOURCES}",
        "soul_ids": [soul_id],
        "sealed": True,
    }
