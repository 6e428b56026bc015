"""Whose a claim is: between agents, machines and projects, and under a wrong clock."""

import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from hashlib import sha256

import pytest

from ghostpaw_core import clock
from ghostpaw_core.caller import Caller
from ghostpaw_questlog import ConflictError, Worker, connect, read, tools, write
from tests.core.hooks.support import git, told
from tests.core.sync.support import Copy, settle
from tests.questlog.support import codes
from tests.released.support import LATEST, released_file
from tests.support import run_cli

HOUR = timedelta(hours=1)
ENDINGS = [
    {"action": "release"},
    {"action": "finish", "outcome": "Over"},
    {"action": "abandon", "outcome": "Over"},
    {"action": "abandon_and_spawn_followups", "outcome": "Over", "followups": [{"title": "Next"}]},
]


def run(db, caller=Caller.COMMAND, **fields):
    tool = tools.get_questlog_tool_by_name("run_quest")
    return tool.handler(db, {"questId": 1, **fields}, caller=caller)


def make_repository(folder, origin=None):
    folder.mkdir()
    git(folder, "init")
    if origin:
        git(folder, "remote", "add", "origin", f"https://example.org/{origin}.git")
    return folder


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    folder = make_repository(tmp_path / "shop", "shop")
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))
    return folder


@pytest.fixture
def machines(tmp_path):
    copies = [Copy("questlog", tmp_path / name / "questlog.db") for name in ("one", "two")]
    for copy in copies:
        copy.add_place("own", str(tmp_path / "place"), all=True)
    yield copies
    for copy in copies:
        copy.db.close()


@pytest.mark.parametrize("ending", ENDINGS)
def test_ending_anothers_claim_without_a_name_takes_force(db, shop, ending):
    write.create_quest(db, "Move cache")
    run(db, action="start", assignee="ada")
    for caller in Caller:
        assert run(db, caller, **ending)["error"]["code"] == "conflict"
    assert not run(db, assignee="bo", force=True, **ending)["ok"]

    forced = run(db, force=True, **ending)
    assert forced["ok"]
    assert not codes(forced)
    assert codes(run(db, action="note", assignee="ada", note="Half way")) == ["claim_lost"]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(("caller", "name"), [(Caller.SERVER, "ada"), (Caller.COMMAND, None)])
def test_a_holder_that_can_be_told_needs_no_name(db, shop, ending, caller, name):
    write.create_quest(db, "Move cache")
    run(db, caller, action="start", assignee=name)
    assert run(db, caller, **ending)["ok"]
    assert not codes(run(db, caller, action="note", note="Later"))


@pytest.mark.parametrize("name", [None, "bo"])
def test_an_unnamed_agents_claim_is_safe_from_other_worktrees(
    db, shop, tmp_path, monkeypatch, name
):
    write.create_quest(db, "Move cache")
    run(db, action="start")
    monkeypatch.setenv("GHOSTPAW_SCOPE", str(make_repository(tmp_path / "clone", "shop")))
    assert not run(db, action="finish", outcome="Moved", assignee=name)["ok"]


def test_a_program_ends_its_own_claim_but_not_an_agents(db, shop):
    for title in ("The agent's", "The program's"):
        write.create_quest(db, title)
    run(db, action="start", assignee="ada")
    write.finish_quest(db, write.claim_next_quest(db, assignee="bo").id, "Done")
    with pytest.raises(ConflictError, match="held by ada"):
        write.finish_quest(db, 1, "Done")
    assert write.finish_quest(db, 1, "Done", force=True).state == "done"


def test_a_person_at_the_terminal(shop):
    def succeeds(*words):
        return run_cli("questlog", *words).returncode == 0

    with closing(connect()) as db:
        write.create_quest(db, "My own", assignee="mara")
        write.create_quest(db, "The agent's")
    assert succeeds("start", 1)
    assert succeeds("done", 1, "Done")
    assert succeeds("start", 2, "--as", "ada")
    assert not succeeds("stop", 2)
    assert not succeeds("drop", 2, "No")
    assert succeeds("done", 2, "Done", "--force")
    assert "ended when someone else marked it as done" in run_cli("questlog", "brief").stdout


@pytest.mark.parametrize("caller", [Caller.COMMAND, Caller.SERVER])
@pytest.mark.parametrize("scope", [None, "global"])
def test_of_two_machines_with_one_folder_and_name_one_holds_it(shop, machines, caller, scope):
    machines[0].create_quest("Move cache", scope=scope)
    settle(*machines)
    at = clock.now().isoformat()
    for copy in machines:
        assert run(copy.db, caller, action="start", assignee="claude", now=at)["ok"]
    settle(*machines)

    loser, holder = sorted(machines, key=lambda copy: "## Your claims" in copy.brief())
    assert "gave way to an earlier one of another agent called claude" in loser.brief()
    assert "Your claims" not in loser.brief()
    refused = run(loser.db, caller, action="start", assignee="claude")
    assert (refused["ok"], codes(refused)) == (False, ["claim_lost"])
    for name in ("claude", None):
        assert not run(loser.db, caller, action="finish", assignee=name, outcome="Moved")["ok"]
    assert "Lost claims" not in holder.brief()
    finished = run(holder.db, caller, action="finish", assignee="claude", outcome="Moved")
    assert (finished["ok"], codes(finished)) == (True, [])


