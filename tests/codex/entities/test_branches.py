"""What an agent finds out on a branch holds only where that branch's work is."""

import json
import subprocess
from contextlib import closing

import pytest

from ghostpaw_codex import connect, export, import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex.tools import get_codex_tool_by_name
from tests.support import exported, run_cli

DROPS = "The exporter drops empty rows"
KEEPS = "The exporter keeps empty rows"
TRIMS = "The exporter trims empty rows"


def git(folder, *arguments):
    identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder, name):
    (folder / name).write_text(name)
    git(folder, "add", name)
    git(folder, "commit", "-m", f"Add {name}")


@pytest.fixture
def enter(monkeypatch):
    def enter(folder):
        monkeypatch.chdir(folder)
        monkeypatch.setenv("GHOSTPAW_SCOPE", str(folder))

    return enter


@pytest.fixture
def main(db, tmp_path, enter):
    (main := tmp_path / "shop").mkdir()
    git(main, "init", "-b", "main")
    git(main, "remote", "add", "origin", "https://example.com/acme/shop")
    commit(main, "first")
    enter(main)
    write.remember(db, DROPS, source="observed")
    return main


@pytest.fixture
def feature(main):
    return add_worktree(main, "feature")


@pytest.fixture
def held_in(db, enter):
    def held_in(folder):
        enter(folder)
        return [belief.claim for belief in read.recall(db, "exporter empty rows")]

    return held_in


@pytest.fixture
def correct_in(db, enter):
    def correct_in(folder, belief_id=1, claim=KEEPS, **details):
        enter(folder)
        return write.correct_belief(db, belief_id, claim, **details)

    return correct_in


def add_worktree(start, branch):
    git(start, "worktree", "add", "-b", branch, f"../{branch}")
    return start.parent / branch


def call(db, tool, **fields):
    return get_codex_tool_by_name(tool).handler(db, fields)


def test_main_keeps_its_belief_beside_the_branch_s(db, main, feature, correct_in, enter):
    correct_in(feature)
    assert DROPS not in render_brief(db, 4000)

    enter(main)
    assert f"- [2, from branch feature] {KEEPS} | here still [1] {DROPS}" in render_brief(db, 4000)
    [found] = call(db, "search_codex", query="exporter")["data"]["items"]
    assert (found["claim"], found.get("status")) == (DROPS, None)
    assert found["onAnotherBranch"] == {"id": 2, "branch": "feature", "claim": KEEPS}
    shown = call(db, "inspect_codex_item", beliefId=2)["data"]["belief"]
    assert shown["fromBranch"] == "feature"
    assert shown["stillHoldsHere"] == [{"id": 1, "claim": DROPS}]
    refusal = call(db, "revise_belief", action="pin", beliefId=1)
    assert "from branch feature" in refusal["error"]["recovery"]


def test_the_terminal_shows_both(db, main, feature, correct_in, enter, tmp_path):
    correct_in(feature)
    enter(main)
    (tmp_path / "all.jsonl").write_text(exported(export, db))
    run_cli("codex", "import", str(tmp_path / "all.jsonl"))
    shown = " ".join(run_cli("codex", "search", "exporter").stdout.split())
    assert DROPS in shown
    assert f"on branch feature, #2 says: {KEEPS}" in shown


@pytest.mark.parametrize("has_own_commit", [True, False])
@pytest.mark.parametrize("merge", ["--ff-only", "--no-ff"])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_it_ends_once_the_work_is_merged(
    main, feature, correct_in, held_in, has_own_commit, merge, is_deleted
):
    older = add_worktree(main, "older")
    if has_own_commit:
        commit(feature, "work")
    correct_in(feature)
    if not has_own_commit:
        commit(feature, "work")
    assert held_in(main) == [DROPS]

    git(main, "merge", "--no-edit", merge, "feature")
    if is_deleted:
        git(main, "worktree", "remove", str(feature))
        git(main, "branch", "-d", "feature")
    assert held_in(main) == [KEEPS]
    assert held_in(older) == [DROPS]


def test_a_branch_that_only_follows_main_brings_no_work(main, feature, correct_in, held_in):
    correct_in(feature)
    commit(main, "second")
    git(feature, "rebase", "main")
    commit(main, "third")
    git(feature, "merge", "main")
    assert (held_in(main), held_in(feature)) == ([DROPS], [KEEPS])


def test_the_work_is_known_after_an_amend_and_a_rebase(main, feature, correct_in, held_in):
    commit(feature, "work")
    correct_in(feature)
    git(feature, "commit", "--amend", "-m", "Keep empty rows")
    commit(main, "second")
    git(feature, "rebase", "main")
    assert held_in(main) == [DROPS]
    git(main, "merge", "feature")
    assert held_in(main) == [KEEPS]


