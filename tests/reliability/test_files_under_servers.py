"""Restores, and files that are deleted or replaced while a server has them."""

import json
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import ghostpaw_questlog as questlog
from ghostpaw_core.storage import checkpoints
from tests.released.support import RELEASE
from tests.support import at_once, command, run_cli

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "questlog.db"


@contextmanager
def server():
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*command("questlog"), "mcp"], stdin=pipe, stdout=pipe, text=True
    ) as process:

        def add(title):
            given = {"action": "create_quest", "quest": {"title": title}}
            params = {"name": "shape_work", "arguments": given, "_meta": META}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            print(json.dumps(request), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["result"]["structuredContent"]["ok"]

        process.add = add
        yield process


def titles(path):
    with closing(questlog.connect(path)) as db:
        assert questlog.doctor(db).healthy
        return [quest.title for quest in questlog.read.list_active_quests(db)]


@pytest.fixture
def backup(tmp_path):
    run_cli("questlog", "add", "Saved")
    run_cli("questlog", "backup", tmp_path / "backup.db")
    return tmp_path / "backup.db"


def restore(backup):
    return json.loads(run_cli("questlog", "restore-backup", backup).stdout)


@pytest.mark.parametrize("sign", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_the_file_cleanly(file, sign):
    with server() as running:
        running.add("Kept")
        running.send_signal(sign)
        assert running.wait(30) == 0
    assert not list(file.parent.glob("*-wal"))
    assert titles(file) == ["Kept"]


@pytest.mark.parametrize("killed", [False, True])
def test_a_backup_is_restored_beside_a_server_and_after_a_kill(file, backup, killed):
    with server() as running, closing(questlog.connect()) as keeps_the_log:
        running.add("Undone")
        if killed:
            running.kill()
        done = restore(backup)
        if not killed:
            running.add("Later")
        assert len(questlog.read.list_active_quests(keeps_the_log)) == 2 - killed
    assert titles(file) == ["Saved", "Later"][: 2 - killed]
    assert titles(done["data"]["replaced"]) == ["Saved", "Undone"]


def test_a_backup_replaces_a_damaged_or_a_missing_file(file, backup):
    file.write_bytes(b"Not a database" * 100)
    assert Path(restore(backup)["data"]["replaced"]).read_bytes().startswith(b"Not a")
    assert titles(file) == ["Saved"]
    file.unlink()
    assert restore(RELEASE / "questlog.db")["ok"]
    assert len(titles(file)) > 5


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "corrupt"),
        (lambda data: b"{}" * 1000, "not a SQLite database"),
        (lambda data: b"", "no questlog data"),
        (lambda data: (RELEASE / "codex.db").read_bytes(), "no questlog data"),
    ],
)
def test_a_bad_backup_changes_nothing(file, backup, spoil, cause):
    backup.write_bytes(spoil(backup.read_bytes()))
    assert cause in restore(backup)["error"]["message"]
    assert (titles(file), list(file.parent.glob("*restor*"))) == (["Saved"], [])


def test_a_backup_never_takes_another_products_records_away(file, backup):
    run_cli("codex", "--db", file, "remember", "Shares the file")
    assert "also holds codex" in restore(backup)["error"]["message"]


@pytest.mark.parametrize(
    ("displace", "left"),
    [
        (lambda file, backup: file.unlink(), []),
        (lambda file, backup: [each.unlink() for each in file.parent.glob(f"{file.name}*")], []),
        (lambda file, backup: backup.replace(file), ["Saved"]),
        (lambda file, backup: shutil.copyfile(backup, file), ["Saved"]),
    ],
    ids=["deleted", "deleted with its log", "replaced", "overwritten"],
)
def test_writes_go_to_the_file_that_is_there_now(file, backup, displace, left):
    with server() as running:
        running.add("Before")
        displace(file, backup)
        running.add("After")
        assert titles(file) == [*left, "After"]


def test_a_file_that_is_moved_away_keeps_what_was_written(file, tmp_path):
    with server() as running:
        running.add("Before")
        file.rename(tmp_path / "moved.db")
        running.add("After")
    assert (titles(tmp_path / "moved.db"), titles(file)) == (["Before"], ["After"])


def test_the_race_is_known_by_version():
    racy = [(3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 50, 6), (3, 51, 2)]
    assert all(map(checkpoints.has_reset_race, racy))
    assert not any(
        map(checkpoints.has_reset_race, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 54, 0)])
    )
    said = json.loads(run_cli("questlog", "doctor").stdout)
    is_racy = checkpoints.has_reset_race(sqlite3.sqlite_version_info)
    assert (said["data"]["walResetRace"], "WAL-reset" in str(said)) == (is_racy, is_racy)


def test_the_log_stays_short_while_several_write(file):
    def work(worker):
        with closing(questlog.connect()) as db:
            for _ in range(150):
                questlog.write.create_quest(db, "Long", objective="word " * 8_000)
                time.sleep(0.002)
            return Path(f"{file}-wal").stat().st_size

    questlog.connect().close()
    assert max(at_once(work, range(2))) < 16 * 2**20
    assert len(titles(file)) == 300
