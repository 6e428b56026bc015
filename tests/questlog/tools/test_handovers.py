"""A reply says when a quest changes hands."""

import pytest

from ghostpaw_core.caller import Caller
from ghostpaw_questlog import write
from ghostpaw_questlog._entities.claims.workers import Worker
from ghostpaw_questlog._product import PRODUCT
from tests.support import run_cli

QUEST = {"questId": 1}
TARGET = {"target": {"kind": "quest", "id": 1}}
LINE = {"target": {"kind": "questline", "id": 1}}
TAKE = {"assignee": "mara", "takeOverAfterSeconds": 0}
TAKEN = "Quest 1 was taken from claude."
TO_MARA = "It is now assigned to mara."
TO_NOBODY = "It now has no assignee."


def call(db, tool, action, **fields):
    return PRODUCT.tool(tool).handler(db, {"action": action, **fields}, caller=Caller.PERSON)


def start_as_claude(db, count=1):
    line = write.create_questline(db, "Line", quests=[{"title": "Step"}] * count)
    for quest in line.quests:
        write.start_quest(db, quest.id, assignee="claude", worker=Worker("tree"))


@pytest.mark.parametrize(
    ("tool", "action", "fields", "said"),
    [
        ("run_quest", "start", QUEST | TAKE, f"{TAKEN} {TO_MARA}"),
        ("run_quest", "claim_next", TAKE, f"{TAKEN} {TO_MARA}"),
        ("run_quest", "finish", QUEST | TAKE | {"outcome": "So"}, f"{TAKEN} {TO_MARA}"),
        ("run_quest", "abandon", QUEST | {"outcome": "No", "force": True}, TAKEN),
        ("run_quest", "release", QUEST | {"force": True}, f"{TAKEN} {TO_NOBODY}"),
        ("plan_quest", "update", QUEST | {"assignee": "mara", "force": True}, f"{TAKEN} {TO_MARA}"),
        ("retire_work", "hide", TARGET | {"force": True}, TAKEN),
        ("retire_work", "erase", LINE | {"force": True, "includeQuests": True}, TAKEN),
        ("organize_work", "move_to_project", LINE | {"force": True, "toScope": "shop"}, TAKEN),
    ],
)
def test_a_success_says_from_whom_the_quest_was_taken(db, tool, action, fields, said):
    start_as_claude(db)
    reply = call(db, tool, action, **fields)
    assert reply["summary"].endswith(f". {said}")
    assert reply["data"]["handover"] == said


def test_each_change_of_the_assignee_is_said_and_nothing_else(db):
    write.create_quest(db, "Step")
    for tool, action, fields, said in (
        ("run_quest", "abandon", {"outcome": "No", "assignee": "mara"}, TO_MARA),
        ("run_quest", "reopen", {}, f"It was assigned to mara. {TO_NOBODY}"),
        ("plan_quest", "update", {"assignee": "mara"}, TO_MARA),
        ("plan_quest", "update", {"priority": 1, "force": True}, None),
        ("run_quest", "start", {"assignee": "mara"}, None),
        ("run_quest", "finish", {"outcome": "So", "assignee": "mara"}, None),
    ):
        assert call(db, tool, action, **QUEST, **fields)["data"].get("handover") == said


def test_many_holders_are_named_in_a_warning(db):
    start_as_claude(db, count=12)
    reply = call(db, "retire_work", "erase", **LINE, force=True, includeQuests=True)
    [warning] = reply["warnings"]
    assert warning["message"].endswith("Quest 10 was taken from claude. So were 2 more.")


def test_a_command_says_it_too(tmp_path):
    def run(*words):
        return run_cli("questlog", "--db", tmp_path / "log.db", *words).stdout

    run("add", "Step")
    assert TO_MARA in run("drop", "1", "No", "--as", "mara")
    assert TO_NOBODY in run("reopen", "1")
