"""What release 0.1.0 stored wrongly is repaired alike in its files and in its exports."""

import io
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from ghostpaw_souls import connect, doctor, import_file, read, write
from ghostpaw_souls._brief import brief
from ghostpaw_souls._schema.upgrades import upgrade_lines
from tests.released.support import RELEASE, read_json_lines
from tests.souls.exports import import_text, records

# Shard 1 has the tag "purpose" already, and shard 4 has "tests".
TAGS = [(1, "#purpose"), (1, "#"), (1, "c#"), (4, "# purpose")]
SUBAGENT_ID = 7
SUBAGENT = {"name": "duck", "description": "Listens", "essence": "I listen."}
REASON = "Created: imported from duck.md"


@pytest.fixture
def old_file(tmp_path):
    path = shutil.copy(RELEASE / "souls.db", tmp_path / "old.db")
    texts = "name = :name, description = :description, essence = :essence"
    values = SUBAGENT | {"id": SUBAGENT_ID, "reason": REASON}
    with closing(sqlite3.connect(path)) as old, old:
        old.executemany("INSERT INTO souls_shard_tags VALUES (?, ?)", TAGS)
        old.execute(f"UPDATE souls_souls SET {texts}, name_key = :name WHERE id = :id", values)
        old.execute(
            f"UPDATE souls_versions SET {texts}, reason = :reason WHERE soul_id = :id", values
        )
    return path


@pytest.fixture
def old_export():
    header, *lines = read_json_lines(RELEASE / "souls.jsonl")
    del header["records"]
    for line in lines:
        if line["type"] == "soul" and line["id"] == SUBAGENT_ID:
            line.update(SUBAGENT)
        if line["type"] == "version" and line["soulId"] == SUBAGENT_ID:
            line.update(SUBAGENT, reason=REASON)
    for shard_id, tag in TAGS:
        lines.append({"type": "shard_tag", "shardId": shard_id, "tag": tag})
    return "\n".join(map(json.dumps, [header, *lines]))


@pytest.fixture(params=["file", "export"])
def upgraded(request, old_file, old_export):
    if request.param == "file":
        with closing(connect(old_file)) as db:
            yield db
    else:
        with closing(connect(":memory:")) as db:
            import_text(db, old_export)
            yield db


def test_tags_lose_their_hash(upgraded):
    assert read.get_shard(upgraded, 1).tags == ("#", "c#", "purpose")
    tagged = read.list_shards(upgraded, tags=["purpose"], include_spent=True)
    assert sorted(shard.id for shard in tagged) == [1, 2, 3, 4]


def test_a_subagent_is_not_the_identity_by_being_left_over(upgraded):
    for soul in read.list_souls(upgraded):
        if soul.name not in ("Tutor", "duck"):
            write.retire_soul(upgraded, soul.id)
    assert brief(upgraded, 9_000).startswith("# Tutor")


def test_a_subagents_file_restores_its_front_matter_and_founds_no_second_soul(upgraded):
    file = b"---\nname: duck\ndescription: Listens\ntools: Read\n---\nI listen."
    report = import_file(upgraded, io.BytesIO(file))
    assert [added.kind for added in report.added] == ["front_matter"]


def test_a_file_and_its_export_are_repaired_alike(old_file, old_export):
    with closing(connect(old_file)) as migrated, closing(connect(":memory:")) as imported:
        import_text(imported, old_export)
        assert records(migrated) == records(imported)
        report = import_text(migrated, old_export)
        assert (report.added, report.warnings) == ((), ())
        assert records(migrated) == records(imported)
        assert doctor(migrated).healthy


@pytest.mark.parametrize(
    ("first_version", "stored", "expected"),
    [
        ({}, None, 1),
        ({}, 0, 0),
        ({"number": 2}, None, None),
        ({"name": "Rubber Duck"}, None, None),
        ({"description": ""}, None, None),
        ({"reason": "Created"}, None, None),
        ({"reason": "Created: imported from duck.json"}, None, None),
    ],
)
def test_which_sync_lines_are_taken_for_a_subagent(first_version, stored, expected):
    soul = {"type": "soul", "uid": "00000000000000aa", "subagent": stored}
    version = SUBAGENT | {"type": "version", "soulId": soul["uid"], "number": 1, "reason": REASON}
    upgrade_lines([soul, version | first_version], 2)
    assert soul["subagent"] == expected
