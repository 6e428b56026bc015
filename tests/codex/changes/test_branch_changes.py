"""A change made on one branch costs no other branch its belief."""

import json

import pytest

from ghostpaw_codex import connect, export, import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_codex._changes import undo, weeding
from ghostpaw_codex._web.weeding_actions import make_row_keys, weed
from ghostpaw_core import clock
from tests.codex.entities import test_branches
from tests.codex.entities.test_branches import DROPS, KEEPS, TRIMS, add_worktree, call, commit, git
from tests.support import exported, run_cli

enter = test_branches.enter
main = test_branches.main
feature = test_branches.feature
held_in = test_branches.held_in
correct_in = test_branches.correct_in


def warning_codes(reply):
    return [warning["code"] for warning in reply.get("warnings", ())]


def test_an_agent_s_correction_is_not_the_user_s_word(db, main, feature, enter, held_in):
    write.confirm_belief(db, 1, source="explicit")
    enter(feature)
    reply = call(db, "revise_belief", action="correct", beliefId=1, claim=KEEPS)
    assert "source_assumed" in warning_codes(reply)
    assert (held_in(main), held_in(feature)) == ([DROPS], [KEEPS])
    call(db, "revise_belief", action="confirm", beliefId=2, source="explicit")
    assert held_in(main) == [KEEPS]


def test_forgetting_on_the_branch_leaves_main_its_belief(db, main, feature, correct_in, held_in):
    correct_in(feature)
    correct_in(feature, 2, TRIMS)
    reply = call(db, "revise_belief", action="forget", beliefId=3)
    assert warning_codes(reply) == ["predecessor_restored"]
    assert held_in(main) == [DROPS]
    assert [belief.id for belief in read.list_beliefs(db)] == [1]


def test_forgetting_several_warns_of_each_one_s_reach(db, main, feature, correct_in, enter):
    correct_in(feature)
    enter(main)
    everywhere = write.remember(db, "Invoices are sent on Fridays", source="explicit", scope=".")
    enter(feature)
    beliefs = read.list_belief_details(db, [2, everywhere.id])
    rows = list(make_row_keys(db, beliefs).values())
    reply = weed(db, clock.now(), decision="forget", rows=rows)
    assert warning_codes(reply) == ["predecessor_restored", "forgotten_everywhere"]


def test_undoing_that_gives_each_branch_its_belief(db, main, feature, correct_in, held_in):
    correct_in(feature)
    correct_in(feature, 2, TRIMS)
    seen = {3: undo.take_fingerprint(db, read.get_belief_detail(db, 3))}
    undo.apply_undo_steps(db, weeding.weed_beliefs(db, "forget", seen, clock.now()), clock.now())
    assert (held_in(main), held_in(feature)) == ([DROPS], [TRIMS])


def test_undoing_a_choice_of_a_branch_s_belief(db, main, feature, enter):
    enter(feature)
    write.remember(db, KEEPS, source="observed")
    enter(main)
    states = undo.read_lineage_states(db, [read.get_belief_detail(db, side) for side in (1, 2)])
    write.forget_belief(db, 1, successor_id=2)
    assert not read.get_belief_detail(db, 2).from_branch
    undo.apply_undo_steps(db, undo.list_undo_steps(db, states, clock.now()), clock.now())
    assert read.get_belief_detail(db, 2).from_branch
    assert read.get_belief_detail(db, 1).is_active


def test_forgetting_a_stacked_branch_s_belief(db, main, feature, correct_in, held_in):
    commit(feature, "work")
    correct_in(feature)
    correct_in(add_worktree(feature, "stacked"), 2, TRIMS)
    held_in(main)
    write.forget_belief(db, 3)
    assert (held_in(main), held_in(feature)) == ([DROPS], [KEEPS])


def test_forgetting_merged_work_brings_nothing_back(db, main, feature, correct_in, enter):
    older = add_worktree(main, "older")
    commit(feature, "work")
    correct_in(feature)
    git(main, "merge", "feature")
    enter(older)
    reply = call(db, "revise_belief", action="forget", beliefId=2)
    assert warning_codes(reply) == ["forgotten_everywhere"]
    assert not read.list_beliefs(db)