def test_a_claim_from_a_clock_that_ran_ahead_goes_idle_in_the_usual_time(machines):
    ahead = 9000 * HOUR
    now = clock.now()
    wrong, right = machines
    wrong.create_quest("Move cache", now=now + ahead)
    wrong.start_quest(1, assignee="ada", now=now + ahead)
    wrong.add_quest_note(1, "Half way", author="ada", now=now + ahead)
    settle(*machines)
    for copy in machines:
        options = {"assignee": "bo", "take_over_after_seconds": 3 * HOUR}
        assert copy.claim_next_quest(now=now + 2 * HOUR, **options) is None
        assert copy.claim_next_quest(now=now + 3.1 * HOUR, **options).assignee == "bo"
    assert right.finish_quest(1, "Moved", assignee="bo", now=now + 4 * HOUR).state == "done"


def test_a_wrong_time_is_no_sign_of_life_once_it_has_come(db):
    write.create_quest(db, "Move cache")
    write.start_quest(db, 1, assignee="ada", started_at=clock.now() + HOUR)
    # Let two hours pass.
    db.executescript("""
        UPDATE questlog_quests SET claimed_at = claimed_at - 7200000;
        UPDATE questlog_future_signs
        SET signed_at = signed_at - 7200000, seen_at = seen_at - 7200000""")
    assert write.claim_next_quest(db, assignee="bo", take_over_after_seconds=2.5 * HOUR) is None
    assert write.claim_next_quest(db, assignee="bo", take_over_after_seconds=1.5 * HOUR)


def test_a_refused_takeover_starts_the_count_once_the_clock_is_right(db):
    write.start_quest(db, write.create_quest(db, "Move cache").id, assignee="ada")
    db.execute(
        "UPDATE questlog_quests SET claimed_at = claimed_at * 2, created_at = created_at * 2"
    )
    db.commit()
    takeover = {"action": "start", "assignee": "bo", "takeOverAfterSeconds": 3600}
    assert not run(db, **takeover)["ok"]
    assert run(db, now=(clock.now() + 2 * HOUR).isoformat(), **takeover)["ok"]


def leave_traces(folder):
    """A claim on a global quest, which every project sees, and a reply."""
    run_cli("questlog", "--scope", "global", "add", "Renew", "the", "domain", check=True)
    run_cli("questlog", "--scope", folder, "add", "Move", "the", "cache", check=True)
    run_cli("questlog", "--scope", folder, "start", 1, "--as", "ada", check=True)
    told("questlog", "stop", folder, last_assistant_message="The parser is done")


def traces_in(folder):
    brief = told("questlog", "start", folder)
    return "## Your claims" in brief, "The parser is done" in brief


@pytest.mark.parametrize("origin", [None, "shop"])
def test_claims_and_replies_stay_with_their_worktree_and_project(tmp_path, origin):
    first = make_repository(tmp_path / "first", origin)
    leave_traces(first)
    copy = shutil.copytree(first, tmp_path / "copy")
    git(copy, "config", "remote.origin.url", "https://example.org/copy.git")
    renamed = first.rename(tmp_path / "renamed")
    assert traces_in(renamed) == (True, True)
    assert traces_in(copy) == (False, False)
    assert traces_in(make_repository(first, origin)) == (False, False)

    git(renamed, "config", "remote.origin.url", "https://example.org/shop.git")
    assert traces_in(renamed) == (True, True)
    git(renamed, "config", "remote.origin.url", "https://example.org/other.git")
    assert traces_in(renamed) == (False, False)


def test_a_reply_stays_with_the_scope_that_was_named(shop, monkeypatch):
    monkeypatch.setenv("GHOSTPAW_SCOPE", "acme")
    told("questlog", "stop", shop, last_assistant_message="The parser is done")
    assert "parser" in told("questlog", "start", shop)
    monkeypatch.setenv("GHOSTPAW_SCOPE", "globex")
    assert "parser" not in told("questlog", "start", shop)


@pytest.mark.parametrize("is_same_machine", [True, False])
def test_a_claim_of_format_2_stays_its_holders(shop, tmp_path, is_same_machine):
    status = shop.stat()
    inode = f"{status.st_dev}:{status.st_ino + (not is_same_machine)}"
    key = " ".join(sha256(part).hexdigest()[:12] for part in (os.fsencode(shop), inode.encode()))
    file = released_file("questlog", tmp_path, LATEST)
    with closing(sqlite3.connect(file)) as old, old:
        old.execute("INSERT INTO ghostpaw_places (product, name, settings) VALUES ('x', 'x', '{}')")
        quest_id = old.execute(
            """INSERT INTO questlog_quests (
                title, objective, created_at, updated_at,
                state, started_at, assignee, claim_worktree
            ) VALUES ('Old', 'Old', 5, 5, 'in_progress', 5, 'ada', ?)""",
            (key,),
        ).lastrowid
    with closing(connect(file)) as db:
        assert run(db, action="start", questId=quest_id, assignee="ada")["ok"] == is_same_machine
        assert read.get_quest_detail(db, quest_id).assignee == "ada"
        with pytest.raises(ConflictError):
            write.start_quest(db, quest_id, assignee="ada", worker=Worker("elsewhere"))
