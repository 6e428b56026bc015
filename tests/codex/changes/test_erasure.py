import sqlite3
from contextlib import closing

import pytest

from ghostpaw_codex import NotFoundError, connect, read, write


@pytest.fixture
def db():
    with closing(connect()) as connection:
        yield connection


@pytest.fixture
def traces(tmp_path):
    """Which of the words are anywhere in the bytes of the database's folder."""
    return lambda *words: [
        word
        for word in words
        if any(word.encode() in file.read_bytes().lower() for file in tmp_path.iterdir())
    ]


@pytest.fixture
def versions(db):
    write.remember(db, "The password is zebrafish", provenance="whisperfile")
    write.correct_belief(db, 1, "The password is quokkaberry 秘密")
    write.correct_belief(db, 2, "The password is in the vault")


def test_nothing_is_left_while_another_connection_has_the_file_open(db, versions, traces):
    write.remember_many(db, [{"claim": f"Filler {n}"} for n in range(100)])
    write.dismiss_proximity_pair(db, 2, 4)
    words = ["zebrafish", "whisperfile", "quokkaberr", "秘", "okkaber"]
    assert traces(*words) == words
    with closing(connect()) as other:
        assert read.recall(other, "zebrafish")
        erasure = write.delete_belief(db, 2)
        assert (erasure.belief_ids, erasure.spared_id, erasure.pending) == ((1, 2), 3, False)
        assert traces(*words) == []
        assert read.recall(other, "zebrafish", include_history=True) == []
    assert [each.id for each in read.get_belief_lineage(db, 3)] == [3]
    assert db.execute("SELECT min(record_id) FROM codex_vectors").fetchone() == (3,)
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    assert read.list_log(db)[0].type == "erased"


def test_a_dry_run_changes_nothing_and_offers_the_real_call(db, use, versions):
    reply = use("retire_belief", beliefId=1, includeSuccessors=True, dryRun=True)
    assert (reply["data"]["count"], len(read.get_belief_lineage(db, 1))) == (3, 3)
    assert use("retire_belief", **reply["next"][0]["suggestedInput"])["data"] == {"count": 3}
    assert read.list_beliefs(db, include_history=True) == []
    with pytest.raises(NotFoundError):
        write.delete_belief(db, 1)


def test_an_open_read_delays_erasure_until_the_next_write(db, use, versions, traces, tmp_path):
    with closing(sqlite3.connect(tmp_path / "codex.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM codex_beliefs").fetchall()
        codes = [each["code"] for each in use("retire_belief", beliefId=1)["warnings"]]
        assert codes == ["successor_spared", "erasure_delayed"]
        reader.rollback()
        write.confirm_belief(db, 3)
        assert traces("zebrafish") == []


def test_a_merged_belief_takes_its_provenance_with_it(db, hold, traces):
    hold("Ann is on leave", provenance="clinicletter")
    hold("Ann is away", provenance="the calendar")
    write.merge_beliefs(db, [1, 2], successor_id=2)
    write.delete_belief(db, 1)
    assert read.get_belief_detail(db, 2).provenance == "the calendar"
    assert traces("clinicletter") == []