def test_main_confirms_and_repeats_its_own_belief(db, main, feature, correct_in, enter):
    correct_in(feature)
    enter(main)
    shown = call(db, "revise_belief", action="confirm", beliefId=1)["data"]["belief"]
    assert (shown["evidence"], shown["onlyReplacedOnBranch"]) == (2, "feature")
    [written] = write.remember_and_compare(db, DROPS, source="observed")
    assert (written.belief.id, written.new) == (1, False)


def test_two_branches_correct_one_belief(main, feature, correct_in, held_in):
    other = add_worktree(main, "other")
    correct_in(feature)
    correct_in(other, 1, TRIMS)
    assert [held_in(folder) for folder in (main, feature, other)] == [[DROPS], [KEEPS], [TRIMS]]


def test_main_s_correction_leaves_the_branch_its_belief(db, main, feature, correct_in, held_in):
    correct_in(feature)
    correct_in(main, 1, TRIMS)
    listed = {belief.claim: belief.holds_here for belief in read.list_beliefs(db)}
    assert listed == {TRIMS: True, KEEPS: False}
    assert KEEPS in held_in(feature)


def test_main_finds_what_the_branch_found(db, main, feature, correct_in, enter, held_in):
    correct_in(feature)
    enter(main)
    assert write.remember(db, KEEPS, source="observed", replaces=1).id == 2
    assert held_in(main) == [KEEPS]


@pytest.mark.parametrize(("settled_in", "on_main"), [("feature", DROPS), ("shop", KEEPS)])
def test_a_conflict_is_settled_where_it_is_judged(
    db, main, feature, enter, held_in, settled_in, on_main
):
    enter(feature)
    write.remember(db, KEEPS, source="observed")
    write.dispute_beliefs(db, 1, 2)
    enter(main)
    reply = call(db, "review_codex", view="conflicts")
    assert reply["data"]["items"][0]["fromBranch"] == "feature"
    assert [step["tool"] for step in reply["next"]] == ["dismiss_proximity"]
    enter(main.parent / settled_in)
    write.forget_belief(db, 1, successor_id=2)
    assert (held_in(main), held_in(feature)) == ([on_main], [KEEPS])


def test_main_s_files_don_t_flag_the_branch_s_belief(db, main, feature, correct_in, enter):
    commit(feature, "exporter.py")
    correct_in(feature, files=["exporter.py"])
    enter(main)
    assert "source changed" not in render_brief(db, 4000)
    assert read.recall(db, "exporter")[0].changed_files == ()


def test_a_belief_that_becomes_global_has_no_branch(db, main, feature, correct_in, held_in):
    correct_in(feature)
    write.remember(db, "Empty rows stay in an export", source="observed")
    write.merge_beliefs(db, [3], successor_id=2, scope="global")
    assert held_in(main) == [KEEPS]


def test_markdown_sets_other_branches_apart(db, main, feature, correct_in, enter, tmp_path):
    correct_in(feature, category="capability")
    enter(main)
    text = exported(export, db, format="markdown")
    assert text.index(DROPS) < text.index("### Only on other branches") < text.index(KEEPS)
    (tmp_path / "memory.md").write_text(text)
    copy = connect(":memory:")
    import_file(copy, tmp_path / "memory.md")
    categories = {belief.claim: belief.category for belief in read.list_beliefs(copy)}
    copy.close()
    assert categories == {DROPS: "fact", KEEPS: "capability"}


def test_the_terminal_names_the_branch_in_a_conflict(main, feature, enter):
    run_cli("codex", "remember", "The limit is 100")
    enter(feature)
    run_cli("codex", "remember", "The limit is 500", "--source", "observed")
    enter(main)
    assert "from branch feature" in run_cli("codex", "review", "conflicts").stdout


def test_a_guard_names_the_branch_that_it_is_from(main, feature, enter):
    enter(feature)
    run_cli("codex", "remember", "Use pnpm", "--source", "observed", "--before", "npm install")
    enter(main)
    event = {
        "hook_event_name": "PreToolUse",
        "session_id": "one",
        "cwd": str(main),
        "tool_name": "Bash",
        "tool_input": {"command": "npm install"},
    }
    reply = run_cli("codex", "hook", "command", stdin=json.dumps(event))
    assert "from branch feature] Use pnpm" in reply.stdout
