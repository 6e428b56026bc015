import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

import ghostpaw_souls
from ghostpaw_souls import LevelUpPlan, read, tools, write
from tests.souls.exports import assert_survives_export, texts
from tests.support import ROOT, at_once

NOW = datetime(2026, 3, 26, tzinfo=UTC)
BEFORE = [
    "Ask for a test with each fix.",
    "Block changes that lack tests.",
    "Skip what the linter covers.",
    "Read the description first.",
]
AFTER = ["Every change of behaviour needs a test.", "Skip what the linter covers."]


@pytest.fixture
def npm_file(tmp_path):
    return shutil.copyfile(ROOT / "tests/fixtures/npm/souls.db", tmp_path / "souls.db")


@pytest.fixture
def adopt(npm_file):
    """Open the file at the default path, after the npm package has run `script` on it."""
    opened = []

    def adopt(script=""):
        with closing(sqlite3.connect(npm_file)) as old:
            old.executescript(script)
        opened.append(ghostpaw_souls.connect())
        return opened[-1]

    yield adopt
    for connection in opened:
        connection.close()


def test_it_opens_whole_with_its_ids(adopt, tmp_path):
    db = adopt()
    essence = "I learn why a change exists, then check that it does that."
    assert texts(db) == ("Reviewer", "Reviews code", essence, AFTER)
    reviewer, scribe = read.get_soul(db, 1), read.get_soul(db, 2)
    levelled = datetime(2026, 3, 25, 11, 24, tzinfo=UTC)
    assert (reviewer.level, reviewer.last_attuned_at, scribe.retired_at) == (2, levelled, levelled)
    traits = sorted(read.list_traits(db, 1, status=None), key=lambda trait: trait.id)
    assert [(t.status, t.generation, t.merged_into, t.citations) for t in traits] == [
        ("promoted", 1, None, 0),
        ("consolidated", 1, 6, 1),
        ("consolidated", 1, 6, 1),
        ("active", 2, None, 1),
        ("reverted", 1, None, 0),
        ("active", 2, None, 2),
    ]
    assert [(s.id, s.source, s.soul_ids, s.tags) for s in read.list_shards(db, now=NOW)] == [
        (3, "user_feedback", (1, 2), ("review",)),
        (2, "monitoring", (1, 2), ("review",)),
        (1, "session", (1, 2), ("review",)),
    ]
    (level,) = read.get_level_history(db, 1)
    assert (level.consolidated_trait_ids, level.promoted_trait_ids) == ((2, 3), (1,))
    assert (level.carried_trait_ids, level.merged_trait_ids) == ((4,), (6,))
    assert [hit.id for hit in read.search_souls(db, "staging")] == [2]
    assert read.format_evidence(db, 1, now=NOW).shard_count == 3
    assert write.reveal_shards(db, [4]).shard.content == "Held back until the release."
    assert (tmp_path / "souls.db.npm-backup").exists()
    assert_survives_export(db)


def test_an_adopted_soul_can_be_rolled_back_and_restored(adopt):
    db = adopt()
    adopted = read.render_soul(db, 1)
    assert write.revert_level_up(db, 1).level == 1
    assert texts(db)[2:] == ("I look for the purpose of a change before its faults.", BEFORE)
    write.restore_version(db, 1, 2)
    assert read.render_soul(db, 1) == adopted


def test_every_level_and_the_edits_between_them_become_versions(adopt):
    db = adopt("""
        INSERT INTO soul_traits VALUES (7, 1, 'Between.', 'Seen.', 3, 'active', NULL, 5, 5),
                                       (8, 1, 'Since.', 'Seen.', 3, 'active', NULL, 7, 7);
        INSERT INTO soul_levels VALUES (2, 1, 3, 'Edit.', 'Third.', '[]', '[4,6]', '[7]', '[]', 6);
        UPDATE soul_traits SET status = 'promoted' WHERE id IN (4, 6);
        UPDATE souls SET level = 3, essence = 'Third.' WHERE id = 1""")
    assert texts(db)[2:] == ("Third.", ["Between.", "Since."])
    write.revert_level_up(db, 1)
    assert texts(db)[2:] == ("Edit.", [*AFTER, "Between."])
    assert read.get_trait(db, 1).status == "promoted"
    write.revert_level_up(db, 1)
    assert texts(db)[3] == BEFORE
    assert_survives_export(db)