@pytest.mark.parametrize("how", ["confirm", "remember"])
def test_after_a_squash_it_ends_where_it_is_confirmed(db, main, feature, correct_in, held_in, how):
    other = add_worktree(main, "other")
    commit(feature, "work")
    correct_in(feature)
    git(main, "merge", "--squash", "feature")
    git(main, "commit", "-m", "Keep empty rows")

    def confirm_in(folder):
        assert held_in(folder) == [DROPS]
        if how == "confirm":
            write.confirm_belief(db, 2)
        else:
            write.remember_and_compare(db, KEEPS, source="observed")

    confirm_in(other)
    assert (held_in(other), held_in(feature)) == ([KEEPS], [KEEPS])
    confirm_in(main)
    assert held_in(main) == [KEEPS]


def test_what_the_user_says_holds_everywhere(main, feature, correct_in, held_in):
    correct_in(feature, source="explicit")
    assert held_in(main) == [KEEPS]


def test_a_confirmation_on_a_branch_ties_nothing_to_it(db, main, feature, enter):
    enter(feature)
    write.confirm_belief(db, 1)
    enter(main)
    assert read.get_belief_detail(db, 1).from_branch is None


def test_each_branch_of_a_stack_has_its_own_version(main, feature, correct_in, held_in):
    commit(feature, "work")
    correct_in(feature)
    stacked = add_worktree(feature, "stacked")
    assert held_in(stacked) == [KEEPS]
    correct_in(stacked, 2, TRIMS)
    assert [held_in(folder) for folder in (main, feature, stacked)] == [[DROPS], [KEEPS], [TRIMS]]


def test_one_checkout_that_switches_branches(main, correct_in, held_in):
    git(main, "switch", "-c", "feature")
    correct_in(main)
    git(main, "pack-refs", "--all")
    git(main, "switch", "main")
    assert held_in(main) == [DROPS]
    git(main, "switch", "feature")
    assert held_in(main) == [KEEPS]


def test_a_worktree_without_a_branch(main, correct_in, held_in):
    git(main, "worktree", "add", "--detach", "../task")
    correct_in(task := main.parent / "task")
    git(task, "switch", "-c", "feature")
    commit(task, "work")
    assert (held_in(main), held_in(task)) == ([DROPS], [KEEPS])
    git(main, "merge", "feature")
    assert held_in(main) == [KEEPS]


def test_forgetting_abandoned_work_brings_the_belief_back(db, main, feature, correct_in, held_in):
    correct_in(feature)
    held_in(main)
    write.forget_belief(db, 2)
    assert [belief.claim for belief in read.list_beliefs(db)] == [DROPS]


def test_a_copy_that_lacks_the_commit(db, main, feature, correct_in, enter, tmp_path):
    git(tmp_path, "clone", "shop", "theirs")
    git(
        theirs := tmp_path / "theirs",
        "remote",
        "set-url",
        "origin",
        "https://example.com/acme/shop",
    )
    commit(feature, "work")
    correct_in(feature)
    (tmp_path / "all.jsonl").write_text(exported(export, db))
    enter(theirs)
    with closing(connect(":memory:")) as copy:
        import_file(copy, tmp_path / "all.jsonl")
        assert [belief.from_branch for belief in read.list_beliefs(copy)] == ["feature"]
        git(theirs, "pull", str(main), "feature")
        assert [belief.from_branch for belief in read.list_beliefs(copy)] == [None]


def test_work_that_is_not_committed_waits_for_the_next_commit(main, feature, correct_in, held_in):
    commit(feature, "work")
    (feature / "work").write_text("edited")
    correct_in(feature)
    git(main, "merge", "feature")
    assert held_in(main) == [DROPS]
    git(feature, "commit", "-am", "Keep empty rows")
    git(main, "merge", "feature")
    assert held_in(main) == [KEEPS]


@pytest.mark.parametrize(("options", "on_main"), [([], KEEPS), (["--source", "observed"], DROPS)])
def test_the_command_is_the_user_s_word_unless_it_has_a_source(
    main, feature, enter, options, on_main
):
    run_cli("codex", "remember", DROPS, "--source", "observed")
    enter(feature)
    run_cli("codex", "correct", 1, KEEPS, *options)
    enter(main)
    found = json.loads(run_cli("codex", "--json", "search", "exporter").stdout)["data"]["items"]
    assert [row["claim"] for row in found] == [on_main]
