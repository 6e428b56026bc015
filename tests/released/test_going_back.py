"""A backup keeps the format of its file, so that the release which wrote it can open it."""

import shutil
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from tests.support import run_cli

FIXTURES = Path(__file__).parents[1] / "fixtures"


def dump(file):
    with closing(sqlite3.connect(file)) as db:
        tables = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
        return {sql: db.execute(f"SELECT * FROM {name}").fetchall() for name, sql in tables}


@pytest.mark.parametrize("release", ["npm", "0.1.0", "0.2.0"])
@pytest.mark.parametrize("product", ["codex", "questlog", "souls"])
def test_a_backup_migrates_nothing(tmp_path, release, product):
    original = FIXTURES / release / f"{product}.db"
    (tmp_path / "data").mkdir()
    file = Path(shutil.copy(original, tmp_path / "data"))
    result = run_cli(product, "backup", tmp_path / "cli.db", "--db", file, "--scope", tmp_path)
    assert result.returncode == 0, result.stdout
    import_module(f"ghostpaw_{product}").backup(file, tmp_path / "library.db")

    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == original.read_bytes()
    assert dump(tmp_path / "cli.db") == dump(tmp_path / "library.db") == dump(file)


def test_a_backup_has_what_is_only_in_the_log(tmp_path):
    file = shutil.copy(FIXTURES / "0.2.0" / "codex.db", tmp_path)
    with closing(sqlite3.connect(file, isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode = WAL")
        server.execute("CREATE TABLE late (note TEXT)")
        assert run_cli("codex", "backup", tmp_path / "copy.db", "--db", file).returncode == 0
    assert dump(tmp_path / "copy.db") == dump(file)


def test_a_missing_file_is_not_backed_up_as_an_empty_one(tmp_path):
    result = run_cli("codex", "backup", tmp_path / "copy.db", "--db", tmp_path / "typo.db")
    assert result.returncode == 1
    assert not list(tmp_path.glob("*.db"))
