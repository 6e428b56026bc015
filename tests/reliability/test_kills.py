"""A process that is killed leaves a sound file, with everything that it had acknowledged."""

import json
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from multiprocessing import get_context
from subprocess import PIPE, Popen

import pytest

from tests.reliability.support import SCALE
from tests.support import ROOT, command, exported

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
KILLS = 6 * SCALE


@pytest.mark.parametrize("acknowledged", range(10, 10 + SCALE))
def test_a_server_killed_amid_writes_keeps_what_it_acknowledged(subject, acknowledged):
    subject.create()
    texts = [f"Note {number} of a long run" for number in range(100)]
    with Popen([*command(subject.name), "mcp"], stdin=PIPE, stdout=PIPE) as server:
        for number, text in enumerate(texts):
            params = {"name": subject.tool, "arguments": subject.storing(text), "_meta": META}
            request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(acknowledged)]
        server.kill()
    assert all(reply["result"]["structuredContent"]["ok"] for reply in replies)
    kept = subject.stored()
    assert len(kept) >= acknowledged
    assert kept == texts[: len(kept)]


def test_an_import_is_whole_or_absent_wherever_it_is_killed(subject, tmp_path):
    texts = [f"Note {number} to move" for number in range(40)]
    subject.create(texts)
    transfer, archive = subject.product.transfer, tmp_path / "export.jsonl"
    with closing(subject.connect()) as db:
        archive.write_text(exported(transfer.export, db), "utf-8")

    def create(path):
        subject.connect(path).close()

    def load(db):
        transfer.import_file(db, archive)

    for path in killed_copies(create, load, tmp_path):
        assert subject.stored(path) in ([], texts)
        with closing(subject.connect(path)) as db:
            load(db)
        assert subject.stored(path) == texts


def test_a_killed_migration_starts_over_with_nothing_lost(subject, path, tmp_path):
    def create(copy):
        shutil.copy(ROOT / "tests" / "fixtures" / "npm" / path.name, copy)

    create(path)
    whole = subject.stored()
    assert whole
    for copy in killed_copies(create, subject.product.schema.install, tmp_path):
        assert subject.stored(copy) == whole


def killed_copies(create, work, folder):
    """Files on which `work` was killed, at statements spread from its first to its last."""
    statements = []
    create(trial := folder / "trial.db")
    with closing(sqlite3.connect(trial, isolation_level=None)) as db:
        db.set_trace_callback(statements.append)
        work(db)
    for step in range(1, KILLS + 1):
        create(path := folder / f"killed-{step}.db")
        fatal = len(statements) * step // (KILLS + 1)
        child = get_context("fork").Process(target=die_at, args=(fatal, work, path))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        yield path


def die_at(fatal, work, path):
    db, statements = sqlite3.connect(path, isolation_level=None), count()
    # With so small a cache, unfinished changes have reached the disk.
    db.execute("PRAGMA cache_size = 2")
    db.set_trace_callback(
        lambda _: next(statements) == fatal and os.kill(os.getpid(), signal.SIGKILL)
    )
    work(db)
