"""No action takes a quest from another agent without `force`."""

from contextlib import closing

import pytest

from ghostpaw_core.caller import Caller
from ghostpaw_questlog import Worker, add_place, connect, read, sync, tools, write
from tests.support import run_cli

QUEST = {"kind": "quest", "id": 1}
LINE = {"kind": "questline", "id": 1}
DUTY = {"kind": "repeatable_quest", "id": 1}
TAKINGS = [
    ("plan_quest", {"action": "update", "questId": 1, "assignee": None}),
    ("plan_quest", {"action": "update", "questId": 1, "assignee": "bo"}),
    ("retire_work", {"action": "hide", "target": QUEST}),
    ("retire_work", {"action": "erase", "target": QUEST}),
    ("retire_work", {"action": "erase", "target": DUTY}),
    ("retire_work", {"action": "erase", "target": LINE, "includeQuests": True}),
    ("organize_work", {"action": "move_to_project", "target": QUEST, "toScope": "bank"}),
    ("organize_work", {"action": "move_to_project", "target": LINE, "toScope": "bank"}),
]


def call(db, tool, fields, caller=Caller.COMMAND):
    return tools.get_questlog_tool_by_name(tool).handler(db, fields, caller=caller)


def add_occurrence(db):
    write.create_questline(db, "Line")
    write.create_repeatable_quest(db, "Duty", rrule="FREQ=DAILY", questline_id=1)
    write.spawn_occurrence(db, 1)


@pytest.mark.parametrize(("tool", "fields"), TAKINGS)
def test_anothers_quest_is_taken_only_by_force(db, tool, fields):
    add_occurrence(db)
    write.start_quest(db, 1, assignee="ada", worker=Worker("elsewhere"))
    before = read.get_quest_detail(db, 1)
    refusal = call(db, tool, fields, Caller.SERVER)
    assert refusal["error"]["code"] == "conflict"
    assert read.get_quest_detail(db, 1).updated_at == before.updated_at
    assert call(db, tool, fields | {"force": True}, Caller.SERVER)["ok"]


@pytest.mark.parametrize(("tool", "fields"), TAKINGS)
def test_the_holders_own_server_needs_no_force(db, tool, fields):
    add_occurrence(db)
    call(db, "run_quest", {"action": "start", "questId": 1, "assignee": "ada"}, Caller.SERVER)
    assert call(db, tool, fields, Caller.SERVER)["ok"]


def test_a_quest_that_a_teammate_holds_becomes_private_only_by_force(db, tmp_path):
    (tmp_path / "place").mkdir()
    write.create_quest(db, "Audit", scope="shop")
    write.create_questline(db, "Own", scope="shop", private=True)
    with closing(connect(tmp_path / "bo.db")) as teammate:
        for copy in (db, teammate):
            add_place(copy, "team", str(tmp_path / "place"), scope="shop")
            sync(copy)
        write.start_quest(teammate, 1, assignee="bo", worker=Worker.current())
        sync(teammate)
    sync(db)
    unshare = {"action": "unshare", "target": QUEST}
    for fields in (unshare, {"action": "move_quest", "questId": 1, "questlineId": 1}):
        assert call(db, "organize_work", fields)["error"]["code"] == "conflict"
    assert call(db, "organize_work", unshare | {"force": True})["ok"]


@pytest.mark.parametrize("action", ["finish", "abandon"])
def test_an_assigned_quest_is_its_assignees_to_end_unless_that_is_the_user(db, action):
    for assignee in ("ada", "ada", "user"):
        write.create_quest(db, "Review", assignee=assignee)

    def end(quest_id, **fields):
        ending = {"action": action, "questId": quest_id, "outcome": "Over"}
        return call(db, "run_quest", ending | fields)["ok"]

    assert not end(1)
    assert not end(1, assignee="bo")
    assert end(1, assignee="ada")
    assert end(2, force=True)
    assert end(3, assignee="bo")


def test_the_commands_take_force():
    run_cli("questlog", "add", "Audit")
    run_cli("questlog", "start", "1", "--as", "ada")
    assert run_cli("questlog", "edit", "1", "--as", "none").returncode != 0
    for command in ("move 1 bank", "edit 1 --as bo", "erase 1 --yes"):
        assert run_cli("questlog", *command.split(), "--force").returncode == 0