@pytest.mark.parametrize(
    "script",
    [
        "ALTER TABLE souls ADD mood TEXT; CREATE TABLE later (shard REFERENCES soul_shards (id))",
        "ALTER TABLE souls DROP last_attuned_at; DROP TABLE shard_tags",
        "UPDATE soul_levels SET traits_carried = 'no json', traits_merged = '[6, 99, 6]'",
        "UPDATE soul_shards SET created_at = 1774178640000000000, updated_at = -9e18 WHERE id = 1",
        "UPDATE soul_shards SET content = CAST(x'41ff0042' AS TEXT), source = char(9) WHERE id = 1",
        "UPDATE soul_traits SET merged_into = 99; INSERT INTO shard_souls VALUES (1, 9)",
        "INSERT INTO shard_tags VALUES (1, 'REVIEW'), (1, ''), (9, 'lost')",
        "UPDATE souls SET description = hex(zeroblob(3000)), essence = essence || char(10)",
        "INSERT INTO soul_levels VALUES (2, 1, 2, 'Again.', 'After.', '[]', '[]', '[4]', '[]', 9)",
        "INSERT INTO soul_levels VALUES (2, 1, 5, 'Ahead.', 'After.', '[]', '[]', '[4]', '[]', 9)",
    ],
    ids=range(10),
)
def test_odd_data_loses_no_record_and_leaves_a_working_soul(adopt, script):
    db = adopt(script)
    counts = ghostpaw_souls.doctor(db).records
    assert (counts["soul"], counts["trait"], counts["shard"]) == (2, 6, 4)
    assert sorted(texts(db)[3]) == AFTER
    adopted = read.render_soul(db, 1)
    write.level_up(db, 1, LevelUpPlan("New.", promoted_trait_ids=[4, 6]))
    write.revert_level_up(db, 1)
    assert read.render_soul(db, 1) == adopted
    assert write.revert_level_up(db, 1).level == 1
    assert_survives_export(db)


def test_a_tag_loses_its_hash(adopt):
    db = adopt("INSERT INTO shard_tags VALUES (1, '#Review'), (1, '#tone')")
    assert read.get_shard(db, 1).tags == ("review", "tone")


def test_a_soul_over_the_limit_keeps_all_its_traits(adopt):
    added = (f"(NULL, 1, 'Number {n}.', 'Seen.', 2, 'active', NULL, 1, 1)" for n in range(11))
    db = adopt(f"INSERT INTO soul_traits VALUES {', '.join(added)}")
    assert read.count_active_traits(db, 1) == read.get_trait_limit(db, 1) == 13


def test_of_two_names_that_differ_only_in_case_the_later_is_numbered(adopt):
    db = adopt("UPDATE souls SET name = 'reviewer', deleted_at = NULL WHERE id = 2")
    assert [soul.name for soul in read.list_souls(db)] == ["Reviewer", "reviewer (2)"]


def test_no_id_is_used_again(adopt):
    db = adopt("""
        INSERT INTO soul_traits VALUES (20, 9, 'Of no soul.', 'Seen.', 1, 'active', NULL, 1, 1);
        CREATE TABLE later (id INTEGER PRIMARY KEY AUTOINCREMENT);
        INSERT INTO sqlite_sequence VALUES ('soul_shards', 40)""")
    assert write.add_trait(db, 1, principle="New.", provenance="Seen.").id == 21
    assert write.drop_shard(db, content="New.", source="ci", soul_ids=[1]).shard.id == 41


def test_erasure_reaches_the_old_tables_and_warns_of_the_copy(adopt, tmp_path):
    db = adopt(
        "CREATE TABLE later (shard REFERENCES soul_shards (id)); INSERT INTO later VALUES (2)"
    )
    given = {"action": "delete", "shardIds": [2]}
    (warning,) = tools.get_souls_tool_by_name("observe_soul").handler(db, given)["warnings"]
    assert "souls.db.npm-backup" in warning["message"]
    holders = [file.name for file in tmp_path.iterdir() if b"staging" in file.read_bytes()]
    assert holders == ["souls.db.npm-backup"]


def test_erasure_spares_what_the_npm_package_stored_later_under_the_same_id(adopt):
    db = adopt()
    db.execute("INSERT INTO soul_shards VALUES (5, 'Theirs.', 'ci', 'pending', 0, 1, 1)")
    write.delete_shard(
        db, write.drop_shard(db, content="Ours.", source="ci", soul_ids=[1]).shard.id
    )
    assert db.execute("SELECT content FROM soul_shards WHERE id = 5").fetchall() == [("Theirs.",)]


def count_versions(path):
    with closing(ghostpaw_souls.connect(path)) as db:
        return read.list_versions(db, 1).total


def test_processes_that_open_it_together_adopt_it_once(npm_file):
    assert at_once(count_versions, [npm_file] * 4) == [2] * 4
