"""Files of the npm package, which saved the sample."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from ghostpaw_codex import connect, doctor, export, init_codex_tables, read, tools, write
from tests.codex.formats.support import FIXTURES, load, records
from tests.support import at_once, exported

REVISED = datetime(2026, 3, 8, 6, 36, tzinfo=UTC)


@pytest.fixture
def db():
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def path(tmp_path):
    return shutil.copy(FIXTURES / "npm" / "codex.db", tmp_path / "codex.db")


def edit(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def by_id(db):
    return {belief.id: belief for belief in read.list_beliefs(db, include_history=True)}


def test_it_opens_whole_at_the_default_path(path, db):
    found = by_id(db)
    assert sorted(found) == list(range(1, 12))
    ended = {b.id: (b.status, b.superseded_by, b.ended_at) for b in found.values() if b.ended_at}
    assert ended == {
        1: ("superseded", 10, REVISED),
        3: ("superseded", 11, REVISED),
        4: ("superseded", 11, REVISED),
        5: ("forgotten", None, REVISED),
    }
    deploys = found[2]
    assert (deploys.evidence, deploys.provenance, deploys.category, deploys.verified_at) == (
        3,
        "team handbook",
        "procedure",
        REVISED,
    )
    assert deploys.certainty == pytest.approx(0.951)
    assert found[9].deferred_until == datetime(2030, 1, 1, tzinfo=UTC)
    assert [(e.type, e.belief_id) for e in read.list_log(db) if e.type != "created"] == [
        *(("forgotten", 5), ("merged", 4), ("merged", 3), ("corrected", 1)),
        *(("deferred", 9), ("confirmed", 2)),
    ]
    assert read.recall(db, "备份")[0].id == 8
    assert read.recall(db, "API", as_of=datetime(2026, 3, 5, tzinfo=UTC))[0].id == 1
    assert write.dismiss_proximity_pair(db, 6, 7).count == 2
    assert write.restore_belief(db, 5).is_active
    assert write.remember(db, "Tea is free.").id == 12
    assert doctor(db).healthy


def test_the_copy_is_the_file_as_it_was(path, db):
    def dump(file):
        with closing(sqlite3.connect(file)) as plain:
            return list(plain.iterdump())

    original = shutil.copy(FIXTURES / "npm" / "codex.db", path.with_name("original.db"))
    assert dump(doctor(db).npm_copy) == dump(original)


def test_processes_that_open_it_at_once_adopt_it_once(path):
    def work(_):
        with closing(connect()) as db:
            return len(records(db))

    assert at_once(work, range(4)) == [29] * 4


def test_a_callers_plain_connection_adopts_it_too(path):
    with closing(sqlite3.connect(path)) as db:
        db.row_factory = lambda cursor, row: {"row": row}
        init_codex_tables(db)
        assert len(by_id(db)) == 11


def test_erasure_reaches_the_old_tables_and_warns_of_the_copy(path):
    edit(
        path,
        """ALTER TABLE beliefs ADD COLUMN note TEXT;
        UPDATE beliefs SET note = 'wombat' WHERE id = 10;
        CREATE TABLE remarks (about INTEGER REFERENCES beliefs (id), text TEXT);
        INSERT INTO remarks VALUES (1, 'quokka'), (2, 'stays');""",
    )
    retire = tools.get_codex_tool_by_name("retire_belief").handler
    with closing(connect()) as db:
        [warning] = retire(db, {"beliefId": 10})["warnings"]
        assert "codex.db.npm-backup" in warning["message"]
        doctor(db).npm_copy.unlink()
        left = b"".join(file.read_bytes() for file in path.parent.iterdir()).lower()
        assert not [
            word for word in (b"raphql", b"uses rest", b"wombat", b"quokka") if word in left
        ]
        assert db.execute("SELECT text FROM remarks").fetchall() == [("stays",)]
        assert not retire(db, {"beliefId": 9}).get("warnings")
        assert write.remember(db, "Tea is free.").id == 12


def test_erasure_spares_what_the_npm_package_wrote_later(path, db):
    ours = write.remember(db, "Tea is free.")
    db.execute("UPDATE beliefs SET id = ? WHERE id = 8", (ours.id,))
    write.delete_belief(db, ours.id)
    assert db.execute("SELECT count(*) FROM beliefs").fetchone() == (11,)


def test_odd_rows_are_all_kept_and_can_move_on(path, other):
    edit(
        path,
        """UPDATE beliefs SET superseded_by = 1 WHERE id = 10;
        UPDATE beliefs SET superseded_by = 40 WHERE id = 3;
        UPDATE beliefs SET superseded_by = 2 WHERE id = 4;
        UPDATE beliefs SET claim = ' ', provenance = '', certainty = 0 WHERE id = 6;
        UPDATE beliefs SET claim = CAST(x'6100ff62' AS TEXT), evidence = 2.5 WHERE id = 7;
        UPDATE beliefs SET claim = hex(zeroblob(2500)), created_at = 1.5 WHERE id = 8;
        UPDATE beliefs SET deferred_until = 9e15, verified_at = '2026-04-01' WHERE id = 9;
        INSERT INTO dismissals VALUES (9, 2, 0, 5), (2, 2, 1, 5), (2, 30, 1, 5);""",
    )
    with closing(connect()) as db:
        found = by_id(db)
        assert [found[key].status for key in (1, 10, 3)] == ["superseded", "forgotten", "forgotten"]
        assert (found[6].claim, found[6].provenance, found[6].certainty) == ("(blank)", None, 0)
        assert (found[7].claim, found[7].evidence) == ("a\ufffd\ufffdb", 2)
        assert len(found[8].claim) == 5000
        assert found[9].verified_at == datetime(2026, 4, 1, tzinfo=UTC)
        assert write.restore_belief(db, 4).is_active
        inspect = tools.get_codex_tool_by_name("inspect_codex_item").handler
        assert all(inspect(db, {"beliefId": key})["ok"] for key in range(1, 12))
        load(other, exported(export, db))
        assert records(other) == records(db)
        assert write.remember(db, "Tea is free.").id == 41
        assert write.delete_belief(db, 10).belief_ids == (1, 10)
        assert doctor(db).healthy


def test_another_version_is_read_by_column_name(tmp_path):
    edit(
        tmp_path / "codex.db",
        """CREATE TABLE beliefs (mood, category, source, certainty, claim, superseded_by,
            created_at, id INTEGER PRIMARY KEY AUTOINCREMENT);
        INSERT INTO beliefs VALUES ('calm', 'goal', 'told', 0.7, 'Tea is free.', NULL, 5, 3),
            (NULL, 'fact', 'explicit', 0.7, 'Deleted', NULL, 5, 8);
        DELETE FROM beliefs WHERE id = 8;""",
    )
    with closing(connect()) as db:
        [tea] = by_id(db).values()
        assert (tea.id, tea.claim, tea.category, tea.source) == (
            3,
            "Tea is free.",
            "custom",
            "inferred",
        )
        assert db.execute("SELECT mood FROM beliefs").fetchall() == [("calm",)]
        assert write.remember(db, "Lunch is late.").id == 9
