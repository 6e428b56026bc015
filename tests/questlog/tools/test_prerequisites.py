"""A claimed quest comes with what its prerequisites left behind."""

import subprocess

import pytest

from ghostpaw_questlog import Worker, read, write
from ghostpaw_questlog.tools import get_questlog_tool_by_name


@pytest.fixture(autouse=True)
def _on_a_branch(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", "-b", "parser", tmp_path / "shop"], check=True)
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(tmp_path / "shop"))


def run(db, action, **fields):
    return get_questlog_tool_by_name("run_quest").handler(db, {"action": action, **fields})["data"]


def test_a_claim_brings_their_outcomes_and_branches(db):
    write.create_quest(db, "Write the refund parser")
    write.create_quest(db, "Use the refund parser", blocked_by=[1])
    run(db, "finish", questId=1, outcome="It is in parse.py")

    claimed = run(db, "claim_next", assignee="bo")
    [prerequisite] = claimed["prerequisites"]
    assert (prerequisite["outcome"], prerequisite["branch"]) == ("It is in parse.py", "parser")
    assert "similar" not in claimed
    assert write.reopen_quest(db, 1).branch is None


def test_neither_crosses_a_project(db):
    write.create_quest(db, "Sign the contract", scope="acme")
    write.create_quest(db, "Begin", blocked_by=[1])
    write.finish_quest(db, 1, "Signed for 40k", worker=Worker.current())

    assert read.get_quest_detail(db, 1).branch is None
    assert "prerequisites" not in run(db, "start", questId=2)
