"""Erasing for good: from the bytes, from other copies, and from what could bring it back."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from ghostpaw_core.hooks.journal import LastReply, open_journal
from ghostpaw_core.storage import atomic
from ghostpaw_questlog import NotFoundError, doctor, export, import_file, read, sync, write
from tests.questlog.changes.support import (
    call,
    import_text,
    published,
    quest_named,
    stored_bytes,
    sync_all,
    titles,
)
from tests.questlog.formats.support import FIXTURES
from tests.questlog.support import NOW, codes, ids
from tests.support import exported

REWARD = {"kind": "treat", "name": "Zebra cake"}


def add_quest(db):
    quest = write.create_quest(
        db, "Zebra", tags=["zebra", "zebras"], rewards=[REWARD], scope="shop"
    )
    write.untag_quest(db, quest.id, ["zebras"])
    write.start_quest(db, quest.id, assignee="zebra one")
    write.update_quest(db, quest.id, assignee="zebra two")
    write.log_quest_effort(db, quest.id, 60, author="zebra one")
    write.add_quest_note(db, quest.id, "Zebra stripes")
    write.add_unlock(db, quest.id, 1)
    write.abandon_quest_and_spawn_followups(db, quest.id, "No zebra", [{"title": "Horse"}])
    write.add_unlock(db, quest.id, 1)
    return quest.id


def add_questline(db):
    line = write.create_questline(db, "Zebra", description="Zebras", scope="shop")
    write.move_quest_to_questline(db, 1, line.id)
    write.create_repeatable_quest(
        db, "Horse", rrule="FREQ=DAILY", questline_id=line.id, scope="shop"
    )
    return line.id


def add_repeatable(db):
    fields = {"tags": ["zebra"], "rewards": [REWARD], "scope": "shop"}
    duty = write.create_repeatable_quest(db, "Zebra", rrule="FREQ=DAILY", **fields)
    write.spawn_occurrence(db, duty.id)
    write.skip_occurrence(db, duty.id)
    return duty.id


def add_rumor(db):
    rumor = write.capture_rumor(db, "Zebra", details="Zebras", scope="shop")
    write.settle_rumor(db, rumor.id, questline={"title": "Horse"}, quests=[{"title": "Pony"}])
    return rumor.id


ADDERS = {
    "quest": add_quest,
    "questline": add_questline,
    "repeatable_quest": add_repeatable,
    "rumor": add_rumor,
    "note": lambda db: write.add_quest_note(db, 1, "Zebra").id,
    "reward": lambda db: write.add_quest_reward(db, 1, **REWARD).id,
}


@pytest.mark.parametrize("kind", ADDERS)
def test_it_leaves_the_bytes_of_every_copy_and_no_export_brings_it_back(copy, tmp_path, kind):
    ada, laptop, bo = copy("ada", "shop", "own"), copy("laptop", "own"), copy("bo", "shop")
    write.create_quest(ada, "Bystander", scope="shop")
    record_id = ADDERS[kind](ada)
    sync_all(ada, laptop, bo)
    earlier_export = exported(export, ada)
    assert b"zebra" in stored_bytes(tmp_path, "bo")
    assert "zebra" in published(tmp_path, "shop")
    others = [title for title in titles(ada) if title != "Zebra"]

    assert not write.erase_record(ada, kind, record_id).pending
    assert b"zebra" not in stored_bytes(tmp_path, "ada")
    import_text(ada, earlier_export)
    sync_all(ada, laptop, bo)
    for name, db in (("ada", ada), ("laptop", laptop), ("bo", bo)):
        assert b"zebra" not in stored_bytes(tmp_path, name)
        assert titles(db) == others
    assert "zebra" not in published(tmp_path, "shop") + published(tmp_path, "own")
    with pytest.raises(NotFoundError):
        write.erase_record(ada, kind, record_id)


def test_a_dry_run_tells_what_goes_and_what_stays(use, db):
    write.capture_rumor(db, "Rumor")
    write.settle_rumor(db, 1, questline={"title": "Line"}, quests=[{"title": "A"}, {"title": "B"}])
    write.move_to_project(db, "quest", 2, "elsewhere")
    erase = {"action": "erase", "target": {"kind": "rumor", "id": 1}}
    preview = use("retire_work", dryRun=True, **erase)
    assert (preview["data"]["count"], codes(preview)) == (1, ["quests_remain"])
    assert len(titles(db)) == 4
    erased = use("retire_work", includeQuests=True, **erase)
    assert erased["summary"] == "Erased rumor 1, with 2 records under it."
    assert "quest 2" in erased["warnings"][0]["message"]
    assert titles(db) == ["B"]
    assert doctor(db).healthy


def test_a_note_is_found_by_inspecting_and_can_only_be_erased(use, add):
    use("run_quest", action="note", questId=add(), note="Zebra")
    quest = use("inspect_questlog_item", target={"kind": "quest", "id": 1}, detailLevel="full")
    target = {"kind": "note", "id": quest["data"]["notes"][0]["id"]}
    use("retire_work", "error", action="hide", target=target)
    assert "Zebra" not in str(use("retire_work", action="erase", target=target))
    assert use("search_questlog", query="zebra")["data"]["total"] == 0


def test_a_late_copy_does_not_undo_what_came_after_the_erasure(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_questline(ada, "Old", quests=[{"title": "Step"}], scope="shop")
    sync_all(ada, bo)
    write.erase_record(ada, "questline", 1)
    write.move_quest_to_questline(ada, 1, write.create_questline(ada, "New", scope="shop").id)
    sync(ada)
    assert not sync(bo)[0].clashes
    sync_all(ada, bo)
    assert [quest_named(db, "Step").questline_id for db in (ada, bo)] == [2, 2]


def test_a_repeatable_takes_a_teammates_new_quests_along_but_not_their_private_ones(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_repeatable_quest(ada, "Duty", rrule="FREQ=DAILY", scope="shop", now=NOW)
    sync_all(ada, bo)
    for days in (0, 1):
        write.spawn_occurrence(bo, 1, now=NOW + timedelta(days))
    write.unshare_record(bo, "quest", 2)
    sync(bo)
    write.erase_record(ada, "repeatable_quest", 1)
    sync_all(ada, bo)
    assert (titles(ada), ids(read.list_active_quests(bo, scope="all"))) == ([], [2])


@pytest.mark.parametrize(
    "rules", [{"catch_up": "none"}, {"catch_up": "all"}, {"after_completion": True}]
)
def test_an_erased_occurrence_comes_back_only_when_it_is_resumed(copy, rules):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_repeatable_quest(ada, "Duty", rrule="FREQ=DAILY", scope="shop", now=NOW, **rules)
    quest = write.spawn_occurrence(ada, 1, now=NOW)
    sync_all(ada, bo)
    write.erase_record(ada, "quest", quest.id, now=NOW)
    sync_all(ada, bo)
    for db in (ada, bo):
        assert write.spawn_due_repeatable_quests(db, NOW, scope="all") == []
    tomorrow = read.get_repeatable_quest_detail(ada, 1, now=NOW).next_occurrences[0]
    assert tomorrow == quest.spawned_for_at + timedelta(1)

    write.unskip_occurrence(ada, 1, quest.spawned_for_at, now=NOW)
    write.spawn_occurrence(ada, 1, quest.spawned_for_at, now=NOW)
    sync_all(ada, bo)
    assert titles(ada) == titles(bo) == ["Duty", "Duty"]


def test_erasing_what_was_taken_back_spares_the_teams_copy(copy):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    write.create_quest(ada, "Audit", scope="shop")
    write.add_quest_note(ada, 1, "Half way")
    sync_all(ada, bo)
    write.move_to_project(ada, "quest", 1, "global")
    write.erase_record(ada, "quest", 1)
    sync_all(ada, bo)
    write.restore_quest(bo, 1)
    assert quest_named(bo, "Audit").notes[0].text == "Half way"


def test_left_off_replies_that_may_quote_it_go_too(copy, tmp_path):
    db = copy("ada")
    write.create_quest(db, "Call the zebra keeper")
    with open_journal(tmp_path / "ada.db") as journal:
        journal.keep_reply("here", "1", LastReply("The Zebra is fed.", NOW))
        journal.keep_reply("there", "2", LastReply("The tests pass.", NOW))
        write.erase_record(db, "quest", 1)
        assert [reply.text for _, reply in journal.list_replies()] == ["The tests pass."]
    assert b"zebra" not in stored_bytes(tmp_path, "ada")


@pytest.mark.parametrize(
    ("text", "reply", "is_kept"),
    [
        ("Fix the tests for billing", "All tests pass.", True),
        ("Fix the tests for billing", "I will fix tests next.", False),
        ("The word is swordfish", "Signed in with swordfish.", False),
        ("The door code is 4711", "Tried 4711.", False),
        ("Write to Mara about it", "mara has answered.", False),
        ("Zebra", "Fed a zebra.", False),
        ("给张伟打电话", "张伟没有回答", False),
    ],
)
def test_a_reply_that_only_shares_a_short_word_stays(copy, tmp_path, text, reply, is_kept):
    db = copy("ada")
    write.create_quest(db, text)
    with open_journal(tmp_path / "ada.db") as journal:
        journal.keep_reply("here", "1", LastReply(reply, NOW))
        erased = call(db, "retire_work", action="erase", target={"kind": "quest", "id": 1})
        assert bool(journal.list_replies()) == is_kept
    assert ("left_off_remains" in codes(erased)) == is_kept


def test_an_erasure_that_is_rolled_back_keeps_the_replies(copy, tmp_path):
    ada, bo = copy("ada", "own"), copy("bo", "own")
    write.create_quest(ada, "Zebra")
    sync_all(ada, bo)
    write.erase_record(ada, "quest", 1)
    sync(ada)
    text = exported(export, ada)
    with open_journal(tmp_path / "bo.db") as journal:
        journal.keep_reply("here", "1", LastReply("The zebra is fed.", NOW))
        import_text(bo, text, dry_run=True)
        sync(bo, dry_run=True)
        with pytest.raises(NotFoundError), atomic(bo):
            write.erase_record(bo, "quest", 1)
            write.erase_record(bo, "quest", 2)
        write.create_quest(bo, "Next")
        assert len(journal.list_replies()) == 1
        import_text(bo, text)
        assert journal.list_replies() == []


def test_a_reader_delays_it_and_the_reply_says_so(copy, tmp_path):
    db, reader = copy("ada"), copy("ada")
    write.create_quest(db, "Zebra")
    reader.execute("BEGIN")
    reader.execute("SELECT * FROM questlog_quests").fetchall()
    erased = call(db, "retire_work", action="erase", target={"kind": "quest", "id": 1})
    assert codes(erased) == ["erasure_delayed"]
    reader.execute("COMMIT")
    write.create_quest(db, "Next")
    assert b"zebra" not in stored_bytes(tmp_path, "ada")


def test_it_leaves_the_npm_packages_tables(copy, tmp_path):
    path = shutil.copy(FIXTURES / "npm" / "questlog.db", tmp_path / "ada.db")
    tables = {"rumor": "rumors", "questline": "questlines", "quest": "quests"}
    tables["repeatable_quest"] = "repeatable_quests"
    with closing(sqlite3.connect(path)) as npm:
        for table in tables.values():
            npm.execute(f"UPDATE {table} SET title = 'Zebra' WHERE id = 1")
        npm.execute(
            "UPDATE tags SET name = 'Zebra', normalized_name = 'zebra' WHERE name = 'Legal'"
        )
        npm.commit()
    db = copy("ada")
    write.update_quest(db, 1, title="Renamed since")
    for kind in tables:
        erased = call(db, "retire_work", action="erase", target={"kind": kind, "id": 1})
        assert "backup_copy_exists" in codes(erased)
    assert b"zebra" not in stored_bytes(tmp_path, "ada")
    assert db.execute("SELECT count(*) FROM quests").fetchone()[0] == doctor(db).records["quest"]
    assert not db.execute("PRAGMA foreign_key_check").fetchall()


@pytest.mark.parametrize(
    "name", ["TODO.md", "beads.jsonl", "calendar.ics", "taskwarrior-export.json"]
)
def test_importing_its_file_again_brings_nothing_back(copy, name):
    ada, bo = copy("ada", "shop"), copy("bo", "shop")
    path = FIXTURES / "questlog" / name
    import_file(ada, path, scope="shop")
    every_title = titles(ada)
    write.update_quest(ada, 1, title="Renamed since")
    sync_all(ada, bo)
    write.erase_record(ada, "quest", 1)
    for kind in ("questline", "repeatable_quest"):
        if doctor(ada).records.get(kind):
            write.erase_record(ada, kind, 1)
    sync_all(ada, bo)
    remaining = titles(ada)
    for db in (ada, bo):
        import_file(db, path, scope="shop")
        assert titles(db) == remaining
    import_file(ada, path, scope="bank")
    assert titles(ada, "bank") == every_title


def test_our_own_calendar_does_not_bring_it_back(db):
    write.create_quest(db, "Zebra")
    calendar = exported(export, db, format="ical")
    write.erase_record(db, "quest", 1)
    import_text(db, calendar)
    assert titles(db) == []
