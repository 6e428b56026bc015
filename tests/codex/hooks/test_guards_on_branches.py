"""A guard acts wherever its version of the belief holds."""

from contextlib import closing

import pytest

from ghostpaw_codex import connect, read, write
from tests.codex.entities import test_branches
from tests.codex.entities.test_branches import DROPS, TRIMS, call, commit, git
from tests.codex.hooks.test_guards import NPM, decide, send

enter = test_branches.enter
main = test_branches.main
feature = test_branches.feature
correct_in = test_branches.correct_in


@pytest.fixture
def db():
    with closing(connect()) as connection:
        yield connection


def test_a_guard_removed_on_a_branch_holds_until_the_merge(db, main, feature, correct_in, enter):
    write.correct_belief(db, 1, before=NPM)
    commit(feature, "work")
    correct_in(feature, before=[])
    correct_in(feature, 2, TRIMS, before="yarn")
    assert (decide(db), decide(db, "yarn")) == (None, "deny")

    enter(main)
    assert send(db)[1].endswith(f"[1, before `npm install`] {DROPS}")
    assert decide(db, "yarn") is None
    assert [report.guard.pattern for report in read.list_guards(db)] == [NPM]
    git(main, "merge", "feature")
    assert (decide(db), decide(db, "yarn")) == (None, "deny")


def test_each_version_s_guard_is_changed_by_itself(db, main, feature, correct_in, enter):
    write.correct_belief(db, 1, before=NPM, strict=True)
    correct_in(feature, strict=False)
    enter(main)
    assert decide(db) == "ask"

    with db:
        db.execute("DELETE FROM codex_guard_consents WHERE belief_id = 1")
    assert decide(db) is None
    assert call(db, "revise_belief", action="accept_guard", beliefId=1)["ok"]
    assert decide(db) == "ask"

    reply = call(db, "revise_belief", action="correct", beliefId=1, before=[])
    assert reply["outcome"] == "success" and decide(db) is None
    enter(feature)
    assert decide(db) == "deny"
