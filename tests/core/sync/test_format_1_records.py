"""Merging the files and exports of format 1, whose records had neither uids nor stamps."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from tests.core.sync.support import settle
from tests.released.support import RELEASE, json_lines, released_file
from tests.support import PRODUCTS, exported

EXPORTED_AT = json_lines((RELEASE / "codex.jsonl").read_text("utf-8"))[0]["exportedAt"]
LATER = EXPORTED_AT + 1000


@pytest.fixture
def upgraded(machine, tmp_path):
    """The release's file, changed as the release did it after the export, and then upgraded."""

    def upgraded(product, script, name="a"):
        with closing(sqlite3.connect(released_file(product, tmp_path / name))) as db:
            db.executescript(script)
            assert db.total_changes or not script
        return machine(product, name)

    return upgraded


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


@pytest.mark.parametrize("product", PRODUCTS)
def test_two_copies_of_one_released_file_are_the_same_records(machine, tmp_path, product):
    for name in "ab":
        released_file(product, tmp_path / name)
    a, b = machine(product, "a"), machine(product, "b")
    before = a.records()
    assert settle(a, b) == []
    assert a.records() == b.records() == before


def test_an_old_export_neither_doubles_a_renamed_quest_nor_reopens_it(machine, tmp_path):
    released_file("questlog", tmp_path / "a")
    a = machine("questlog", "a", place=False)
    first, second = a.list_open_quests()[:2]
    a.finish_quest(first.id, "Done here")
    old = list(map(json.loads, (RELEASE / "questlog.jsonl").read_text("utf-8").splitlines()))
    there = next(each for each in old if (each.get("type"), each.get("id")) == ("quest", second.id))
    later = there["updatedAt"] + 1000
    there |= {"title": "Renamed", "state": "done", "outcome": "Done there"}
    there |= {"updatedAt": later, "resolvedAt": later}
    report = a.import_file(io.BytesIO("\n".join(map(json.dumps, old)).encode()))
    assert (report.added, report.updated) == ((), {"changed": 1})
    assert a.get_quest_detail(first.id).outcome == "Done here"
    assert (a.get_quest_detail(second.id).title, a.get_quest_detail(second.id).state) == (
        "Renamed",
        "done",
    )


def test_an_old_export_does_not_bring_back_what_was_erased(machine, tmp_path):
    released_file("codex", tmp_path / "a")
    a = machine("codex", "a", place=False)
    claim, newer = (
        a.get_belief_detail(3).claim,
        io.BytesIO(exported(a.package.export, a.db).encode()),
    )
    a.delete_belief(3)
    assert a.import_file(RELEASE / "codex.jsonl").added == a.import_file(newer).added == ()
    assert claim.encode() not in a.bytes_on_disk()
