"""Stored vectors and their copy in memory."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_core.embeddings.builtin import BuiltinEmbedder
from ghostpaw_core.embeddings.vector_table import VectorTable
from ghostpaw_core.storage import Schema, open_database

VECTORS = VectorTable("notes_vectors", "notes", "text")
SCHEMA = Schema(
    "notes", ["CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT);" + VECTORS.ddl]
)
EMBEDDER = BuiltinEmbedder()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "notes.db"


@pytest.fixture
def db(path):
    with closing(open_database(SCHEMA, path)) as connection:
        yield connection


def add(db, text):
    key = db.execute("INSERT INTO notes (text) VALUES (?)", (text,)).lastrowid
    VECTORS.save(db, EMBEDDER, {key: VECTORS.embed(EMBEDDER, [text])[0]})


def matches(db, text):
    index = VECTORS.index(db, EMBEDDER)
    return index.ids[index.similarities(EMBEDDER.embed([text])[0].vector) > 0.99].tolist()


def test_the_index_follows_another_connection(db, path):
    add(db, "apples")
    assert matches(db, "apples") == [1]
    with closing(open_database(SCHEMA, path)) as other:
        add(other, "pears")
        assert matches(db, "pears") == [2]
        other.execute("UPDATE notes SET text = 'plums' WHERE id = 2")
        other.execute("DELETE FROM notes WHERE id = 1")
    assert (matches(db, "apples"), matches(db, "pears"), matches(db, "plums")) == ([], [], [2])


def test_rolled_back_vectors_are_not_served(db):
    add(db, "apples")
    db.execute("BEGIN")
    add(db, "pears")
    assert matches(db, "pears") == [2]
    db.execute("ROLLBACK")
    add(db, "plums")
    assert (matches(db, "pears"), matches(db, "plums")) == ([], [2])


def test_databases_in_memory_never_share_vectors():
    for fruit in ("apples", "pears", "plums"):
        with closing(open_database(SCHEMA, ":memory:")) as db:
            add(db, fruit)
            assert matches(db, fruit) == [1]


def test_a_restored_backup_brings_its_vectors_back(path, tmp_path):
    with closing(open_database(SCHEMA, path)) as db:
        for fruit in ("apples", "pears", "plums"):
            add(db, fruit)
    shutil.copy(path, tmp_path / "backup")
    with closing(open_database(SCHEMA, path)) as db:
        db.execute("DELETE FROM notes WHERE id = 2")
        assert matches(db, "pears") == []
    shutil.copy(tmp_path / "backup", path)
    with closing(open_database(SCHEMA, path)) as db:
        assert matches(db, "pears") == [2]


def test_an_erased_record_gets_no_vector(db):
    db.execute("INSERT INTO notes (text) VALUES ('secret')")
    vectors = VECTORS.embed(EMBEDDER, ["secret"])
    db.execute("DELETE FROM notes")
    VECTORS.save(db, EMBEDDER, {1: vectors[0]})
    assert db.execute("SELECT count(*) FROM notes_vectors").fetchone() == (0,)


def test_a_busy_or_read_only_file_is_searched_and_filled_later(db, path):
    db.execute("INSERT INTO notes (text) VALUES ('apples')")
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as reader:
        assert matches(reader, "apples") == [1]
    with closing(open_database(SCHEMA, path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert matches(db, "apples") == [1]
    assert db.execute("PRAGMA busy_timeout").fetchone()[0] > 0
    assert VECTORS.backlog(db, EMBEDDER) == {1: "apples"}
    assert matches(db, "apples") == [1]
    assert VECTORS.backlog(db, EMBEDDER) == {}


def test_two_embedders_keep_their_own_vectors(db):
    other = BuiltinEmbedder()
    other.name = "other"
    add(db, "apples")
    assert VECTORS.fill(db, other) == 1
    assert VECTORS.fill(db, other) == 0
    assert VECTORS.fill(db, EMBEDDER) == 0
