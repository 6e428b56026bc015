"""What release 0.1.0 erased or undid, which left neither a uid nor a stamp."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from tests.core.sync.support import settle
from tests.released.support import RELEASE, json_lines, released_file

EXPORTED_AT = json_lines((RELEASE / "codex.jsonl").read_text("utf-8"))[0]["exportedAt"]
LATER = EXPORTED_AT + 1000
DONE = "(SELECT min(id) FROM questlog_quests WHERE state = 'done')"
REOPEN = f"""
    INSERT INTO questlog_notes (quest_id, created_at, text)
        SELECT id, {LATER}, 'Reopened. Was done: ' || outcome
        FROM questlog_quests WHERE id = {DONE};
    UPDATE questlog_quests SET state = 'open', started_at = NULL, resolved_at = NULL,
        outcome = NULL, updated_at = {LATER} WHERE id = {DONE}"""
ERASE = """
    DELETE FROM codex_events WHERE 38 IN (belief_id, other_id);
    DELETE FROM codex_beliefs WHERE id = 38;
    INSERT INTO ghostpaw_erasures DEFAULT VALUES"""
UNTAG = f"""
    UPDATE questlog_quests SET updated_at = {LATER}
        WHERE id IN (SELECT quest_id FROM questlog_quest_tags);
    DELETE FROM questlog_quest_tags"""
RELEASE_CLAIMS = f"""UPDATE questlog_quests SET state = 'open', started_at = NULL, assignee = NULL,
    updated_at = {LATER} WHERE state = 'in_progress'"""


@pytest.fixture
def upgraded(machine, tmp_path):
    """The release's file, changed as the release did it after the export, and then upgraded."""

    def upgraded(product, script, name="a"):
        with closing(sqlite3.connect(released_file(product, tmp_path / name))) as db:
            db.executescript(script)
            assert db.total_changes or not script
        copy = machine(product, name)
        copy.db.execute("UPDATE ghostpaw_migrations SET applied_at = (version - 1) * ?", (LATER,))
        return copy

    return upgraded


@pytest.mark.parametrize(
    ("product", "script"),
    [("codex", ERASE), ("questlog", REOPEN), ("questlog", UNTAG), ("questlog", RELEASE_CLAIMS)],
    ids=["erased", "reopened", "untagged", "released"],
)
def test_the_files_own_earlier_export_undoes_nothing(upgraded, product, script):
    copy = upgraded(product, script)
    before = copy.records()
    report = copy.import_file(RELEASE / f"{product}.jsonl")
    assert (report.added, report.updated, copy.records()) == ((), {}, before)


def test_a_quest_that_another_copy_finished_before_our_edit_is_finished(upgraded):
    copy = upgraded("questlog", f"UPDATE questlog_quests SET priority = 0, updated_at = {LATER}")
    quest = copy.list_open_quests()[0]
    lines = json_lines((RELEASE / "questlog.jsonl").read_text("utf-8"))
    there = next(
        each for each in lines[1:] if (each["type"], each.get("id")) == ("quest", quest.id)
    )
    there |= {"state": "done", "outcome": "Ok", "resolvedAt": EXPORTED_AT, "updatedAt": EXPORTED_AT}
    copy.import_file(io.BytesIO("\n".join(map(json.dumps, lines)).encode()))
    merged = copy.get_quest_detail(quest.id)
    assert (merged.state, merged.priority) == ("done", 0)


def test_a_stale_copy_does_not_finish_a_reopened_quest_again(upgraded):
    a, b = upgraded("questlog", REOPEN), upgraded("questlog", "", "b")
    [(quest_id,)] = b.db.execute(f"SELECT {DONE}")
    settle(a, b)
    assert a.records() == b.records()
    assert b.get_quest_detail(quest_id).state == "open"
