import sqlite3
import stat
from contextlib import closing

import pytest

from ghostpaw_core import storage
from ghostpaw_core.errors import InvalidInputError, StorageError
from tests.core.notebook import PRODUCT, SCHEMA, add_note, edit_note
from tests.support import at_once


def titles(db):
    return storage.fetch_column(db, "SELECT title FROM notebook_notes")


def test_a_new_file_is_private_and_in_wal_mode(db, path):
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert storage.fetch_value(db, "PRAGMA journal_mode") == "wal"
    assert storage.fetch_value(db, "PRAGMA foreign_keys") == 1


def test_the_path_comes_from_the_argument_the_variable_or_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert storage.database_path("notebook", "~/a.db") == tmp_path / "a.db"
    monkeypatch.setenv("GHOSTPAW_NOTEBOOK_DB", "relative.db")
    with pytest.raises(InvalidInputError, match="relative path"):
        storage.database_path("notebook")
    monkeypatch.delenv("GHOSTPAW_NOTEBOOK_DB")
    assert storage.database_path("notebook") == tmp_path / ".ghostpaw" / "notebook.db"


def test_a_callers_connection_keeps_its_transaction_and_row_factory():
    db = sqlite3.connect(":memory:")
    db.row_factory = lambda cursor, row: {"values": row}
    db.execute("CREATE TABLE mine (x)")
    db.execute("INSERT INTO mine VALUES (1)")
    SCHEMA.install(db)
    add_note(db, "kept for now")
    with pytest.raises(KeyError), storage.atomic(db):
        add_note(db, "undone")
        raise KeyError
    assert db.in_transaction
    assert titles(db) == ["kept for now"]
    db.rollback()
    assert db.execute("SELECT count(*) FROM mine").fetchone() == {"values": (0,)}
    assert SCHEMA.version_in(db) == 0


def test_opening_and_reading_take_no_write_lock(db):
    add_note(db, "one")
    with storage.atomic(db), closing(PRODUCT.connect()) as reader:
        assert titles(reader) == ["one"]


def test_a_migration_is_all_or_nothing_and_a_newer_file_is_refused(db, path):
    def release(script):
        return SCHEMA._replace(migrations=[*SCHEMA.migrations, script])

    with pytest.raises(StorageError):
        release("CREATE TABLE half (x); NOT SQL;").install(db)
    assert not storage.fetch_rows(db, "SELECT 1 FROM sqlite_master WHERE name = 'half'")
    release("CREATE TABLE whole (x DEFAULT ';')").install(db)
    db.close()
    before = path.read_bytes()
    with pytest.raises(StorageError, match="format 2, which is newer"):
        PRODUCT.connect()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: b"x", "not a SQLite database"),
        (lambda _: b"# My notes\n" * 200, "not a SQLite database"),
        (lambda whole: whole[: len(whole) // 2], "corrupt"),
        (lambda whole: whole[:-8192] + b"\xff" * 8192, "corrupt"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(db, path, damage, cause):
    db.close()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StorageError, match=cause):
        PRODUCT.connect()
    assert path.read_bytes() == damaged


def test_a_full_disk_and_a_read_only_file_are_named(db, path):
    db.execute(f"PRAGMA max_page_count = {storage.fetch_value(db, 'PRAGMA page_count')}")
    with pytest.raises(StorageError, match="disk is full"):
        add_note(db, "x" * 100_000)
    assert not db.in_transaction
    with pytest.raises(StorageError, match="read-only"):
        add_note(sqlite3.connect(f"file:{path}?mode=ro", uri=True), "x")


def test_eight_processes_on_a_new_file_lose_nothing():
    def write(worker):
        with closing(PRODUCT.connect()) as db:
            return [add_note(db, f"{worker}") for _ in range(25)]

    ids = [note for notes in at_once(write, range(8)) for note in notes]
    assert sorted(ids) == list(range(1, 201))


def holds(folder, secret):
    return any(secret in file.read_bytes() for file in folder.iterdir())


@pytest.fixture
def secret_id(db):
    db.execute("PRAGMA secure_delete = OFF")
    return [add_note(db, "zanzibarquux" if n == 50 else f"note {n}") for n in range(300)][50]


def test_erasure_leaves_no_bytes_while_another_connection_is_open(db, path, secret_id):
    with closing(PRODUCT.connect()):
        assert holds(path.parent, b"zibarquux")
        assert "warnings" not in edit_note.handler(db, {"action": "erase", "noteId": secret_id})
        assert not holds(path.parent, b"zibarquux")


def test_erasure_behind_a_reader_warns_and_ends_with_the_next_write(db, path, secret_id):
    with closing(PRODUCT.connect()) as reader:
        with storage.snapshot(reader):
            titles(reader)
            envelope = edit_note.handler(db, {"action": "erase", "noteId": secret_id})
            assert envelope["warnings"][0]["code"] == "erasure_delayed"
            assert storage.erasure_pending(db)
        add_note(reader, "any write")
        assert not holds(path.parent, b"zibarquux")
        assert not storage.erasure_pending(db)


def test_a_migration_runs_its_scripts_and_functions_in_order(db):
    add_note(db, "old")

    def measure(db):
        storage.execute(db, "UPDATE notebook_notes SET size = length(title)")

    steps = ("ALTER TABLE notebook_notes ADD COLUMN size INTEGER", measure)
    SCHEMA._replace(migrations=[*SCHEMA.migrations, steps]).install(db)
    assert storage.fetch_column(db, "SELECT size FROM notebook_notes") == [3]
