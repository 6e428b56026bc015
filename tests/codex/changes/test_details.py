"""Changing anything but a belief's claim, and replacing a belief as another is remembered."""

from contextlib import closing
from datetime import timedelta

import pytest

from ghostpaw_codex import connect, key_of, read, write
from ghostpaw_core import clock
from tests.support import run_cli

FLAKE8 = "Lint with flake8"
RUFF = "Lint with ruff"


@pytest.mark.parametrize("claim", [None, FLAKE8, f" {FLAKE8}\r\n"])
@pytest.mark.parametrize(
    "change",
    [
        {"category": "procedure"},
        {"cues": ["checking style"]},
        {"cues": []},
        {"files": ["setup.cfg"]},
        {"provenance": "the wiki"},
        {"source": "observed"},
        {"certainty": 0.95},
        {"private": True},
        {"scope": "lab"},
    ],
)
def test_a_changed_detail_is_no_check_and_no_mistake(db, use, claim, change):
    write.remember(db, FLAKE8, cues=["linting"], now=clock.now() - timedelta(days=200))
    before = write.defer_belief(db, 1, clock.now() + timedelta(days=9))
    use("revise_belief", action="correct", beliefId=1, claim=claim, **change)
    use("revise_belief", "no_op", action="correct", beliefId=1, claim=claim, **change)
    after = read.get_belief_detail(db, 1)
    assert (after.verified_at, after.deferred_until) == (before.verified_at, before.deferred_until)
    assert (after.is_active, after.lineage_length, after.evidence) == (True, 1, 1)
    assert "stale" in after.flags
    assert read.get_trends(db).calibration.corrected == 0


def test_a_changed_cue_does_not_accept_a_changed_file(db, project):
    (project / "auth.py").write_text("def verify_token(): ...")
    write.remember(db, "`verify_token` renews the session", files=["auth.py"])
    (project / "auth.py").write_text("def check_token(): ...")
    write.correct_belief(db, 1, cues=["signing in"], files=["auth.py", "session.py"])
    belief = read.get_belief_detail(db, 1)
    assert (belief.changed_files, belief.files) == (("auth.py",), ("auth.py", "session.py"))


def test_earlier_versions_with_the_same_claim_are_no_revisions(db, hold):
    hold(FLAKE8, FLAKE8, FLAKE8)
    write.forget_belief(db, 1, successor_id=2)
    write.forget_belief(db, 2, successor_id=3)
    db.execute("UPDATE codex_events SET action = 'corrected' WHERE action = 'forgotten'")
    trends = read.get_trends(db)
    assert (trends.calibration.high_certainty, trends.calibration.corrected) == (1, 0)
    assert not trends.repeated_revisions
    assert "unstable" not in read.get_belief_detail(db, 3).flags


def test_a_correction_of_nothing_asks(hold, use):
    hold(FLAKE8)
    use("revise_belief", "needs_clarification", action="correct", beliefId=1)


def test_a_belief_that_replaces_another_is_its_correction(db, use):
    write.remember(db, FLAKE8, category="procedure", cues=["linting"], scope="lab")
    write.pin_belief(db, 1)
    key = key_of(db, "belief", 1)
    reply = use("remember_belief", claim=RUFF, source="observed", replaces=key)
    assert (reply["summary"], reply["data"]["proximity"]) == ("Belief 2 replaces 1.", [])
    new = read.get_belief_detail(db, 2)
    assert (new.category, new.cues, new.scope) == ("procedure", ("linting",), "lab")
    assert (new.source, new.pinned, new.private, new.lineage_length) == ("observed", True, True, 2)


def test_a_claim_that_is_held_replaces_without_a_third_belief(db, hold):
    hold(FLAKE8, RUFF)
    assert write.remember(db, RUFF, replaces=1, cues=["linting"]).id == 2
    assert [belief.id for belief in read.get_belief_lineage(db, 1)] == [1, 2]
    assert read.get_belief_detail(db, 2).cues == ("linting",)


@pytest.mark.parametrize(
    "given",
    [
        {"claim": RUFF, "replaces": 9},
        {"claim": RUFF, "replaces": 2},
        {"claim": RUFF, "replaces": 0},
        {"beliefs": [{"claim": RUFF}], "replaces": 1},
        {"beliefs": [{"claim": RUFF, "replaces": 1}]},
    ],
)
def test_a_replacement_that_fails_stores_nothing(db, hold, use, given):
    write.forget_belief(db, hold(FLAKE8, "Lint with pylint")[1])
    use("remember_belief", "error", source="explicit", **given)
    assert [belief.id for belief in read.list_beliefs(db, include_history=True)] == [2, 1]
    assert read.get_belief_detail(db, 1).is_active


def test_a_person_changes_a_detail_and_replaces_a_belief():
    with closing(connect()) as db:
        write.remember(db, FLAKE8, source="inferred")
        assert run_cli("codex", "correct", 1, "--category", "procedure").returncode == 0
        assert read.get_belief_detail(db, 1).source == "inferred"
        assert run_cli("codex", "remember", RUFF, "--replaces", 1).returncode == 0
        assert [(each.claim, each.category) for each in read.list_beliefs(db)] == [
            (RUFF, "procedure")
        ]
